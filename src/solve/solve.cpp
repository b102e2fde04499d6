#include "solve/solve.hpp"

#include <algorithm>
#include <array>

#include "comm/block_stream.hpp"
#include "comm/replicate.hpp"
#include "factor/block_column.hpp"
#include "factor/schedule.hpp"
#include "solve/equilibrate.hpp"

namespace lusolve {
namespace {

constexpr Lane lead = Lane::lead;

/// An emulated solve steps through whole blocks of the layout, up to this size.
constexpr Index deepest_step = 4096;

/// Fewer right-hand sides on a rank would not repay the encoding of the factors.
template <class T>
constexpr Index least_emulated_columns = is_complex<T> ? 1024 : 2048;

/// The steps of a streamed solve are as wide as can be, since the link sets its pace.
template <class T>
Schedule schedule_for(const DeviceMatrix<T>& LU, Tuning tuning, UpdateMethod update) {
    if (update.depth > 0) tuning.tiers = {{0, update.depth}};
    if (LU.is_streamed()) {
        tuning.tiers = {{0, std::min(tuning.tiers.front().width, LU.buffer()->columns)}};
    }
    return {LU.layout(), tuning};
}

/// Solves with op(L U).
template <class T>
class Substitution {
public:
    Substitution(Engine& engine, const DeviceMatrix<T>& LU, Op op, UpdateMethod update = {})
        : engine_(engine),
          LU_(LU),
          stream_(engine, LU),
          op_(op),
          rows_(LU.layout().rows),
          cols_(LU.layout().cols),
          update_(update),
          schedule_(schedule_for(LU, engine.device().tuning(), update)),
          widest_(schedule_.widest_step()) {}

    void run(DeviceMatrix<T>& B) {
        const Axis& columns = B.layout().cols;
        if (update_.depth > 0 || (columns.procs > 1 && columns.size > columns.block)) {
            return at_b(B.local());
        }
        if (engine_.grid().shape == GridShape{1, 1} && !LU_.is_streamed() &&
            B.cols() <= engine_.device().tuning().whole_triangle_columns) {
            return at_once(B.local());
        }

        // A few right-hand sides, all in one process column, travel to the factors instead.
        const int home = columns.source;
        const Index height = rows_.local_size();
        const Index sent_rows =
            std::max(cols_.procs > 1 ? height : 0, rows_.procs > 1 ? 2 * round_up(widest_, 4) : 0);
        const auto buffer = allocate(sent_rows, B.cols());
        const auto own_part = allocate(cols_.me == home ? 0 : height, B.cols());
        const View<T> X =
            cols_.me == home ? B.local() : packed_view(own_part.get(), height, B.cols());
        if (op_ == Op::none) {
            at_factors(X, home, buffer.get());
        } else {
            at_transposed_factors(X, home, buffer.get());
        }
    }

private:
    Buffer<T> allocate(Index rows, Index cols) {
        return engine_.memory().allocate<T>(packed_size(rows, cols), "a solve");
    }

    /// Forward through one triangle, then backward through the other. `visit(triangle, column,
    /// turn)` queues a step with that block column, which ends on `lane`. The steps take `turns` in
    /// rotation, and a turn begins when its last step has run.
    template <class Visit>
    void for_each_step(Lane lane, std::size_t turns, const Visit& visit) {
        const std::vector<Group>& steps = schedule_.groups;
        std::vector<Fence> ends(turns);
        for (std::size_t i = 0; i < 2 * steps.size(); ++i) {
            const bool forward = i < steps.size();
            const Triangle triangle =
                forward == (op_ == Op::none) ? Triangle::unit_lower : Triangle::upper;
            const Range step = steps[forward ? i : 2 * steps.size() - 1 - i].columns();
            engine_.wait(ends[i % turns]);
            visit(triangle, stream_.load(BlockColumn<T>::extent(triangle, rows_, step), step),
                  i % turns);
            ends[i % turns] = engine_.queue(lane).mark();
        }
    }

    /// The same where only the owners need a block column. `visit(column, step)` gets null
    /// elsewhere. If they are streamed, all process columns load their next ones at the same time.
    template <class Visit>
    void for_each_own_step(const Visit& visit) {
        const std::size_t turns = LU_.is_streamed() ? 2 * std::min(cols_.procs, 16) : 2;
        for_each_step(lead, turns, [&](Triangle triangle, const Window<T>& block, std::size_t) {
            const BlockColumn<T> column(triangle, rows_, block.cols, block.entries);
            visit(cols_.owns(block.cols.begin) ? &column : nullptr, block.cols);
        });
    }

