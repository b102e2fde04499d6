#pragma once

#include <functional>

#include "factor/schedule.hpp"
#include "factor/update.hpp"

/// The choices of a factorization, and how they follow from the room for it. All is local, and the
/// same on all ranks.
namespace lusolve {

/// How a streamed matrix passes through the devices. All zeros for one that stays there.
struct Streaming {
    Index slab = 0;    ///< The columns that are factored together: a multiple of `slab_unit`.
    Index buffer = 0;  ///< Those of the matrix's `DoubleBuffer`. No group is deeper.
};

struct LuMethod {
    UpdateMethod update{};
    Pivoting pivoting = Pivoting::partial;
    Streaming streaming{};

    /// Of the columns that are on the devices together.
    Layout slab_of(const Layout& A) const {
        return streaming.slab > 0 ? A.with_columns(std::min(streaming.slab, A.cols.size)) : A;
    }
};

/// With slabs that are multiples of this, each is dealt to the ranks as the first is.
Index slab_unit(const Layout& layout, const Tuning& tuning, Index buffer);

/// Where products are native, or would be too small, a group is one step.
template <class T>
Schedule schedule_for(const Layout& layout, const Tuning& tuning, LuMethod method);

template <class T>
UpdateShape update_shape(Index rows, Index columns, const Tuning& tuning) {
    const Index entries = std::min(tuning.update_scratch / size_of<T>, rows * columns / 16);
    return {rows, columns, entries * size_of<T>};
}

/// At least what an `LuPlan` takes on any rank.
template <class T>
double workspace_bytes(const Layout& layout, const Tuning& tuning, LuMethod method);

/// `wanted`, with the depth that a factorization has a use for and whose workspace fits `room()`.
template <class T>
UpdateMethod fit_to_factorization(UpdateMethod wanted, const Layout& layout, const Tuning& tuning,
                                  const std::function<double()>& room);

/// The same for a matrix that is streamed through `wanted.streaming.buffer`, with the fewest slabs
/// that fit. If none do, with the narrowest.
template <class T>
LuMethod fit_to_streaming(LuMethod wanted, const Layout& layout, const Tuning& tuning, double room);

}  // namespace lusolve
