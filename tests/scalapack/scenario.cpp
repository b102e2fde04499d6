// A ScaLAPACK program on a 2x2 grid that solves twice, while one rank misbehaves in between.
// usage: scalapack_scenario WHAT RANK SECONDS
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string_view>
#include <thread>

#include <cblas.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include "scalapack/fixture.hpp"

namespace lusolve::testing {
namespace {

/// What the drop-in must leave alone.
std::string process_state() {
    std::string state = std::to_string(openblas_get_num_threads());
    for (char** variable = environ; *variable != nullptr; ++variable) state += *variable;
    return state;
}

int solve(const BlacsGrid& grid) {
    Array A(grid, 'd', {20, 20});
    Array B(grid, 'd', {20, 1}, 2);
    Ipiv ipiv = make_ipiv(A);
    return Library::ours().gesv(A, ipiv, B);
}

/// Lets this process map only so much more.
void limit_memory(Index bytes) {
    // OpenBLAS maps its buffer in its first large product, and would try for ever.
    constexpr int n = 512;
    const std::vector<double> A(n * n);
    std::vector<double> C(n * n);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, A.data(), n, A.data(), n, 0,
                C.data(), n);

    Index pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = pages * getpagesize() + bytes;
    setrlimit(RLIMIT_AS, &limit);
}

/// Inverts a diagonal matrix, whose factors are itself, where `starved` has no room for a copy.
int invert(const BlacsGrid& grid, bool starved) {
    constexpr int n = 2048;
    Array A(grid, 'd', {n, n, 64});
    A.transform([](Index i, Index j, Complex) { return i == j ? 0.25 : 0; });
    Array expected = A;
    expected.transform([](Index i, Index j, Complex) { return i == j ? 4 : 0; });
    Ipiv ipiv = make_ipiv(A);
    const Axis rows{n, 64, grid.rows, 0, grid.row};
    for (Index i = 0; i < rows.local_size(); ++i) ipiv[i] = int(rows.global(i)) + 1;

    Workspace workspace{.lwork = n * 64};
    if (starved) limit_memory(std::ssize(A.bytes) / 4);
    const int info = Library::ours().getri(A, ipiv, workspace);
    for (Index at = 0; at < std::ssize(A.bytes) / scalar_size('d'); ++at) {
        if (load('d', A.bytes, at) != load('d', expected.bytes, at)) return -1;
    }
    return info;
}

/// Returns the last INFO.
int play(std::string_view what, bool chosen, double seconds) {
    std::optional<BlacsGrid> grid(std::in_place, MPI_COMM_WORLD, 2, 2);
    const auto pause = [=] { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); };
    if (what == "late-at-first" && chosen) pause();
    solve(*grid);

    if (what == "late" && chosen) pause();
    if (what == "starved") return invert(*grid, chosen);
    if (what == "other-routine" && chosen) return invert(*grid, false);
    if (what == "finalize" || what == "gridexit") {
        if (chosen) {
            if (what == "gridexit") grid.reset();
            MPI_Finalize();
            std::exit(0);
        }
        pause();
    }
    return solve(*grid);
}

}  // namespace
}  // namespace lusolve::testing

int main(int argc, char** argv) try {
    using namespace lusolve::testing;
    MPI_Init(&argc, &argv);
    if (argc != 4) throw std::invalid_argument("usage: scalapack_scenario WHAT RANK SECONDS");
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const std::string before = process_state();
    const int info = play(argv[1], rank == std::stoi(argv[2]), std::stod(argv[3]));
    fmt::print("info {}, process {}\n", info, process_state() == before ? "unchanged" : "changed");
    MPI_Finalize();
    return 0;
} catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
}
