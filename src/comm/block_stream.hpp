#pragma once

#include <array>
#include <vector>

#include "comm/device_matrix.hpp"

/// Work on a matrix, block by block, wherever it lives. For bodies; all is collective.
namespace lusolve {

/// Hands out the blocks of a matrix on the devices. Those of a streamed one take turns in its
/// buffer, so that one travels while the one before is worked on. Others stay where they are.
template <class T>
class BlockStream {
public:
    /// Its transfers begin after all that is queued now.
    BlockStream(Engine& engine, const DeviceMatrix<T>& A) : engine_(engine), A_(A.borrowed()) {
        if (!A_.is_streamed()) return;
        for (const Lane lane : lanes) engine.queue(Lane::load).wait(engine.queue(lane).mark());
    }

    /// The most columns of a block that any one rank may hold.
    Index widest() const { return A_.is_streamed() ? A_.buffer()->columns : A_.cols(); }

    /// Calls `visit(Range columns)` on the fewest slabs that are blocks. There is at least one.
    template <class Visit>
    void for_each_slab(const Visit& visit) const {
        if (widest() >= A_.layout().cols.max_local_size()) return visit(Range{0, A_.cols()});
        const Axis& cols = A_.layout().cols;
        const bool is_even = cols.procs > 1 && widest() >= cols.block;
        for_each_piece({0, A_.cols()},
                       is_even ? widest() / cols.block * cols.block * cols.procs : widest(), visit);
    }

    /// The block is there for the lead lane. All work on it must be queued before the next block is
    /// asked for.
    Window<T> load(Range rows, Range cols) { return next(rows, cols, true); }

    /// The same, with undefined entries.
    Window<T> blank(Range rows, Range cols) { return next(rows, cols, false); }

    /// Keeps what the lead lane has made of the last block. Only a later stream may load it again.
    void store(const Window<T>& block) {
        if (!A_.is_streamed()) return;
        Queue& queue = engine_.queue(Lane::store);
        if (!block.entries.empty()) queue.wait(engine_.queue(Lane::lead).mark());
        A_.home().store(block);
        if (!block.entries.empty()) turns_.at(turn_).ends.push_back(queue.mark());
    }

private:
    struct Turn {
        Fence arrival;
        std::vector<Fence> ends;
    };

    Window<T> next(Range rows, Range cols, bool with_entries) {
        if (!A_.is_streamed()) return A_.whole().block(rows, cols);
        const Layout& layout = A_.layout();
        Window<T> block{layout, rows, cols,
                        packed_view<T>(nullptr, layout.rows.local(rows).size(),
                                       layout.cols.local(cols).size())};
        if (!block.entries.empty()) block.entries.data = take_turn();
        if (with_entries) A_.home().load(block);
        if (block.entries.empty()) return block;
        turns_.at(turn_).arrival = engine_.queue(Lane::load).mark();
        engine_.queue(Lane::lead).wait(turns_.at(turn_).arrival);
        return block;
    }

    T* take_turn() {
        for (const Lane lane : {Lane::lead, Lane::side, Lane::bulk}) {
            turns_.at(turn_).ends.push_back(engine_.queue(lane).mark());
        }
        turn_ = 1 - turn_;
        const Turn last = std::exchange(turns_.at(turn_), {});
        engine_.wait(last.arrival);  // which keeps the host from running far ahead
        for (const Fence& end : last.ends) engine_.queue(Lane::load).wait(end);
        return A_.buffer()->halves.at(turn_).get();
    }

    Engine& engine_;
    DeviceMatrix<T> A_;
    std::array<Turn, 2> turns_;
    std::size_t turn_ = 0;
};

/// Fills a window with A's entries, in the order of the lead lane.
template <class T>
void copy_block(Engine& engine, const DeviceMatrix<T>& A, const Window<T>& to) {
    Queue& lead = engine.queue(Lane::lead);
    if (!A.is_streamed()) return lead.copy(A.part(to.rows, to.cols), to.entries);
    engine.queue(Lane::load).wait(lead.mark());
    A.home().load(to);
    lead.wait(engine.queue(Lane::load).mark());
}

/// And the other way.
template <class T>
void copy_block(Engine& engine, const Window<T>& from, DeviceMatrix<T>& A) {
    Queue& lead = engine.queue(Lane::lead);
    if (!A.is_streamed()) return lead.copy(from.entries, A.part(from.rows, from.cols));
    engine.queue(Lane::store).wait(lead.mark());
    A.home().store(from);
    lead.wait(engine.queue(Lane::store).mark());
}

/// Calls `visit(View<const T>, Range local_columns)` on all of this rank's part, in whole columns,
/// and as often on all ranks. Work that it queues on the lead lane may read the view.
template <class T, class Visit>
void read_slabs(Engine& engine, const DeviceMatrix<T>& A, const Visit& visit) {
    BlockStream<T> stream(engine, A);
    stream.for_each_slab([&](Range columns) {
        visit(View<const T>(stream.load({0, A.rows()}, columns).entries),
              A.layout().cols.local(columns));
    });
}

/// The same for work that changes a `View<T>`.
template <class T, class Visit>
void change_slabs(Engine& engine, DeviceMatrix<T>& A, const Visit& visit) {
    BlockStream<T> stream(engine, A);
    stream.for_each_slab([&](Range columns) {
        const Window<T> slab = stream.load({0, A.rows()}, columns);
        visit(slab.entries, A.layout().cols.local(columns));
        stream.store(slab);
    });
}

/// And for work that sets all its entries.
template <class T, class Visit>
void write_slabs(Engine& engine, DeviceMatrix<T>& A, const Visit& visit) {
    BlockStream<T> stream(engine, A);
    stream.for_each_slab([&](Range columns) {
        const Window<T> slab = stream.blank({0, A.rows()}, columns);
        visit(slab.entries, A.layout().cols.local(columns));
        stream.store(slab);
    });
}

/// The weights of all local columns, for a slab of those that are `held`.
inline Weights for_slab(Weights all, Range held) {
    const auto from = [&](const auto* list) { return list != nullptr ? list + held.begin : list; };
    return {all.rows, from(all.columns), from(all.tops), from(all.bottoms)};
}

}  // namespace lusolve
