#include "solve/solve.hpp"

#include <algorithm>
#include <array>

#include "factor/block_column.hpp"
#include "factor/row_exchange.hpp"
#include "factor/schedule.hpp"

namespace lusolve {
namespace {

/// Forward through L, then backward through U. `visit(triangle, step, turn)` queues a step that
/// ends on `lane`. Turns alternate between 0 and 1, and one begins when its last step has run.
template <class Visit>
void for_each_substitution(Context& context, Lane lane, const std::vector<Range>& steps,
                           const Visit& visit) {
    std::array<Fence, 2> ends;
    for (std::size_t i = 0; i < 2 * steps.size(); ++i) {
        const bool forward = i < steps.size();
        context.wait(ends.at(i % 2));
        visit(forward ? Triangle::unit_lower : Triangle::upper,
              steps[forward ? i : 2 * steps.size() - 1 - i], i % 2);
        ends.at(i % 2) = context.queue(lane).mark();
    }
}

/// For a few right-hand sides, all in one process column: the factors stay where they are. B is
/// the sum of one part for each process column, and a step collects just the rows that it solves.
template <class T>
void substitute_at_factors(Context& context, const Matrix<T>& LU, const std::vector<Range>& steps,
                           Index widest, Matrix<T>& B) {
    const auto& [rows, cols] = LU.layout();
    const int home = B.layout().cols.source;
    const Index height = rows.local_size();
    Memory& memory = context.memory();
    const Index sent_rows = std::max(cols.procs > 1 ? height : 0, rows.procs > 1 ? widest : 0);
    const auto buffer = memory.allocate<T>(packed_size(sent_rows, B.cols()), "a solve");
    const auto own_part =
        memory.allocate<T>(cols.me == home ? 0 : packed_size(height, B.cols()), "a solve");
    View<T> part = B.local();
    if (cols.me != home) {
        part = packed_view(own_part.get(), height, B.cols());
        context.queue(Lane::lead).zero(part);
    }

    for_each_substitution(
        context, Lane::lead, steps, [&](Triangle triangle, Range step, std::size_t) {
            collect_sum(context, Lane::lead, cols.owner(step.begin),
                        part.row_range(rows.local(step)), buffer.get());
            if (!cols.owns(step.begin)) return;
            const BlockColumn<T> column(
                triangle, rows, step, LU.part(BlockColumn<T>::extent(triangle, rows, step), step));
            column.update(context, Lane::lead,
                          column.solve(context, Lane::lead, part, buffer.get()), part);
        });
    collect_sum(context, Lane::lead, home, part, buffer.get());
}

/// For many right-hand sides: B stays where it is, and all ranks work on every step while the
/// next block column of the factors travels.
template <class T>
void substitute_at_b(Context& context, const Matrix<T>& LU, const std::vector<Range>& steps,
                     Index widest, Matrix<T>& B) {
    const View<T> X = B.local();
    Memory& memory = context.memory();
    const auto solved_rows = memory.allocate<T>(packed_size(widest, X.cols), "a solve");
    std::array<Buffer<T>, 2> factors;
    for (auto& buffer : factors)
        buffer = memory.allocate<T>(packed_size(X.rows, widest), "a solve");

    for_each_substitution(
        context, Lane::bulk, steps, [&](Triangle triangle, Range step, std::size_t turn) {
            const BlockColumn<T> column =
                share_block_column(context, Lane::lead, triangle, LU.layout(), LU.local(), step,
                                   factors.at(turn).get());
            context.queue(Lane::bulk).wait(context.queue(Lane::lead).mark());
            column.update(context, Lane::bulk,
                          column.solve(context, Lane::bulk, X, solved_rows.get()), X);
        });
}

}  // namespace

void require_nonsingular(const Pivots& pivots) {
    if (pivots.info == 0) return;
    throw Error(Status::singular,
                "the matrix is singular: the pivot in column {} is exactly zero; check for rows "
                "or columns that depend on others",
                pivots.info);
}

void check_system(const Layout& A, const Layout& B) {
    if (A.rows.size != A.cols.size) {
        throw Error(Status::invalid_input, "A is {}x{}, but it must be square", A.rows.size,
                    A.cols.size);
    }
    if (B.rows != A.rows) {
        throw Error(Status::invalid_input,
                    "A has {} rows in blocks of {} from process row {}, but B has {} in blocks of "
                    "{} from {}",
                    A.rows.size, A.rows.block, A.rows.source, B.rows.size, B.rows.block,
                    B.rows.source);
    }
}

template <class T>
void lu_solve(Context& context, const Matrix<T>& LU, const Pivots& pivots, Matrix<T>& B) {
    const auto signature =
        signature_for<T>("the solve").with("A", LU.layout()).with("B", B.layout());
    context.call(signature, [&] {
        check_system(LU.layout(), B.layout());
        require_nonsingular(pivots);
        if (std::ssize(pivots.rows) != LU.rows()) {
            throw Error(Status::invalid_input, "{} pivots cannot belong to a matrix of order {}",
                        pivots.rows.size(), LU.rows());
        }
        if (B.rows() == 0 || B.cols() == 0) return;
        const Timeline::Span span(context.timeline(), Lane::lead, "solve", 0);

        RowPermutation P(B.rows());
        P.prepend(pivots, {0, B.rows()});
        RowExchange<T> exchange(context, Lane::lead, B.layout().rows, B.rows(), B.local().cols);
        exchange.plan(P.moves());
        exchange.apply(B.local());

        const Tuning& tuning = context.device().tuning();
        const Axis& columns = B.layout().cols;
        const bool in_one_process_column = columns.procs == 1 || columns.size <= columns.block;
        (in_one_process_column ? substitute_at_factors<T>
                               : substitute_at_b<T>)(context, LU, plan_steps(LU.layout(), tuning),
                                                     widest_step(LU.layout(), tuning), B);
    });
}

#define INSTANTIATE(T) \
    template void lu_solve(Context&, const Matrix<T>&, const Pivots&, Matrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve
