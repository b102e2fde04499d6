#include "factor/lu.hpp"

#include <array>
#include <cmath>

#include "factor/block_column.hpp"
#include "factor/panel.hpp"
#include "factor/row_exchange.hpp"
#include "factor/schedule.hpp"

namespace lusolve {
namespace {

/// A complex product is a real one of twice the depth.
Tuning tuning_for(bool is_complex, Tuning tuning) {
    if (is_complex) tuning.tiers.front().width /= 2;
    return tuning;
}

/// Sets the precision of all queues while it lives.
class PrecisionScope {
public:
    PrecisionScope(Engine& engine, Precision precision) : engine_(engine) { set(precision); }
    PrecisionScope(const PrecisionScope&) = delete;
    PrecisionScope& operator=(const PrecisionScope&) = delete;
    ~PrecisionScope() { set(Precision::native); }

private:
    void set(Precision precision) {
        for (const Lane lane : lanes) engine_.queue(lane).precision = precision;
    }

    Engine& engine_;
};

}  // namespace

/// Right-looking elimination with look-ahead. The lead lane frees, factors and shares the next
/// panel. The side lane exchanges rows and solves for U12, strip by strip. The bulk lane is left
/// with nothing but GEMMs.
template <class T>
class LuPlan<T>::Elimination {
public:
    Elimination(Engine& engine, const Layout& layout, LuMethod method)
        : engine_(engine),
          layout_(layout),
          precision_(method.precision),
          pivoting_(method.pivoting),
          tuning_(tuning_for(is_complex<T>, engine.device().tuning())),
          steps_(plan_steps(layout, tuning_)),
          widest_(widest_step(layout, tuning_)),
          panels_(make_panel_factorizer<T>(engine, layout, widest_, method.pivoting)),
          lead_rows_(engine, Lane::lead, layout.rows, layout.rows.size, widest_),
          side_rows_(engine, Lane::side, layout.rows, 2 * widest_, layout.cols.local_size()) {
        const auto buffer = [&](bool needed, Index rows, Index cols, const char* purpose) {
            return engine.memory().allocate<T>(needed ? packed_size(rows, cols) : 0, purpose);
        };
        for (Buffer<T>& l : l_buffers_) {
            l = buffer(layout.cols.procs > 1, layout.rows.local_size(), widest_, "a panel");
        }
        u_buffer_ = buffer(layout.rows.procs > 1, widest_, layout.cols.local_size(), "a block row");

        // Lead's scratch is for the next panel's columns, and only split products need any.
        const bool is_split = precision_ == Precision::mixed;
        const Index entries = layout.rows.local_size() * layout.cols.local_size();
        const Index most = tuning_.update_scratch / size_of<T>;
        const Index bulk = std::min(most, entries / (is_split ? 4 : 16));
        const Index lead = is_split ? bulk / 2 : 0;
        scratch_ = engine.memory().allocate<T>(round_up(bulk, 64) + lead, "the update");
        bulk_scratch_ = {scratch_.get(), static_cast<std::size_t>(bulk)};
        lead_scratch_ = {scratch_.get() + round_up(bulk, 64), static_cast<std::size_t>(lead)};
    }

    Pivots run(DeviceMatrix<T>& A, const EliminationOptions& options) {
        Pivots pivots{.rule = pivoting_};
        if (steps_.empty()) return pivots;
        const PrecisionScope scope(engine_, precision_);
        RowPermutation swaps(A.rows());
        Updates previous;
        l_buffer_free_ = {};

        panels_->assume(options.assumed_pivots);
        panels_->begin(A, steps_.front());
        for (std::size_t k = 0; k < steps_.size(); ++k) {
            const BlockColumn<T> panel = share_panel(A, k, pivots);
            if (pivots.info != 0 && options.stop_at_zero_pivot) return pivots;
            const std::vector<RowMove> moves = swaps.moves_of(pivots, steps_[k]);

            const Range next =
                k + 1 < steps_.size() ? steps_[k + 1] : Range{steps_[k].end, steps_[k].end};
            if (const Range columns = layout_.cols.local(next); !columns.empty()) {
                lead_rows_.plan(moves);
                eliminate(A, panel, columns, Lane::lead, Lane::lead, previous);
                panels_->begin(A, next);
            }

            side_rows_.plan(moves);
            Updates current;
            for (const Range strip :
                 plan_strips(layout_.cols.local({next.end, A.cols()}), tuning_)) {
                current.push_back(
                    {strip, eliminate(A, panel, strip, Lane::side, Lane::bulk, previous)});
            }
            previous = std::move(current);
            l_buffer_free_.at(k % 2) = engine_.queue(Lane::bulk).mark();
            if (options.progress) options.progress(fraction_done(steps_[k].end));
        }
        swap_rows_of_l(A, pivots);
        return pivots;
    }

private:
    struct Update {
        Range columns;
        Fence done;
    };
    using Updates = std::vector<Update>;

