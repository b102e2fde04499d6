// mpirun gesv_rate TYPE ORDER GRID_ROWS GRID_COLUMNS
// Times three calls of the drop-in's P?GESV, in blocks of 256. A measurement, not a test.
#include <algorithm>
#include <cstdio>

#include <fmt/format.h>

#include "scalapack/fixture.hpp"

namespace lusolve::testing {
namespace {

void measure(char type, int n, const BlacsGrid& grid) {
    const Array original(grid, type, {n, n, 256});
    Array A = original;
    for (int call = 0; call < 3; ++call) {
        std::ranges::copy(original.bytes, A.bytes.begin());
        Array B(grid, type, {n, 1, 256});  // with A's seed, it is A's first column
        Ipiv ipiv = make_ipiv(A);
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        const int info = Library::ours().gesv(A, ipiv, B);
        const double seconds = MPI_Wtime() - start;
        if (grid.row != 0 || grid.col != 0) continue;
        fmt::print("{:.3f} s, info {}, x(1) - 1 = {:.0e}\n", seconds, info,
                   std::abs(B.entries().front() - 1.0));
    }
}

}  // namespace
}  // namespace lusolve::testing

int main(int argc, char** argv) try {
    using namespace lusolve::testing;
    MPI_Init(&argc, &argv);
    if (argc != 5) throw std::invalid_argument("usage: gesv_rate TYPE ORDER ROWS COLUMNS");
    measure(*argv[1], std::stoi(argv[2]),
            BlacsGrid(MPI_COMM_WORLD, std::stoi(argv[3]), std::stoi(argv[4])));
    MPI_Finalize();
    return 0;
} catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
}
