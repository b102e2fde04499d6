#pragma once

#include "factor/block_column.hpp"
#include "factor/panel.hpp"
#include "factor/row_exchange.hpp"
#include "factor/schedule.hpp"
#include "factor/turns.hpp"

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
          l_buffers_(engine,
                     is_shared() ? packed_size(layout.rows.local_size(), schedule.deepest()) : 0,
                     "a panel"),
          u_buffer_(engine.memory().allocate<T>(
              layout.rows.procs > 1
                  ? packed_size(schedule.widest_step(), schedule.deepest_of_several())
                  : 0,
              "a block row")) {}

    /// Before the first group of a matrix. See `EliminationOptions::assumed_pivots`.
    void restart(const Pivots* assumed) {
        panels_->assume(assumed);
        l_buffers_.restart();
    }

    /// Queues what can be queued without waiting.
    void begin(DeviceMatrix<T>& A, const Group& group) { panels_->begin(A, group.steps.front()); }

    /// Does the rest, and appends the pivots. Waiting for those also keeps the host from running
    /// far ahead of the device. The result lasts until the bulk lane has begun the next group but
    /// one.
    BlockColumn<T> finish(DeviceMatrix<T>& A, const Group& group, Pivots& pivots) {
        const Range columns = group.columns();
        const View<T> own = A.part({columns.begin, A.rows()}, columns);
        const View<T> L =
            is_shared() ? packed_view(l_buffers_.next(Lane::lead), own.rows, columns.size()) : own;
        for (const Range step : group.steps) {
            if (step.begin > columns.begin) panels_->begin(A, step);
            const View<T> earlier = L.column_range({0, step.begin - columns.begin});
            const View<T> panel = L.column_range({earlier.cols, step.end - columns.begin});
            share_panel(A, columns, step, panel, pivots);
            if (step == columns) break;

            rows_.plan(swaps_.moves_of(pivots, step));
            rows_.apply(earlier);
            if (is_shared()) rows_.apply(A.part({0, A.rows()}, {columns.begin, step.begin}));
            eliminate(step, panel, A.part({0, A.rows()}, {step.end, columns.end}));
        }
        return {Triangle::unit_lower, layout_.rows, columns, L};
    }

private:
    bool is_shared() const { return layout_.cols.procs > 1; }

    void share_panel(DeviceMatrix<T>& A, Range columns, Range step, View<T> panel, Pivots& pivots) {
        const Timeline::Span span(engine_.timeline(), Lane::lead, "share panel", step.begin);
        panels_->finish(A, step);
        if (is_shared()) {
            if (layout_.cols.owns(step.begin)) {
                engine_.queue(Lane::lead).copy(A.part({columns.begin, A.rows()}, step), panel);
            }
            engine_.broadcast(Lane::lead, Scope::row, layout_.cols.owner(step.begin),
                              panel.bytes());
        }
        panels_->await_pivots(step, pivots);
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
    Turns<T> l_buffers_;
    Buffer<T> u_buffer_;
};

}  // namespace lusolve
