#include "factor/lu.hpp"

#include <numeric>
#include <optional>
#include <ranges>

#include "comm/block_stream.hpp"
#include "comm/replicate.hpp"
#include "factor/slab_buffer.hpp"
#include "factor/step_group.hpp"

namespace lusolve {
namespace {

/// Of the first k steps of elimination on an m x n matrix.
double multiply_adds(Index m, Index n, Index k) {
    const auto steps = double(std::min({m, n, k}));
    return steps * (double(m) * double(n) - steps * double(m + n) / 2 + steps * steps / 3);
}

/// The updates that have been queued, by local columns. They go from left to right.
class QueuedUpdates {
public:
    void hold_back(Queue& queue, Range columns) const {
        for (const auto& [theirs, end] : updates_) {
            if (theirs.overlaps(columns)) queue.wait(end);
        }
    }

    void add(Range columns, Fence end) {
        for (auto& [theirs, their_end] : updates_) {
            if (theirs.overlaps(columns)) theirs.begin = columns.end;
        }
        std::erase_if(updates_, [](const auto& update) { return update.first.empty(); });
        updates_.emplace_back(columns, std::move(end));
    }

private:
    std::vector<std::pair<Range, Fence>> updates_;
};

}  // namespace

/// Right-looking elimination with look-ahead. The lead lane frees, factors and shares the next
/// group of panels. The side lane exchanges rows and solves for U12, strip by strip. The bulk lane
/// is left with nothing but products.
///
/// A streamed matrix goes through that one slab of columns at a time, and each slab first catches
/// up with the groups on its left. Any other matrix is one slab.
template <class T>
class LuPlan<T>::Elimination {
public:
    Elimination(Engine& engine, const Layout& layout, LuMethod method)
        : engine_(engine),
          layout_(layout),
          slab_(method.slab_of(layout).cols),
          pivoting_(method.pivoting),
          schedule_(schedule_for<T>(layout, tuning(), method)),
          lead_rows_(engine, Lane::lead, layout.rows, layout.rows.size, schedule_.deepest()),
          side_rows_(engine, Lane::side, layout.rows, 2 * schedule_.deepest(), slab_.local_size()),
          groups_(engine, layout, schedule_, method.pivoting, lead_rows_),
          u_buffer_(allocate_block_row(schedule_.deepest())),
          u_relay_(allocate_block_row(relayed_rows())),
          update_(make_update<T>(
              engine, update_shape<T>(layout.rows.local_size(), slab_.local_size(), tuning()),
              method.update)) {
        if (method.streaming.slab > 0) slabs_.emplace(engine, method.slab_of(layout));
    }

    Pivots run(DeviceMatrix<T>& A, const EliminationOptions& options) {
        Pivots pivots{.rule = pivoting_};
        if (schedule_.groups.empty()) return pivots;
        groups_.restart(options.assumed_pivots);
        update_->restart();

        Range columns;
        while (columns.end < A.cols()) {
            columns = {columns.end, std::min(columns.end + slab_.size, A.cols())};
            const Window<T> slab = slabs_ ? slabs_->open(A, columns) : A.whole();
            queued_ = {};
            if (columns.begin > 0) catch_up(A, slab, pivots, options);
            factor(A, slab, pivots, options);
            if (pivots.info == 0 || !options.stop_at_zero_pivot) continue;
            if (slabs_) slabs_->abandon(A, slab);
            return pivots;
        }
        swap_rows_of_l(A, pivots, columns.begin);
        return pivots;
    }

    double emulated_work() const { return update_->emulated_work(); }

private:
    const Tuning& tuning() const { return engine_.device().tuning(); }

    Index relayed_rows() const {
        return std::min(schedule_.deepest_of_several(), layout_.rows.block);
    }

    Buffer<T> allocate_block_row(Index rows) {
        const Index columns = layout_.rows.procs > 1 ? slab_.local_size() : 0;
        return engine_.memory().allocate<T>(packed_size(rows, columns), "a block row");
    }