    void at_once(View<T> X) {
        std::array triangles{Triangle::unit_lower, Triangle::upper};
        if (op_ != Op::none) std::ranges::reverse(triangles);
        for (const Triangle triangle : triangles) {
            engine_.kernels<T>().solve_triangle(engine_.queue(lead), triangle, {LU_.local(), op_},
                                                X);
        }
    }

    /// B is the sum of one X for each process column, and a step collects the rows that it solves.
    void at_factors(View<T> X, int home, T* buffer) {
        if (cols_.me != home) engine_.queue(lead).zero(X);
        for_each_own_step([&](const BlockColumn<T>* column, Range step) {
            collect_sum(engine_, lead, Scope::row, cols_.owner(step.begin),
                        X.row_range(rows_.local(step)), buffer);
            if (column == nullptr) return;
            column->update(engine_, lead, column->solve(engine_, lead, X, buffer), X);
        });
        collect_sum(engine_, lead, Scope::row, home, X, buffer);
    }

    /// Every process column holds all of X, and a step hands out the rows that it solved.
    void at_transposed_factors(View<T> X, int home, T* buffer) {
        const auto hand_out = [&](int root, View<T> part) {
            const View<const T> arrived = share(engine_, lead, Scope::row, root, part, buffer);
            if (cols_.me != root) engine_.queue(lead).copy(arrived, part);
        };
        hand_out(home, X);
        for_each_own_step([&](const BlockColumn<T>* column, Range step) {
            if (column != nullptr) column->solve_transposed(engine_, lead, op_, X, buffer);
            hand_out(cols_.owner(step.begin), X.row_range(rows_.local(step)));
        });
    }

    /// For many right-hand sides: X stays where it is, and all ranks work on every step while the
    /// next block column of the factors travels.
    void at_b(View<T> X) {
        const auto buffer = allocate(rows_.procs > 1 ? widest_ : 0, 2 * X.cols);
        const Index height = cols_.procs > 1 ? X.rows : 0;
        const std::array factors{allocate(height, widest_), allocate(height, widest_)};
        const auto update = make_update<T>(engine_, {X.rows, X.cols}, update_);
        for_each_step(
            Lane::bulk, 2, [&](Triangle triangle, const Window<T>& block, std::size_t turn) {
                const BlockColumn<T> column =
                    share_block_column(engine_, lead, triangle, block, factors.at(turn).get());
                engine_.queue(Lane::bulk).wait(engine_.queue(lead).mark());
                if (op_ != Op::none) {
                    return column.solve_transposed(engine_, Lane::bulk, op_, X, buffer.get());
                }
                update->prepare(column.rest_entries(), block.cols.begin);
                update->apply(Lane::bulk, column.solve(engine_, Lane::bulk, X, buffer.get()),
                              column.rest_of(X));
            });
        engine_.queue(lead).wait(engine_.queue(Lane::bulk).mark());
    }

