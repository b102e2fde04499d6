#include "scalapack/arguments.hpp"

#include <algorithm>
#include <numeric>

#include "scalapack/pivots.hpp"

namespace lusolve::scalapack {
namespace {

constexpr int trans_position = 1;
constexpr int lwork_position = 8;
constexpr int liwork_position = 10;

Positions positions_of_a(Routine routine) {
    switch (routine) {
        case Routine::getrf: return {.rows = 1, .cols = 2, .descriptor = 6};
        case Routine::getrs: return {.rows = 2, .cols = 2, .descriptor = 7};
        case Routine::gesv: return {.rows = 1, .cols = 1, .descriptor = 6};
        default: return {.rows = 1, .cols = 1, .descriptor = 5};
    }
}

/// NRHS follows N. IPIV, B, IB, JB and DESCB follow DESCA.
Positions positions_of_b(Routine routine) {
    const Positions A = positions_of_a(routine);
    return {.rows = A.rows, .cols = A.rows + 1, .descriptor = A.descriptor + 5};
}

/// The entries of a descriptor, from 1.
enum class Entry : std::uint8_t { type = 1, context, m, n, mb, nb, rsrc, csrc };

int bad_first_row(const Positions& matrix) {
    return -(matrix.descriptor - 2);
}

int bad_first_col(const Positions& matrix) {
    return -(matrix.descriptor - 1);
}

int bad_entry(const Positions& matrix, Entry entry) {
    return -(100 * matrix.descriptor + int(entry));
}

int rows_into_block(const Submatrix& A) {
    return (A.first_row - 1) % A.whole.row_block;
}

int first_process_row(const Submatrix& A, const Grid& grid) {
    return ((A.first_row - 1) / A.whole.row_block + A.whole.source_row) % grid.shape.rows;
}

/// A begins a block, and its blocks are square.
int check_blocks_of_a(const Call& call) {
    const Submatrix& A = call.A;
    const Positions at = positions_of_a(call.routine);
    if (rows_into_block(A) != 0) {  // for which P?GETRI blames JA
        return call.routine == Routine::getri ? bad_first_col(at) : bad_first_row(at);
    }
    if ((A.first_col - 1) % A.whole.col_block != 0) return bad_first_col(at);
    return A.whole.row_block != A.whole.col_block ? bad_entry(at, Entry::nb) : 0;
}

/// The rows of B lie beside those of A.
int check_rows_of_b(const Call& call, const Submatrix& B, const Grid& grid) {
    const Positions at = positions_of_b(call.routine);
    if (rows_into_block(B) != 0 || first_process_row(B, grid) != first_process_row(call.A, grid)) {
        return bad_first_row(at);
    }
    // ScaLAPACK blames NB_B for a wrong MB_B.
    if (B.whole.row_block != call.A.whole.col_block) return bad_entry(at, Entry::nb);
    return B.whole.context != grid.context ? bad_entry(at, Entry::context) : 0;
}

int check_workspace(const Call& call, const Grid& grid) {
    const Workspace needed = needed_workspace(call.A, grid).value_or(Workspace{});
    if (call.workspace.scalars < needed.scalars) return -lwork_position;
    return call.workspace.integers < needed.integers ? -liwork_position : 0;
}

int check_pivots(const Call& call, const Grid& grid) {
    if (call.factors() || call.is_empty() || pivots_are_in_range(call, grid)) return 0;
    return -(positions_of_a(call.routine).descriptor + 1);
}

void add_global_arguments(std::vector<GlobalArgument>& list, const Submatrix& A,
                          const Positions& at) {
    list.insert(list.end(), {{A.rows, -at.rows},
                             {A.cols, -at.cols},
                             {A.first_row, bad_first_row(at)},
                             {A.first_col, bad_first_col(at)},
                             {A.whole.type, bad_entry(at, Entry::type)},
                             {A.whole.rows, bad_entry(at, Entry::m)},
                             {A.whole.cols, bad_entry(at, Entry::n)},
                             {A.whole.row_block, bad_entry(at, Entry::mb)},
                             {A.whole.col_block, bad_entry(at, Entry::nb)},
                             {A.whole.source_row, bad_entry(at, Entry::rsrc)},
                             {A.whole.source_col, bad_entry(at, Entry::csrc)}});
}

int divide_up(int a, int b) {
    return (a + b - 1) / b;
}

/// Room to transpose IPIV.
Index integer_workspace(const Submatrix& A, const Grid& grid) {
    const Descriptor& whole = A.whole;
    const auto [P, Q] = grid.shape;
    const auto columns_of = [&](int size) {
        return local_count(size, whole.col_block, grid.col, whole.source_col, Q);
    };
    if (P == Q) return Index{columns_of(whole.cols)} + whole.col_block;

    const int length = whole.rows + whole.row_block * P;
    const int rows = local_count(length, whole.row_block, grid.row, whole.source_row, P);
    const int blocks = divide_up(divide_up(rows, whole.row_block), std::lcm(P, Q) / P);
    return Index{columns_of(length + rows_into_block(A))} +
           std::max(blocks * whole.row_block, whole.col_block);
}

}  // namespace

int outsiders_objection(const Call& call) {
    return bad_entry(positions_of_a(call.routine), Entry::context);
}

int local_objection(const Call& call, const Grid& grid) {
    int info = check_submatrix(call.A, positions_of_a(call.routine), 0);
    if (call.B) info = check_submatrix(*call.B, positions_of_b(call.routine), info);
    if (info != 0) return info;
    if (call.op != Op::none && call.op != Op::transpose && call.op != Op::adjoint) {
        return -trans_position;
    }
    info = check_blocks_of_a(call);
    if (info == 0 && call.B) info = check_rows_of_b(call, *call.B, grid);
    if (info != 0 || call.is_query()) return info;
    if (call.routine == Routine::getri) info = check_workspace(call, grid);
    return info != 0 ? info : check_pivots(call, grid);
}

std::vector<GlobalArgument> global_arguments(const Call& call) {
    std::vector<GlobalArgument> list{{int(call.op), -trans_position},
                                     {int(call.workspace.scalars == -1), -lwork_position},
                                     {int(call.workspace.integers == -1), -liwork_position}};
    add_global_arguments(list, call.A, positions_of_a(call.routine));
    if (call.B) add_global_arguments(list, *call.B, positions_of_b(call.routine));
    return list;
}

std::optional<Workspace> needed_workspace(const Submatrix& A, const Grid& grid) {
    if (!grid.has_this_rank() || check_submatrix(A, positions_of_a(Routine::getri), 0) != 0) {
        return std::nullopt;
    }
    const Index rows = local_count(A.rows + rows_into_block(A), A.whole.row_block, grid.row,
                                   first_process_row(A, grid), grid.shape.rows);
    return Workspace{.scalars = rows * A.whole.col_block, .integers = integer_workspace(A, grid)};
}

}  // namespace lusolve::scalapack