    double fraction_done(Index columns) const {
        return 1 - std::pow(1 - double(columns) / double(steps_.back().end), 3);
    }

    /// Brings panel k to all ranks, and waits for its pivots. That wait also keeps the host from
    /// running far ahead of the device.
    BlockColumn<T> share_panel(DeviceMatrix<T>& A, std::size_t k, Pivots& pivots) {
        const Range step = steps_[k];
        const Timeline::Span span(engine_.timeline(), Lane::lead, "share panel", step.begin);
        panels_->finish(A, step);
        if (layout_.cols.procs > 1) engine_.queue(Lane::lead).wait(l_buffer_free_.at(k % 2));
        const BlockColumn<T> panel =
            share_block_column(engine_, Lane::lead, Triangle::unit_lower, layout_, A.local(), step,
                               l_buffers_.at(k % 2).get());
        panels_->await_pivots(step, pivots);
        return panel;
    }

    /// One step on some local columns: exchange rows, solve for U12, update A22.
    Fence eliminate(DeviceMatrix<T>& A, const BlockColumn<T>& panel, Range columns, Lane prepare,
                    Lane update, const Updates& previous) {
        const View<T> strip = A.local().column_range(columns);
        T* const u_buffer =
            u_buffer_ ? u_buffer_.get() + packed_size(widest_, columns.begin) : nullptr;
        const auto on = [&](Lane lane, const char* name, const auto& work) {
            const Timeline::Span span(engine_.timeline(), lane, name, panel.step().begin);
            return work();
        };
        for (const Update& earlier : previous) {
            if (earlier.columns.overlaps(columns)) engine_.queue(prepare).wait(earlier.done);
        }
        on(prepare, "exchange rows",
           [&] { (prepare == Lane::lead ? lead_rows_ : side_rows_).apply(strip); });
        const View<const T> U12 = on(
            prepare, "solve for U", [&] { return panel.solve(engine_, prepare, strip, u_buffer); });
        if (update != prepare) engine_.queue(update).wait(engine_.queue(prepare).mark());
        const std::span<T> scratch = update == Lane::bulk ? bulk_scratch_ : lead_scratch_;
        on(update, "update", [&] { panel.update(engine_, update, U12, strip, scratch); });
        return engine_.queue(update).mark();
    }

    /// Applies to each panel the swaps of all later ones, as one permutation. Until now the
    /// updates read L where it was computed.
    void swap_rows_of_l(DeviceMatrix<T>& A, const Pivots& pivots) {
        engine_.queue(Lane::lead).wait(engine_.queue(Lane::bulk).mark());
        const Timeline::Span span(engine_.timeline(), Lane::lead, "swap rows of L", 0);
        RowPermutation later(A.rows());
        std::vector<RowMove> moves;
        for (std::size_t k = steps_.size() - 1; k-- > 0;) {
            later.prepend(pivots, steps_[k + 1]);
            if (!layout_.cols.owns(steps_[k].begin)) continue;
            later.list_moves(moves, steps_[k].end);
            lead_rows_.plan(moves);
            lead_rows_.apply(A.part({0, A.rows()}, steps_[k]));
        }
    }

    Engine& engine_;
    Layout layout_;
    Precision precision_;
    Pivoting pivoting_;
    Tuning tuning_;
    std::vector<Range> steps_;
    Index widest_;
    std::unique_ptr<PanelFactorizer<T>> panels_;
    RowExchange<T> lead_rows_;
    RowExchange<T> side_rows_;
    std::array<Buffer<T>, 2> l_buffers_;  ///< Other process columns' panels, in turn.
    std::array<Fence, 2> l_buffer_free_;
    Buffer<T> u_buffer_;  ///< Another process row's U12, by local column.
    Buffer<T> scratch_;
    std::span<T> bulk_scratch_;
    std::span<T> lead_scratch_;
};

template <class T>
LuPlan<T>::LuPlan(Engine& engine, const Layout& layout, LuMethod method)
    : engine_(engine), layout_(layout) {
    const auto signature =
        signature_for<T>("planning the factorization")
            .with("A", layout)
            .with("the precision", method.precision == Precision::mixed ? "mixed" : "native")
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
        if (A.layout() != layout_) {
            throw failure(Status::invalid_input, "A does not have the layout that was planned for");
        }
        return elimination_->run(A, options);
    });
}

#define INSTANTIATE(T) template class LuPlan<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
