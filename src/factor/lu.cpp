#include "factor/lu.hpp"

#include <cmath>
#include <numeric>

#include "comm/replicate.hpp"
#include "factor/step_group.hpp"

namespace lusolve {
namespace {

/// Where products are native, or would be too small, a group is one step.
template <class T>
Schedule schedule_for(const Layout& layout, Tuning tuning, UpdateMethod method) {
    if (is_complex<T>) tuning.tiers.front().width /= 2;  // as a real product, it is twice as deep
    if (method.depth == 0) return {layout, tuning};
    const Tuning::Emulation& least = tuning.emulation<T>();
    const Index unit = std::min(tuning.tiers.back().width, layout.cols.block);
    const Index shallowest = method.is_forced ? 2 * unit : least.depth;
    return {layout, tuning, [&](Index left) -> Index {
                const double side = double(left) / std::sqrt(layout.rows.procs * layout.cols.procs);
                const Index best =
                    std::lround(std::sqrt(least.depth_per_root * side) / double(unit));
                const Index depth = std::min(std::max(best * unit, shallowest), method.depth);
                const Index rows = (layout.rows.size - (layout.cols.size - left) - depth);
                return method.is_forced || rows >= least.rows * layout.rows.procs ? depth : 0;
            }};
}

template <class T>
UpdateShape update_shape(Index rows, Index columns, const Tuning& tuning) {
    const Index entries = std::min(tuning.update_scratch / size_of<T>, rows * columns / 16);
    return {rows, columns, entries * size_of<T>};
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

template <class T>
UpdateMethod fit_to_factorization(UpdateMethod wanted, const Layout& layout, const Tuning& tuning,
                                  const std::function<double()>& room) {
    const Index rows = layout.rows.max_local_size();
    const Index columns = layout.cols.max_local_size();
    const Index least = wanted.is_forced ? 1 : tuning.emulation<T>().depth;
    if (!wanted.is_forced && rows < tuning.emulation<T>().order) wanted.depth = 0;
    if (wanted.depth == 0) return wanted;

    const Schedule schedule = schedule_for<T>(layout, tuning, wanted);
    const auto bytes = [&](Index depth) {
        // Block columns of L; and block rows of U, rows in transit and gathered panels.
        const Index held = std::max(depth, schedule.widest_step());
        const Index entries =
            (layout.cols.procs > 1 ? 2 * held * rows : 0) + 128 * (rows + 2 * held) +
            (layout.rows.procs > 1
                 ? 4 * held * columns + 4 * layout.rows.size * schedule.widest_step()
                 : 0);
        return update_bytes<T>(tuning, update_shape<T>(rows, columns, tuning), depth) +
               double(entries * size_of<T>);
    };
    wanted.depth = std::min(schedule.deepest(), wanted.depth);
    for (const double spare = room(); wanted.depth > 0 && bytes(wanted.depth) > spare;) {
        wanted.depth = std::max<Index>(wanted.depth - tuning.tiers.back().width, 0);
    }
    if (wanted.depth < least) wanted.depth = 0;
    return wanted;
}

/// Right-looking elimination with look-ahead. The lead lane frees, factors and shares the next
/// group of panels. The side lane exchanges rows and solves for U12, strip by strip. The bulk lane
/// is left with nothing but products.
template <class T>
class LuPlan<T>::Elimination {
public:
    Elimination(Engine& engine, const Layout& layout, LuMethod method)
        : engine_(engine),
          layout_(layout),
          pivoting_(method.pivoting),
          schedule_(schedule_for<T>(layout, tuning(), method.update)),
          lead_rows_(engine, Lane::lead, layout.rows, layout.rows.size, schedule_.deepest()),
          side_rows_(engine, Lane::side, layout.rows, 2 * schedule_.deepest(),
                     layout.cols.local_size()),
          groups_(engine, layout, schedule_, method.pivoting, lead_rows_),
          u_buffer_(allocate_block_row(schedule_.deepest())),
          u_relay_(allocate_block_row(relayed_rows())),
          update_(make_update<T>(
              engine, update_shape<T>(layout.rows.local_size(), layout.cols.local_size(), tuning()),
              method.update)) {}

    Pivots run(DeviceMatrix<T>& A, const EliminationOptions& options) {
        const std::vector<Group>& groups = schedule_.groups;
        Pivots pivots{.rule = pivoting_};
        RowPermutation swaps(A.rows());
        queued_ = {};
        groups_.restart(options.assumed_pivots);
        update_->restart();

        if (!groups.empty()) groups_.begin(A, groups.front());
        for (auto group = groups.begin(); group != groups.end(); ++group) {
            const BlockColumn<T> L = groups_.finish(A, pivots);
            if (pivots.info != 0 && options.stop_at_zero_pivot) return pivots;
            const std::vector<RowMove> moves = swaps.moves_of(pivots, L.step());
            update_->prepare(L.rest_entries(), L.step().begin);

            Range rest{L.step().end, A.cols()};
            if (const auto next = std::next(group); next != groups.end()) {
                look_ahead(A, L, moves, layout_.cols.local(next->columns()));
                groups_.begin(A, *next);
                rest.begin = next->columns().end;
            }
            side_rows_.plan(moves);
            for (const Range strip : plan_strips(layout_.cols.local(rest), tuning())) {
                eliminate(A, L, strip, Lane::side);
                groups_.advance(A, pivots);  // or the guard's waits would leave the lead lane idle
            }
            if (options.progress) options.progress(fraction_done(L.step().end));
        }
        swap_rows_of_l(A, pivots);
        return pivots;
    }

    double emulated_work() const { return update_->emulated_work(); }

private:
    const Tuning& tuning() const { return engine_.device().tuning(); }

    Index relayed_rows() const {
        return std::min(schedule_.deepest_of_several(), layout_.rows.block);
    }

    Buffer<T> allocate_block_row(Index rows) {
        const Index columns = layout_.rows.procs > 1 ? layout_.cols.local_size() : 0;
        return engine_.memory().allocate<T>(packed_size(rows, columns), "a block row");
    }

    double fraction_done(Index columns) const {
        const Index all = schedule_.groups.back().columns().end;
        return 1 - std::pow(1 - double(columns) / double(all), 3);
    }

    /// Frees the next group's columns first.
    void look_ahead(DeviceMatrix<T>& A, const BlockColumn<T>& L, const std::vector<RowMove>& moves,
                    Range columns) {
        if (columns.empty()) return;
        lead_rows_.plan(moves);
        eliminate(A, L, columns, Lane::lead);
        queued_.hold_back(engine_.queue(Lane::lead), columns);
    }

    /// One step of the textbook, on some local columns.
    void eliminate(DeviceMatrix<T>& A, const BlockColumn<T>& L, Range columns, Lane lane) {
        const View<T> A2 = A.local().column_range(columns);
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

    /// Applies to each group the swaps of all later ones, as one permutation. Until now the updates
    /// read L where it was computed.
    void swap_rows_of_l(DeviceMatrix<T>& A, const Pivots& pivots) {
        engine_.queue(Lane::lead).wait(engine_.queue(Lane::bulk).mark());
        const Timeline::Span span(engine_.timeline(), Lane::lead, "swap rows of L", 0);
        RowPermutation later(A.rows());
        std::vector<RowMove> moves;
        for (Index k = std::ssize(schedule_.groups) - 2; k >= 0; --k) {
            const Range columns = schedule_.groups[k].columns();
            later.prepend(pivots, schedule_.groups[k + 1].columns());
            if (layout_.cols.local(columns).empty()) continue;
            later.list_moves(moves, columns.end);
            lead_rows_.plan(moves);
            lead_rows_.apply(A.part({0, A.rows()}, columns));
        }
    }

    Engine& engine_;
    Layout layout_;
    Pivoting pivoting_;
    Schedule schedule_;
    RowExchange<T> lead_rows_;
    RowExchange<T> side_rows_;
    GroupFactorizer<T> groups_;
    Buffer<T> u_buffer_;  ///< U12 from other process rows, by local column.
    Buffer<T> u_relay_;
    std::unique_ptr<Update<T>> update_;
    QueuedUpdates queued_;
};

template <class T>
LuPlan<T>::LuPlan(Engine& engine, const Layout& layout, LuMethod method)
    : engine_(engine), layout_(layout), update_(method.update) {
    const auto signature = signature_for<T>("planning the factorization")
                               .with("A", layout)
                               .with("the depth of emulated products", method.update.depth)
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

template <class T>
double LuPlan<T>::emulated_share() {
    if (update_.depth == 0) return 0;
    const auto work = engine_.call(Signature("counting the emulated products"), [&] {
        return from_members(engine_, elimination_->emulated_work());
    });
    const auto m = double(layout_.rows.size);
    const auto n = double(layout_.cols.size);
    const double k = std::min(m, n);
    return std::accumulate(work.begin(), work.end(), 0.0) /
           (k * (m * n - k * (m + n) / 2 + k * k / 3));
}

#define INSTANTIATE(T)                                                                        \
    template class LuPlan<T>;                                                                 \
    template UpdateMethod fit_to_factorization<T>(UpdateMethod, const Layout&, const Tuning&, \
                                                  const std::function<double()>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
