#pragma once

#include <algorithm>

#include "comm/device_matrix.hpp"

namespace lusolve {

/// The device memory in which the slabs of a streamed matrix are factored, one after the other.
/// It holds just one, which is thus twice as wide as two would be: each part that is finished goes
/// home, and the same part of the next slab takes its place. For bodies; all is collective.
template <class T>
class SlabBuffer {
public:
    SlabBuffer(Engine& engine, const Layout& slab)
        : engine_(engine), memory_(engine, slab, "a slab of A") {}

    /// The slab is there for the lead lane. All of the one before must have been retired.
    Window<T> open(const DeviceMatrix<T>& A, Range columns) {
        const Window<T> slab = window_on(A, columns);
        retired_ = 0;
        Queue& load = engine_.queue(Lane::load);
        if (columns.begin == 0) A.home().load(slab);
        load.wait(engine_.queue(Lane::store).mark());
        engine_.queue(Lane::lead).wait(load.mark());
        return slab;
    }

    /// Stores a block column that the lead lane has just factored, while the updates still read it.
    /// The link is idle then, and each direction is faster alone.
    void send_ahead(const DeviceMatrix<T>& A, const Window<T>& slab, Range columns) {
        if (!A.home().is_locked()) return;
        engine_.queue(Lane::store).wait(engine_.queue(Lane::lead).mark());
        A.home().store(slab.block({columns.begin, A.rows()}, columns));
    }

    /// Exchanges what the steps before `end` have finished, behind all that is on the store lane:
    /// their block rows of U, and their block columns as far as those lie in the slab. Copies that
    /// keep the host busy would hide behind nothing, so they wait to go in one piece.
    void retire(const DeviceMatrix<T>& A, const Window<T>& slab, Index end) {
        if (!A.home().is_locked() && end < std::min(slab.cols.end, A.rows())) return;
        const Range steps{std::exchange(retired_, end), end};
        const Range own{std::max(steps.begin, slab.cols.begin), std::max(end, slab.cols.begin)};
        if (A.home().is_locked()) {
            replace(A, slab, {steps.begin, A.rows()}, own);
        } else {
            exchange(A, slab, {steps.begin, A.rows()}, own);
        }
        exchange(A, slab, steps, {own.end, slab.cols.end});
    }

    /// Sends the rest home as it is. Its growth may be what has stopped the elimination.
    void abandon(const DeviceMatrix<T>& A, const Window<T>& slab) {
        engine_.synchronize();
        A.home().store(
            slab.block({retired_, A.rows()}, {std::max(retired_, slab.cols.begin), slab.cols.end}));
    }

private:
    /// While one piece leaves, the one before it is replaced.
    static constexpr Index piece_bytes = 128 * MiB;

    Window<T> window_on(const DeviceMatrix<T>& A, Range columns) {
        return {A.layout(),
                {0, A.rows()},
                columns,
                memory_.local().column_range({0, A.layout().cols.local(columns).size()})};
    }

    void exchange(const DeviceMatrix<T>& A, const Window<T>& slab, Range rows, Range columns) {
        if (rows.empty()) return;
        const Index width =
            A.home().is_locked() ? ceil_div(piece_bytes, rows.size() * size_of<T>) : A.cols();
        for_each_piece(columns, width, [&](Range piece) {
            A.home().store(slab.block(rows, piece));
            replace(A, slab, rows, piece);
        });
    }

    /// By the same part of the next slab.
    void replace(const DeviceMatrix<T>& A, const Window<T>& slab, Range rows, Range columns) {
        const auto shifted = [&](Range some) {
            return Range{std::min(some.begin + memory_.cols(), A.cols()),
                         std::min(some.end + memory_.cols(), A.cols())};
        };
        if (rows.empty() || shifted(columns).empty()) return;
        engine_.queue(Lane::load).wait(engine_.queue(Lane::store).mark());
        A.home().load(window_on(A, shifted(slab.cols)).block(rows, shifted(columns)));
    }

    Engine& engine_;
    DeviceMatrix<T> memory_;
    Index retired_ = 0;  ///< Steps, in the current slab.
};

}  // namespace lusolve
