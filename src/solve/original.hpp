#pragma once

#include <functional>
#include <utility>

#include "comm/device_matrix.hpp"

namespace lusolve {

/// A as it was given: a matrix on the devices, or a source that is read again for each product.
template <class T>
class Original {
public:
    /// Collective, for bodies. Fills `slab` with those of this rank's local columns.
    using Reader = std::function<void(Range columns, View<T> slab)>;

    /// The entries must outlive this, unchanged.
    Original(const DeviceMatrix<T>& A) : layout_(A.layout()), resident_(A.local()) {}

    /// `slab_columns` is the same on all ranks.
    Original(const Layout& layout, Reader read, Index slab_columns)
        : layout_(layout), read_(std::move(read)), slab_columns_(slab_columns) {}

    const Layout& layout() const { return layout_; }
    bool is_resident() const { return !read_; }

    /// Collective, for bodies. Calls `visit(View<const T>, Range local_columns)` on all of this
    /// rank's part. Work that it queues on the lead lane may read the view.
    template <class Visit>
    void for_each_slab(Engine& engine, const Visit& visit) const {
        const Index rows = layout_.rows.local_size();
        const Index held = layout_.cols.local_size();
        if (is_resident()) return visit(resident_, Range{0, held});
        const auto buffer =
            engine.memory().allocate<T>(rows * std::min(slab_columns_, held), "a slab of A");
        for_each_piece({0, layout_.cols.max_local_size()}, slab_columns_, [&](Range any) {
            const Range columns{std::min(any.begin, held), std::min(any.end, held)};
            const View<T> slab = dense_view(buffer.get(), rows, columns.size());
            engine.synchronize();
            read_(columns, slab);
            visit(View<const T>(slab), columns);
        });
    }

    /// Collective. `copy` is the resident matrix itself, or owns its memory.
    void copy_to(Engine& engine, DeviceMatrix<T>& copy) const {
        engine.call(signature_for<T>("copying A").with("A", layout_), [&] {
            if (!is_resident()) return read_({0, layout_.cols.local_size()}, copy.local());
            if (resident_.data == copy.local().data) return;
            const View<T> to = copy.local();
            if (to.empty() || to.ld != resident_.ld) {
                return engine.queue(Lane::lead).copy(resident_, to);
            }
            // With its padding it is one run of memory, which a GPU copies much faster.
            const Index run = (to.cols - 1) * to.ld + to.rows;
            engine.queue(Lane::lead)
                .copy(dense_view(resident_.data, run, 1), dense_view(to.data, run, 1));
        });
    }

private:
    Layout layout_;
    View<const T> resident_;
    Reader read_;
    Index slab_columns_ = 0;
};

/// As a parameter that takes no part in template argument deduction.
template <class T>
using AnyOriginal = std::type_identity_t<Original<T>>;

}  // namespace lusolve
