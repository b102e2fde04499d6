#include "scalapack/pivots.hpp"

#include <algorithm>

namespace lusolve::scalapack {
namespace {

/// Calls `visit(k, entry)` with the entry of IPIV for each pivot k that this rank holds.
template <class Visit>
void for_each_entry(const Call& call, const Grid& grid, const Visit& visit) {
    const Submatrix& A = call.A;
    const Index block = A.whole.row_block;
    const int procs = grid.shape.rows;
    for (Index k = 0; k < std::min(A.rows, A.cols); ++k) {
        const Index row = A.first_row - 1 + k;
        if ((row / block + A.whole.source_row) % procs != grid.row) continue;
        visit(k, call.ipiv[row / block / procs * block + row % block]);
    }
}

}  // namespace

bool pivots_are_in_range(const Call& call, const Grid& grid) {
    bool good = true;
    for_each_entry(call, grid, [&](Index /*k*/, int entry) {
        good = good && entry >= call.A.first_row && entry - call.A.first_row < call.A.rows;
    });
    return good;
}

std::vector<Index> read_pivots(const Call& call, const Grid& grid) {
    std::vector<Index> pivots(call.A.rows, -1);
    for_each_entry(call, grid, [&](Index k, int entry) { pivots[k] = entry - call.A.first_row; });
    return pivots;
}

void write_pivots(const Call& call, const Grid& grid, const std::vector<Index>& pivots) {
    for_each_entry(call, grid,
                   [&](Index k, int& entry) { entry = int(pivots[k]) + call.A.first_row; });
}

}  // namespace lusolve::scalapack