    void factor(DeviceMatrix<T>& A, const Window<T>& slab, Pivots& pivots,
                const EliminationOptions& options) {
        const std::span<const Group> groups = schedule_.groups_in(slab.cols);
        RowPermutation swaps(A.rows());
        if (!groups.empty()) begin(slab, groups.front());
        for (auto group = groups.begin(); group != groups.end(); ++group) {
            const BlockColumn<T> L = groups_.finish(slab, pivots);
            if (pivots.info != 0 && options.stop_at_zero_pivot) return;
            if (slabs_) slabs_->send_ahead(A, slab, L.step());
            const std::vector<RowMove> moves = swaps.moves_of(pivots, L.step());
            update_->prepare(L.rest_entries(), L.step().begin);

            Range rest{L.step().end, slab.cols.end};
            if (const auto next = std::next(group); next != groups.end()) {
                look_ahead(slab, L, moves, slab.held(next->columns()));
                begin(slab, *next);
                rest.begin = next->columns().end;
            }
            side_rows_.plan(moves);
            for (const Range strip : plan_strips(slab.held(rest), tuning())) {
                eliminate(slab, L, strip, Lane::side);
                groups_.advance(slab, pivots);  // or the guard's waits would idle the lead lane
            }
            retire(A, slab, L.step().end);
            if (options.progress) options.progress(fraction_done(slab.cols, L.step().end));
        }
    }

    /// Left-looking: streams the earlier block columns of L past a slab. Both get all the swaps so
    /// far as they arrive. For the last slab L goes home with them, which spares it a later trip.
    void catch_up(DeviceMatrix<T>& A, const Window<T>& slab, const Pivots& pivots,
                  const EliminationOptions& options) {
        BlockStream<T> stream(engine_, A);
        swap_rows(slab.entries, pivots, 0);
        side_rows_.plan({});
        for (const Group& group : schedule_.groups_in({0, slab.cols.begin})) {
            const Range steps = group.columns();
            const Window<T> stored = stream.load({steps.begin, A.rows()}, steps);
            swap_rows(stored.entries, pivots, steps.end);
            if (slab.cols.end == A.cols()) stream.store(stored);
            const BlockColumn<T> L = groups_.recall(stored, group);
            retire(A, slab, steps.begin);  // only now, or L would queue behind it

            update_->prepare(L.rest_entries(), steps.begin);
            for (const Range strip : plan_strips(slab.held(slab.cols), tuning())) {
                eliminate(slab, L, strip, Lane::side);
            }
            if (options.progress) options.progress(fraction_done(slab.cols, steps.end));
        }
        retire(A, slab, std::ssize(pivots.rows));
    }

    void begin(const Window<T>& slab, const Group& group) {
        const Range columns = slab.held(group.columns());
        if (!columns.empty()) queued_.hold_back(engine_.queue(Lane::lead), columns);
        groups_.begin(slab, group);
    }

    /// Frees the next group's columns first.
    void look_ahead(const Window<T>& slab, const BlockColumn<T>& L,
                    const std::vector<RowMove>& moves, Range columns) {
        if (columns.empty()) return;
        lead_rows_.plan(moves);
        eliminate(slab, L, columns, Lane::lead);
    }

    /// One step of the textbook, on some of the columns that this rank holds.
    void eliminate(const Window<T>& slab, const BlockColumn<T>& L, Range columns, Lane lane) {
        const View<T> A2 = slab.entries.column_range(columns);
        const auto traced = [&](const char* name, const auto& work) {
            const Timeline::Span span(engine_.timeline(), lane, name, L.step().begin);
            return work();
        };
        const auto own_part = [&](const Buffer<T>& block_row, Index rows) {
            return block_row ? block_row.get() + packed_size(rows, columns.begin) : nullptr;
        };
        queued_.hold_back(engine_.queue(lane), columns);
        traced("exchange rows", [&] { (lane == Lane::lead ? lead_rows_ : side_rows_).apply(A2); });
        const View<const T> U12 = traced("solve for U", [&] {
            return L.solve(engine_, lane, A2, own_part(u_buffer_, schedule_.deepest()),
                           own_part(u_relay_, relayed_rows()));
        });
        queued_.add(columns, update_->apply(lane, U12, L.rest_of(A2)));
    }

    /// Lets go of what the steps before `end` have finished. No later one has been applied yet.
    void retire(DeviceMatrix<T>& A, const Window<T>& slab, Index end) {
        if (!slabs_) return;
        engine_.queue(Lane::store).wait(engine_.queue(Lane::side).mark());
        queued_.hold_back(engine_.queue(Lane::store), slab.held(slab.cols));
        slabs_->retire(A, slab, end);
    }

    /// Applies the swaps from step `first` on.
    void swap_rows(View<T> columns, const Pivots& pivots, Index first) {
        if (columns.cols == 0) return;
        RowPermutation swaps(layout_.rows.size);
        swaps.prepend(pivots, {first, std::ssize(pivots.rows)});
        permute(columns, swaps, first);
    }