    Engine& engine_;
    const DeviceMatrix<T>& LU_;
    BlockStream<T> stream_;
    Op op_;
    Axis rows_;
    Axis cols_;
    UpdateMethod update_;
    Schedule schedule_;
    Index widest_;
};

}  // namespace

void require_nonsingular(const Pivots& pivots) {
    if (pivots.info == 0) return;
    if (pivots.rule == Pivoting::none) {
        throw failure(Status::singular,
                      "the pivot in column {} is exactly zero: the matrix is singular, or needs "
                      "pivoting; use partial pivoting",
                      pivots.info);
    }
    throw failure(Status::singular,
                  "the matrix is singular: the pivot in column {} is exactly zero; check for rows "
                  "or columns that depend on others",
                  pivots.info);
}

void check_system(const Layout& A, const Layout& B) {
    if (A.rows.size != A.cols.size) {
        throw failure(Status::invalid_input, "A is {}x{}, but it must be square", A.rows.size,
                      A.cols.size);
    }
    if (B.rows != A.rows) {
        throw failure(
            Status::invalid_input,
            "A has {} rows in blocks of {} from process row {}, but B has {} in blocks of "
            "{} from {}",
            A.rows.size, A.rows.block, A.rows.source, B.rows.size, B.rows.block, B.rows.source);
    }
}

template <class T>
UpdateMethod fit_to_solve(UpdateMethod wanted, const Layout& B, Op op, const Tuning& tuning,
                          const std::function<double()>& room) {
    const UpdateShape shape{B.rows.max_local_size(), B.cols.max_local_size()};
    const Index depth = std::min({wanted.depth, B.rows.block, B.rows.size, deepest_step});
    const Tuning::Emulation& least = tuning.emulation<T>();
    const bool gains = depth >= least.depth && shape.rows >= least.rows + depth &&
                       shape.columns >= least_emulated_columns<T>;
    if (depth == 0 || op != Op::none || !(gains || wanted.is_forced)) return {};
    const Index buffers = (B.cols.procs > 1 ? 2 * depth * shape.rows : 0) +
                          (B.rows.procs > 1 ? (2 * depth + shape.rows / 16) * shape.columns : 0) +
                          256 * shape.rows;
    if (update_bytes<T>(tuning, shape, depth) + double(buffers * size_of<T>) > room()) return {};
    return {depth, wanted.is_guarded, wanted.is_forced};
}

template <class T>
LuSolver<T>::LuSolver(Engine& engine, const Factors<T>& factors, Op op, const Layout& B,
                      UpdateMethod update)
    : engine_(engine), LU_(factors.LU), op_(op), update_(update) {
    const auto plan = [&](std::optional<RowExchange<T>>& exchange, const Pivots& swaps, bool undo) {
        if (swaps.rows.empty()) return;
        RowPermutation P(LU_.rows());
        P.prepend(swaps, {0, LU_.rows()});
        std::vector<RowMove> moves;
        P.list_moves(moves);
        if (undo) {
            for (RowMove& move : moves) std::swap(move.from, move.to);
        }
        exchange.emplace(engine, lead, B.rows, B.rows.size, B.cols.local_size()).plan(moves);
    };
    plan(before_, factors.swaps_of_equations(op), false);
    plan(after_, factors.swaps_of_unknowns(op), true);
}

template <class T>
void LuSolver<T>::solve(DeviceMatrix<T>& B) {
    const Timeline::Span span(engine_.timeline(), lead, "solve", 0);
    if (before_) before_->apply(B.local());
    Substitution<T>(engine_, LU_, op_, update_).run(B);
    if (after_) after_->apply(B.local());
}

template <class T>
void lu_solve(Engine& engine, const Factors<T>& factors, DeviceMatrix<T>& B, Op op,
              UpdateMethod update) {
    const auto signature = signature_for<T>("the solve")
                               .with("A", factors.LU.layout())
                               .with("B", B.layout())
                               .with("the transposition", static_cast<char>(op));
    engine.call(signature, [&] {
        check_system(factors.LU.layout(), B.layout());
        require_nonsingular(factors.pivots);
        if (std::ssize(factors.pivots.rows) != B.rows()) {
            throw failure(Status::invalid_input, "{} pivots cannot belong to a matrix of order {}",
                          factors.pivots.rows.size(), B.rows());
        }
        if (B.rows() == 0 || B.cols() == 0) return;
        LuSolver<T> solver(engine, factors, op, B.layout(), update);
        if (factors.scaling.empty()) return solver.solve(B);
        const Scaling scaling = factors.scaling.after(op);
        std::vector<double> undo = scale_right_hand_sides(engine, scaling.rows, B);
        solver.solve(B);
        scale(engine, {scaling.columns, std::move(undo)}, B);
    });
}

// Here the rows change places on the host, which needs no plan and no transfer.
template <class T>
Dense<T> substitute(Engine& engine, const Factors<T>& factors, Dense<T> B, Op op) {
    const Timeline::Span span(engine.timeline(), lead, "solve", 0);
    swap_rows(factors.swaps_of_equations(op), B);
    DeviceMatrix<T> X = beside(engine, factors.LU.layout(), B);
    Substitution<T>(engine, factors.LU, op).run(X);
    B = replicate(engine, X, {0, X.cols()});
    unswap_rows(factors.swaps_of_unknowns(op), B);
    return B;
}

#define INSTANTIATE(T)                                                                      \
    template class LuSolver<T>;                                                             \
    template void lu_solve(Engine&, const Factors<T>&, DeviceMatrix<T>&, Op, UpdateMethod); \
    template UpdateMethod fit_to_solve<T>(UpdateMethod, const Layout&, Op, const Tuning&,   \
                                          const std::function<double()>&);                  \
    template Dense<T> substitute(Engine&, const Factors<T>&, Dense<T>, Op);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
