#pragma once

#include "device/device.hpp"
#include "grid/layout.hpp"

namespace lusolve {

/// The device memory that a solver takes on this rank, in bytes. The workspace of the elimination
/// is not among them: `LuPlan` allocates it first, and the checks take its place afterwards.
struct MemoryPlan {
    double matrix = 0;  ///< A, and again its factors if they do not overwrite it.
    double checks = 0;  ///< Refinement, and the narrowest slab of an A that is read again.
    double mixed = 0;   ///< A single-precision copy, with its workspace and its iteration.

    template <class T>
    static MemoryPlan of(const Layout& A, Index right_hand_sides, const Tuning& tuning);
};

/// The host's arrays with a value for each row or column: pivots, norms and so on.
inline double bookkeeping_bytes(Index n, Index right_hand_sides) {
    return 64 * (double(n) + double(right_hand_sides));
}

/// Columns that are refined together where that may take GMRES, whose vectors are many.
Index narrow_batch_columns(const Layout& A);

/// Of the widest slab of A that fits `room` beyond the plan. The same on all ranks if `room` is.
Index slab_columns(const Layout& A, Index entry_bytes, double room);

}  // namespace lusolve