    void permute(View<T> columns, const RowPermutation& swaps, Index first) {
        const Timeline::Span span(engine_.timeline(), Lane::lead, "swap rows of L", first);
        swaps.list_moves(moves_, first);
        lead_rows_.plan(moves_);
        lead_rows_.apply(columns);
    }

    /// Applies to each group the swaps of all later ones, as one permutation. Until now the updates
    /// read L where it was computed. It has those before the `last_slab` already.
    void swap_rows_of_l(DeviceMatrix<T>& A, const Pivots& pivots, Index last_slab) {
        engine_.queue(Lane::lead).wait(engine_.queue(Lane::bulk).mark());
        BlockStream<T> stream(engine_, A);
        RowPermutation later(A.rows());
        const Index end = std::ssize(pivots.rows);
        Index first = end;
        for (const Group& group : std::views::reverse(schedule_.groups)) {
            const Index from = std::max(group.columns().end, last_slab);
            if (from >= end) continue;
            later.prepend(pivots, {from, std::exchange(first, from)});
            const Window<T> L = stream.load({from, A.rows()}, group.columns());
            if (L.entries.cols > 0) permute(L.entries, later, from);
            stream.store(L);
        }
    }

    /// Once a slab has had that many steps.
    double fraction_done(Range slab, Index steps) const {
        const Index m = layout_.rows.size;
        const double on_the_left =
            multiply_adds(m, slab.begin, slab.begin) - multiply_adds(m, slab.begin, steps);
        return (multiply_adds(m, slab.end, steps) + on_the_left) /
               multiply_adds(m, layout_.cols.size, m);
    }

    Engine& engine_;
    Layout layout_;
    Axis slab_;  ///< The columns of the first.
    Pivoting pivoting_;
    Schedule schedule_;
    RowExchange<T> lead_rows_;
    RowExchange<T> side_rows_;
    GroupFactorizer<T> groups_;
    Buffer<T> u_buffer_;  ///< U12 from other process rows, by column of the slab.
    Buffer<T> u_relay_;
    std::unique_ptr<Update<T>> update_;
    std::optional<SlabBuffer<T>> slabs_;
    QueuedUpdates queued_;
    std::vector<RowMove> moves_;  ///< Fresh memory would cost `permute` more than its work.
};

template <class T>
LuPlan<T>::LuPlan(Engine& engine, const Layout& layout, LuMethod method)
    : engine_(engine), layout_(layout), method_(method) {
    const auto signature = signature_for<T>("planning the factorization")
                               .with("A", layout)
                               .with("the depth of emulated products", method.update.depth)
                               .with("the slabs", method.streaming.slab)
                               .with("the pivoting", static_cast<int>(method.pivoting));
    engine.call(signature, [&] {
        check_layout(engine.grid(), layout, "A");
        if (layout.rows.block != layout.cols.block) {
            throw failure(Status::invalid_input, "the blocks of A must be square, not {}x{}",
                          layout.rows.block, layout.cols.block);
        }
        engine.kernels<T>().warm_up(engine.queue(Lane::lead));
        elimination_ = std::make_unique<Elimination>(engine, layout, method);
    });
}

template <class T>
LuPlan<T>::~LuPlan() = default;

template <class T>
Pivots LuPlan<T>::factor(DeviceMatrix<T>& A, const EliminationOptions& options) {
    const auto signature = signature_for<T>("the factorization")
                               .with("A", A.layout())
                               .with("stop_at_zero_pivot", options.stop_at_zero_pivot);
    return engine_.call(signature, [&] {
        const Index buffer = A.is_streamed() ? A.buffer()->columns : 0;
        if (A.layout() != layout_ || buffer != method_.streaming.buffer) {
            throw failure(Status::invalid_input, "A does not have the layout that was planned for");
        }
        return elimination_->run(A, options);
    });
}

template <class T>
double LuPlan<T>::emulated_share() {
    if (method_.update.depth == 0) return 0;
    const auto work = engine_.call(Signature("counting the emulated products"), [&] {
        return from_members(engine_, elimination_->emulated_work());
    });
    const Index m = layout_.rows.size;
    return std::accumulate(work.begin(), work.end(), 0.0) / multiply_adds(m, layout_.cols.size, m);
}

#define INSTANTIATE(T) template class LuPlan<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
