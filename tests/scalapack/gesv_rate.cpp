// mpirun gesv_rate ORDER GRID_ROWS GRID_COLUMNS
// Times three calls of the drop-in's PZGESV, in blocks of 256. A measurement, not a test.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include <fmt/format.h>

#include "scalapack/fixture.hpp"

namespace lusolve::testing {
namespace {

/// Much faster than an Array's own entries.
void scramble(Array& A, const BlacsGrid& grid) {
    std::uint64_t state = 1 + grid.row + grid.rows * grid.col;
    for (std::size_t at = 0; at < A.bytes.size(); at += sizeof(double)) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const double entry = double(std::int64_t(state)) * 0x1p-63;
        std::memcpy(&A.bytes[at], &entry, sizeof entry);
    }
}

void measure(int n, const BlacsGrid& grid) {
    Array A(grid, 'z', {n, n, 256}, 0);
    Array B(grid, 'z', {n, 1, 256}, 0);
    for (int call = 0; call < 3; ++call) {
        scramble(A, grid);
        std::copy_n(A.bytes.begin(), B.bytes.size(), B.bytes.begin());  // A's first column
        Ipiv ipiv = make_ipiv(A);
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        const int info = Library::ours().gesv(A, ipiv, B);
        const double seconds = MPI_Wtime() - start;
        if (grid.row != 0 || grid.col != 0) continue;
        fmt::print("{:.3f} s, info {}, x(1) - 1 = {:.0e}\n", seconds, info,
                   std::abs(B.entries().front() - 1.0));
        static_cast<void>(std::fflush(stdout));
    }
}

}  // namespace
}  // namespace lusolve::testing

int main(int argc, char** argv) try {
    using namespace lusolve::testing;
    MPI_Init(&argc, &argv);
    if (argc != 4) throw std::invalid_argument("usage: gesv_rate ORDER ROWS COLUMNS");
    measure(std::stoi(argv[1]), BlacsGrid(MPI_COMM_WORLD, std::stoi(argv[2]), std::stoi(argv[3])));
    MPI_Finalize();
    return 0;
} catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
}
