// Times P?GESV as a simulation code calls it, and checks the residual. It knows only MPI and
// ScaLAPACK, so one binary measures ScaLAPACK and, under LD_PRELOAD, the drop-in.
#include <algorithm>
#include <array>
#include <complex>
#include <cstdio>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <mpi.h>

#include "grid/generator.hpp"
#include "grid/layout.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int Csys2blacs_handle(MPI_Comm);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void Cblacs_gridexit(int context);

using Gesv = void(const int* n, const int* nrhs, void* A, const int* ia, const int* ja,
                  const int* desc_a, int* pivots, void* B, const int* ib, const int* jb,
                  const int* desc_b, int* info);
Gesv pdgesv_, pzgesv_;
}
// NOLINTEND(readability-identifier-naming)

namespace lusolve::bench {
namespace {

constexpr const char* usage = "usage: time_gesv d|z GRID_ROWS BLOCK RUNS N...\n";
constexpr double largest_good_residual = 16;

template <class T>
T entry(Index i, Index j) {
    const Generator random;
    if constexpr (std::is_same_v<T, double>) {
        return random.entry(i, j, 0, 0);
    } else {
        return {random.entry(i, j, 0, 0), random.entry(i, j, 0, 1)};
    }
}

template <class T>
void sum_over_ranks(std::vector<T>& values) {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), int(values.size() * sizeof(T) / sizeof(double)),
                  MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/// Within a factor of 1.5 of the modulus, and much cheaper.
template <class T>
double size_of_entry(T x) {
    return std::abs(std::real(x)) + std::abs(std::imag(x));
}

/// NaN if any entry is.
template <class T>
double largest(const std::vector<T>& values) {
    double most = 0;
    for (const T x : values) {
        if (size_of_entry(x) > most || std::isnan(size_of_entry(x))) most = size_of_entry(x);
    }
    return most;
}

/// A random A x = b, in ordinary pageable memory. b is column n of the formula for A.
template <class T>
class System {
public:
    System(int context, int n, int block)
        : context_(context), n_(n), rows_{n, block}, cols_{n, block} {
        Cblacs_gridinfo(context, &rows_.procs, &cols_.procs, &rows_.me, &cols_.me);
        original_.resize(rows_.local_size() * cols_.local_size());
        for_each_entry([&](Index i, Index j, Index at) { original_[at] = entry<T>(i, j); });
        x_.resize(rows_.local_size());
        pivots_.resize(rows_.local_size() + block);
    }

    /// Returns the seconds from the first rank's entry to the last one's return.
    double solve() {
        A_ = original_;
        for (Index i = 0; i < std::ssize(x_); ++i) x_[i] = entry<T>(rows_.global(i), n_);

        Gesv* const gesv = std::is_same_v<T, double> ? pdgesv_ : pzgesv_;
        const int one = 1;
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        gesv(&n_, &one, A_.data(), &one, &one, descriptor(n_).data(), pivots_.data(), x_.data(),
             &one, &one, descriptor(1).data(), &info_);
        MPI_Barrier(MPI_COMM_WORLD);
        return MPI_Wtime() - start;
    }

    /// HPL's |b - A x| / (eps (|A| |x| + |b|) n).
    double residual() const {
        std::vector<T> x(n_);
        for (Index i = 0; cols_.me == 0 && i < std::ssize(x_); ++i) x[rows_.global(i)] = x_[i];
        sum_over_ranks(x);

        std::vector<T> r(n_);
        std::vector<double> row_sums(n_);
        for_each_entry([&](Index i, Index j, Index at) {
            r[i] -= original_[at] * x[j];
            row_sums[i] += size_of_entry(original_[at]);
        });
        sum_over_ranks(r);
        sum_over_ranks(row_sums);

        std::vector<T> b(n_);
        for (Index i = 0; i < n_; ++i) r[i] += b[i] = entry<T>(i, n_);
        return largest(r) / (0x1p-53 * (largest(row_sums) * largest(x) + largest(b)) * n_);
    }

    int info() const { return info_; }

private:
    template <class Visit>
    void for_each_entry(const Visit& visit) const {
        std::vector<Index> rows(rows_.local_size());
        for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = rows_.global(i);
        for (Index j = 0, at = 0; j < cols_.local_size(); ++j) {
            const Index column = cols_.global(j);
            for (const Index row : rows) visit(row, column, at++);
        }
    }

    std::array<int, 9> descriptor(int columns) const {
        const int block = int(rows_.block);
        return {1, context_, n_, columns, block, block, 0, 0, std::max(1, int(x_.size()))};
    }

    int context_;
    int n_;
    Axis rows_;
    Axis cols_;
    std::vector<T> original_;
    std::vector<T> A_;
    std::vector<T> x_;
    std::vector<int> pivots_;
    int info_ = 0;
};

/// Prints one line on rank 0, and returns whether the last answer is right.
template <class T>
bool measure(int context, int n, int block, int runs, int rank) {
    System<T> system(context, n, block);
    std::string times;
    for (int run = 0; run < runs; ++run) times += fmt::format(" {:.4f}", system.solve());
    const double residual = system.residual();
    if (rank == 0) {
        fmt::print("n {} info {} residual {:.2g} seconds{}\n", n, system.info(), residual, times);
        static_cast<void>(std::fflush(stdout));
    }
    return system.info() == 0 && residual < largest_good_residual;
}

/// Returns the exit code.
int run(const std::string& type, const std::vector<int>& numbers) {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if ((type != "d" && type != "z") || numbers.size() < 4 || std::ranges::min(numbers) < 1 ||
        ranks % numbers[0] != 0) {
        if (rank == 0) fmt::print(stderr, usage);
        return 2;
    }
    const auto measure_type = type == "d" ? measure<double> : measure<std::complex<double>>;
    int context = Csys2blacs_handle(MPI_COMM_WORLD);
    Cblacs_gridinit(&context, "Row", numbers[0], ranks / numbers[0]);
    bool right = true;
    for (std::size_t k = 3; k < numbers.size(); ++k) {
        right &= measure_type(context, numbers[k], numbers[1], numbers[2], rank);
    }
    Cblacs_gridexit(context);
    return right ? 0 : 4;
}

}  // namespace
}  // namespace lusolve::bench

int main(int argc, char** argv) try {
    MPI_Init(&argc, &argv);
    std::vector<int> numbers;
    for (int k = 2; k < argc; ++k) numbers.push_back(int(std::strtol(argv[k], nullptr, 10)));
    const int code = lusolve::bench::run(argc > 1 ? argv[1] : "", numbers);
    MPI_Finalize();
    return code;
} catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "time_gesv: %s\n", error.what()));
    return 5;
}
