#pragma once

#include <array>
#include <span>

#include "factor/block_column.hpp"
#include "factor/panel.hpp"
#include "factor/row_exchange.hpp"
#include "factor/schedule.hpp"

namespace lusolve {

/// Factors the columns of one group after another, on the lead lane, and brings each group's block
/// column of L to all ranks. Its panels update only the group's own columns. For bodies.
template <class T>
class GroupFactorizer {
public:
    GroupFactorizer(Engine& engine, const Layout& layout, const Schedule& schedule,
                    Pivoting pivoting, RowExchange<T>& rows)
        : engine_(engine),
          layout_(layout),
          panels_(make_panel_factorizer<T>(engine, layout, schedule.widest_step(), pivoting)),
          rows_(rows),
          swaps_(layout.rows.size),
          l_buffers_{allocate_block_column(schedule), allocate_block_column(schedule)},
          u_buffer_(engine.memory().allocate<T>(
              layout.rows.procs > 1
                  ? packed_size(schedule.widest_step(), schedule.deepest_of_several())
                  : 0,
              "a block row")) {}

    /// Before the first group of a matrix. See `EliminationOptions::assumed_pivots`.
    void restart(const Pivots* assumed) { panels_->assume(assumed); }

    /// Queues what can be queued without waiting. The updates of the group before last must all
    /// have been queued.
    void begin(const Window<T>& A, const Group& group) {
        turn_to(A, group);
        steps_ = group.steps;
        panels_->begin(A, steps_.front());
    }

    /// Unless the panel under way is the group's last, waits for its pivots, appends them, and
    /// begins the next.
    void advance(const Window<T>& A, Pivots& pivots) {
        if (steps_.size() < 2) return;
        end_step(A, pivots);
        panels_->begin(A, steps_.front());
    }

    /// Does the rest. Waiting for the pivots also keeps the host from running far ahead of the
    /// device.
    BlockColumn<T> finish(const Window<T>& A, Pivots& pivots) {
        while (steps_.size() > 1) advance(A, pivots);
        end_step(A, pivots);
        return hand_over();
    }

    /// In place of those three, for a group that was factored earlier. The updates of the last
    /// group must all have been queued.
    BlockColumn<T> recall(const Window<T>& L, const Group& group) {
        engine_.queue(Lane::lead).wait(l_is_free_);
        turn_to(L, group);
        for (const Range step : group.steps) share_columns(L, step);
        return hand_over();
    }

private:
    bool is_shared() const { return layout_.cols.procs > 1; }

    void turn_to(const Window<T>& A, const Group& group) {
        columns_ = group.columns();
        L_ = A.part({columns_.begin, A.rows.end}, columns_);
        if (!is_shared()) return;
        std::swap(l_buffers_.front(), l_buffers_.back());
        L_ = packed_view(l_buffers_.front().get(), L_.rows, columns_.size());
        l_is_free_ = engine_.queue(Lane::bulk).mark();
    }

    BlockColumn<T> hand_over() {
        engine_.queue(Lane::side).wait(engine_.queue(Lane::lead).mark());
        return {Triangle::unit_lower, layout_.rows, columns_, L_};
    }

    View<T> columns_of_l(Range some) const {
        return L_.column_range({some.begin - columns_.begin, some.end - columns_.begin});
    }

    Buffer<T> allocate_block_column(const Schedule& schedule) {
        const Index rows = is_shared() ? layout_.rows.local_size() : 0;
        return engine_.memory().allocate<T>(packed_size(rows, schedule.deepest()), "a panel");
    }

    void end_step(const Window<T>& A, Pivots& pivots) {
        const Range step = steps_.front();
        steps_ = steps_.subspan(1);
        share_panel(A, step, pivots);
        if (step == columns_) return;

        const Range earlier{columns_.begin, step.begin};
        rows_.plan(swaps_.moves_of(pivots, step));
        rows_.apply(columns_of_l(earlier));
        if (is_shared()) rows_.apply(A.part(A.rows, earlier));
        eliminate(step, columns_of_l(step), A.part(A.rows, {step.end, columns_.end}));
    }

    void share_panel(const Window<T>& A, Range step, Pivots& pivots) {
        const Timeline::Span span(engine_.timeline(), Lane::lead, "share panel", step.begin);
        panels_->finish(A, step);
        engine_.queue(Lane::lead).wait(l_is_free_);
        share_columns(A, step);
        panels_->await_pivots(step, pivots);
    }

    void share_columns(const Window<T>& A, Range step) {
        if (!is_shared()) return;
        const View<T> panel = columns_of_l(step);
        if (layout_.cols.owns(step.begin)) {
            engine_.queue(Lane::lead).copy(A.part({columns_.begin, A.rows.end}, step), panel);
        }
        engine_.broadcast(Lane::lead, Scope::row, layout_.cols.owner(step.begin), panel.bytes());
    }

    void eliminate(Range step, View<const T> panel, View<T> later) {
        if (later.cols == 0) return;
        const Timeline::Span span(engine_.timeline(), Lane::lead, "update group", step.begin);
        const Index height = later.rows - layout_.rows.local(step.begin);
        const BlockColumn<T> L(Triangle::unit_lower, layout_.rows, step,
                               panel.row_range({panel.rows - height, panel.rows}));
        rows_.apply(later);
        L.update(engine_, Lane::lead, L.solve(engine_, Lane::lead, later, u_buffer_.get()), later);
    }

    Engine& engine_;
    Layout layout_;
    std::unique_ptr<PanelFactorizer<T>> panels_;
    RowExchange<T>& rows_;
    RowPermutation swaps_;
    std::array<Buffer<T>, 2> l_buffers_;  ///< The update still reads the second.
    Buffer<T> u_buffer_;

    // Of the current group.
    Range columns_;
    std::span<const Range> steps_;  ///< From the one under way.
    View<T> L_;
    Fence l_is_free_;
};

}  // namespace lusolve
