// A ScaLAPACK program on a 2x2 grid that solves twice, while one rank misbehaves in between.
// usage: scalapack_scenario WHAT RANK SECONDS
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string_view>
#include <thread>

#include <cblas.h>
#include <dlfcn.h>
#include <fmt/format.h>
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
    if (starved) limit_memory(std::ssize(A.bytes) / 2);
    const int info = Library::ours().getri(A, ipiv, workspace);
    for (Index at = 0; at < std::ssize(A.bytes) / scalar_size('d'); ++at) {
        if (load('d', A.bytes, at) != load('d', expected.bytes, at)) return -1;
    }
    return info;
}

Index resident_bytes() {
    Index mapped = 0;
    Index resident = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    return resident * getpagesize();
}

/// Makes, uses and exits that many grids. Returns -1 if the last four fifths take 2 KiB each.
int use_many_grids(int count) {
    Index early = 0;
    for (int number = 0; number < count; ++number) {
        if (number == count / 5) early = resident_bytes();
        const BlacsGrid grid(MPI_COMM_WORLD, 1 + number % 2, 2);
        if (const int info = grid.has_me() ? solve(grid) : 0; info != 0) return info;
    }
    const Index growth = resident_bytes() - early;
    fmt::print(stderr, "grew by {} KiB\n", growth / KiB);
    return growth < 2 * KiB * count * 4 / 5 ? 0 : -1;
}

/// Ranks 0 and 1 solve on one grid, and ranks 2 and 3 on another.
int solve_in_halves() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    const int info = solve(BlacsGrid(half, 1, 2));
    MPI_Comm_free(&half);
    return info;
}

/// What `blacs_get_` gives for the communicator of a grid, if not null.
MPI_Comm other_order = MPI_COMM_NULL;

/// Returns -1 unless a diagonal system is solved right, with the grid's ranks numbered backward.
int solve_in_another_order(const BlacsGrid& grid) {
    MPI_Comm_split(MPI_COMM_WORLD, 0, -(2 * grid.row + grid.col), &other_order);
    Array A(grid, 'd', {20, 20});
    A.transform([](Index i, Index j, Complex) { return i == j ? double(i + 1) : 0; });
    Array B(grid, 'd', {20, 1});
    B.transform([](Index i, Index, Complex) { return double(i + 1) * double(i); });
    Array expected = B;
    expected.transform([](Index i, Index, Complex) { return double(i); });
    Ipiv ipiv = make_ipiv(A);
    const int info = Library::ours().gesv(A, ipiv, B);
    MPI_Comm_free(&other_order);
    const auto is_near = [](Complex a, Complex b) { return std::abs(a - b) < 1e-12; };
    return std::ranges::equal(B.entries(), expected.entries(), is_near) ? info : -1;
}

/// Returns the last INFO.
int play(std::string_view what, bool chosen, double seconds) {
    if (what == "no-call") return 0;
    if (what == "halves") return solve_in_halves();
    if (what == "many-grids") return use_many_grids(1000);
    if (what == "alone") return solve(BlacsGrid(MPI_COMM_WORLD, 1, 1));
    std::optional<BlacsGrid> grid(std::in_place, MPI_COMM_WORLD, 2, 2);
    if (what == "other-order") return solve_in_another_order(*grid);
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

// NOLINTNEXTLINE(readability-identifier-naming): stands in front of BLACS's own
extern "C" void blacs_get_(const int* context, const int* what, int* value) {
    using lusolve::testing::other_order;
    reinterpret_cast<decltype(&blacs_get_)>(dlsym(RTLD_NEXT, "blacs_get_"))(context, what, value);
    if (*what == 10 && other_order != MPI_COMM_NULL) *value = MPI_Comm_c2f(other_order);
}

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
