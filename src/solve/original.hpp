#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "comm/block_stream.hpp"

namespace lusolve {

/// A as it was given: a matrix in memory, or a source that is read again for each product.
template <class T>
class Original {
public:
    /// Collective, for bodies. Fills `slab` with those of this rank's local columns.
    using Reader = std::function<void(Range columns, View<T> slab)>;

    /// The entries must outlive this, unchanged.
    Original(const DeviceMatrix<T>& A)
        : layout_(A.layout()), matrix_(std::make_shared<DeviceMatrix<T>>(A.borrowed())) {}

    /// `slab_columns` is the same on all ranks.
    Original(const Layout& layout, Reader read, Index slab_columns)
        : layout_(layout), read_(std::move(read)), slab_columns_(slab_columns) {}

    const Layout& layout() const { return layout_; }
    bool is_in_memory() const { return !read_; }

    /// Collective, for bodies. Calls `visit(View<const T>, Range local_columns)` on all of this
    /// rank's part. Work that it queues on the lead lane may read the view.
    template <class Visit>
    void for_each_slab(Engine& engine, const Visit& visit) const {
        if (is_in_memory()) return read_slabs(engine, *matrix_, visit);
        const Index rows = layout_.rows.local_size();
        const Index held = layout_.cols.local_size();
        engine.synchronize();  // or the slab of the last pass might not be free yet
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

    /// Collective. `target` is the matrix in memory itself, or owns its memory.
    void copy_to(Engine& engine, DeviceMatrix<T>& target) const {
        engine.call(signature_for<T>("copying A").with("A", layout_), [&] {
            if (!is_in_memory()) {
                return write_slabs(engine, target,
                                   [&](View<T> slab, Range held) { read_(held, slab); });
            }
            if (matrix_->is(target)) return;
            if (matrix_->is_streamed() || target.is_streamed()) {
                return copy(engine, *matrix_, target);
            }
            copy_with_padding(engine.queue(Lane::lead), matrix_->local(), target.local());
        });
    }

private:
    /// With its padding it is one run of memory, which a GPU copies much faster.
    static void copy_with_padding(Queue& queue, View<const T> from, View<T> to) {
        if (to.empty() || to.ld != from.ld) return queue.copy(from, to);
        const Index run = (to.cols - 1) * to.ld + to.rows;
        queue.copy(dense_view(from.data, run, 1), dense_view(to.data, run, 1));
    }

    Layout layout_;
    std::shared_ptr<const DeviceMatrix<T>> matrix_;
    Reader read_;
    Index slab_columns_ = 0;
};

/// As a parameter that takes no part in template argument deduction.
template <class T>
using AnyOriginal = std::type_identity_t<Original<T>>;

}  // namespace lusolve
