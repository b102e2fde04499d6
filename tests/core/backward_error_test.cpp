// What emulated products do to the componentwise backward error of a solve that is neither scaled
// nor refined. With LUSOLVE_TEST_ORDER, a power of two, the families have that order and the back
// end's own tuning. Otherwise they are small, and emulation is forced.
#include <bit>
#include <filesystem>
#include <numeric>
#include <thread>

#include "io/matrix_input.hpp"
#include "support/lapack.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

/// On a sparse matrix one solution's error is a matter of luck, by a factor of several.
constexpr Index right_hand_sides = 32;

/// The largest |b - A x| / (|A| |x| + |b|), on average over the columns. Sums are formed in doubled
/// precision.
template <class T>
double backward_error(Engine& engine, const DeviceMatrix<T>& A, const Dense<T>& X,
                      const Dense<T>& B) {
    using V = Double<T>;
    return engine.call(Signature("a residual"), [&] {
        Dense<V> sums(B.rows, 3 * B.cols);
        std::ranges::copy(B.entries, sums.entries.begin());
        const Dense<V> wide(X.rows, X.cols, std::vector<V>(X.entries.begin(), X.entries.end()));
        const DeviceMatrix<V> x = beside(engine, A.layout(), wide);
        DeviceMatrix<V> r = beside(engine, A.layout(), sums);
        engine.kernels<T>().subtract_doubled_product(engine.queue(Lane::lead), A.local(), {},
                                                     x.local(), Sums<V>::in(r.local()));
        sums = replicate(engine, r, {0, r.cols()});
        const std::size_t count = B.entries.size();
        std::vector<double> errors(B.cols);
        for (std::size_t e = 0; e < count; ++e) {
            double& worst = errors[e / B.rows];
            const double residual = std::abs(sums.entries[e] + sums.entries[count + e]);
            const double terms = std::abs(sums.entries[2 * count + e]) + std::abs(B.entries[e]);
            if (!(residual <= worst * terms)) {
                worst = std::isnan(residual) ? INFINITY : residual / terms;
            }
        }
        return std::accumulate(errors.begin(), errors.end(), 0.0) / double(B.cols);
    });
}

/// On one rank. The unknowns are in the units of their columns.
template <class T>
void expect_no_loss(Engine& engine, std::string_view name, const Dense<T>& entries, Index block,
                    bool is_forced) {
    Dense<T> X = random_matrix<T>(entries.rows, right_hand_sides, 2);
    for (Index i = 0; i < X.rows; ++i) {
        Real<T> largest = std::numeric_limits<Real<T>>::min();
        for (const T a : entries.column(i)) largest = std::max(largest, std::abs(std::real(a)));
        for (Index j = 0; j < X.cols; ++j) X(i, j) /= largest;
    }
    const Dense<T> B = product(entries, X);
    const DeviceMatrix<T> A = distribute(engine, entries, block);
    DeviceMatrix<T> LU(engine, A.layout(), "the factors");
    const auto solve = [&](UpdateMethod method) {
        copy(engine, A, LU);
        LuPlan<T> plan(engine, A.layout(), {method});
        const Factors<T> factors{LU, plan.factor(LU)};
        if (factors.pivots.info != 0) return std::pair{-1.0, plan.emulated_share()};
        DeviceMatrix<T> Y = distribute(engine, B, block);
        lu_solve(engine, factors, Y);
        return std::pair{backward_error(engine, A, collect(engine, Y), B), plan.emulated_share()};
    };
    const double native = solve({}).first;
    Tuning tuning = engine.device().tuning();
    for (Tuning::Emulation& least : tuning.emulations) least.order = 0;
    const auto [emulated, share] = solve(fit_to_factorization<T>(
        {Encoded::most_depth, true, is_forced}, A.layout(), tuning, [] { return INFINITY; }));
    fmt::print("{} {:<44} native {:8.1e}, emulated {:.2f} times that, share {:.2f}\n",
               letter_of(type_of<T>), name, native, emulated / native, share);
    if (native < 0) {
        EXPECT_LT(emulated, 0) << name << " has a zero pivot";
    } else {
        EXPECT_GE(emulated, 0) << name;
        EXPECT_LE(emulated, 2 * std::max(native, unit_roundoff<T>)) << name;
    }
}

/// Multiplies from the left by Hadamard's matrix and random signs, twice, which is orthogonal and
/// leaves no structure. Large orders take a thread for each sixteenth.
template <class T>
void mix(Dense<T>& A, std::uint64_t seed) {
    const Dense<double> signs = random_matrix<double>(A.rows, 2, seed);
    const auto mix_column = [&, n = A.rows, scale = 1 / std::sqrt(A.rows)](T* x) {
        for (Index round = 0; round < 2; ++round) {
            for (Index i = 0; i < n; ++i) x[i] *= Real<T>(std::copysign(scale, signs(i, round)));
            for (Index half = 1; half < n; half *= 2) {
                for (Index i = 0; i < n; i += 2 * half) {
                    for (Index j = i; j < i + half; ++j) {
                        x[j + half] = std::exchange(x[j], x[j] + x[j + half]) - x[j + half];
                    }
                }
            }
        }
    };
    std::vector<std::jthread> threads;
    for_each_piece({0, A.cols}, std::max<Index>(A.cols / 16, 256), [&](Range columns) {
        threads.emplace_back([&, columns] {
            for (Index j = columns.begin; j < columns.end; ++j) mix_column(&A(0, j));
        });
    });
}

template <class T>
Dense<T> with_condition_1e14(Index n) {
    const Dense<T> phases = random_matrix<T>(n, 1, 1);
    Dense<T> A(n, n);
    for (Index j = 0; j < n; ++j) {
        const double size = std::pow(1e-14, double(j) / double(n - 1));
        A(j, j) = phases(j, 0) * Real<T>(size / std::abs(phases(j, 0)));
    }
    mix(A, 2);
    for_each_piece({0, n}, 16, [&](Range columns) {  // transposes it, within the cache
        for (Index i = 0; i < columns.end; ++i) {
            for (Index j = std::max(i, columns.begin); j < columns.end; ++j) {
                std::swap(A(i, j), A(j, i));
            }
        }
    });
    mix(A, 3);
    return A;
}

constexpr std::array families{
    "random",         "rows graded",    "columns graded", "both graded",     "rows in two units",
    "condition 1e14", "entries graded", "log kernel",     "decaying kernel", "Gaussian kernel"};

/// The size of the entries at that distance from the diagonal.
double kernel_of(std::string_view family, Index offset, Index n) {
    const double gap = double(offset) / double(n - 1);
    if (family == "log kernel") return -std::log(gap + 0.2 / double(n));
    if (family == "Gaussian kernel") return std::exp(-400 * gap * gap) + (offset == 0 ? 1e-8 : 0);
    return family == "decaying kernel" ? std::exp(-60 * gap) : 1;
}

template <class T>
Dense<T> member_of(std::string_view family, Index n) {
    if (family == "condition 1e14") return with_condition_1e14<T>(n);
    const auto grade = [](Index i, Index j) {
        return std::exp(16 * std::numbers::ln10 * Generator{.seed = 3}.entry(i, j, 0, 0));
    };
    const auto list = [n](const auto& value) {
        std::vector<double> values(n);
        for (Index i = 0; i < n; ++i) values[i] = value(i);
        return values;
    };
    const bool both = family == "both graded";
    const auto rows = list([&](Index i) {
        if (family == "rows in two units") return i < n / 10 ? 1e9 : 1;
        return both || family == "rows graded" ? grade(i, -1) : 1;
    });
    const auto columns =
        list([&](Index j) { return both || family == "columns graded" ? grade(-1, j) : 1; });
    const auto kernel = list([&](Index offset) { return kernel_of(family, offset, n); });
    const bool is_smooth = family == "log kernel" || family == "Gaussian kernel";
    const bool by_entry = family == "entries graded";
    Dense<T> A = random_matrix<T>(n, n, 1);
    std::vector<T> phases;  // which make a smooth kernel complex
    for (const T a : A.column(0)) phases.push_back(is_complex<T> ? a / std::abs(a) : T{1});
    for (Index j = 0; j < n; ++j) {
        for (Index i = 0; i < n; ++i) {
            const double size =
                rows[i] * columns[j] * kernel[std::abs(i - j)] * (by_entry ? grade(i, j) : 1);
            A(i, j) = (is_smooth ? phases[i] : A(i, j)) * Real<T>(size);
        }
    }
    return A;
}

class Family : public ::testing::TestWithParam<std::tuple<char, const char*>> {};

TEST_P(Family, LosesAtMostAFactorOfTwo) {
    const auto [letter, family] = GetParam();
    const char* const order = std::getenv("LUSOLVE_TEST_ORDER");
    const TestGrid grid({1, 1}, order == nullptr ? test_backend() : tuned_backend());
    with_scalar(ScalarType{letter}, [&, family = family]<class T>(T) {
        if (!grid.engine) return;
        const Dense<T> A = member_of<T>(family, order == nullptr ? 256 : std::stol(order));
        expect_no_loss(*grid.engine, family, A, 2048, order == nullptr);
    });
    sleepy_barrier();
}

INSTANTIATE_TEST_SUITE_P(BackwardError, Family,
                         ::testing::Combine(::testing::Values('s', 'd', 'c', 'z'),
                                            ::testing::ValuesIn(families)));

TEST(BackwardError, PublicSystemsLoseAtMostAFactorOfTwo) {
    const char* const root = std::getenv("LUSOLVE_TEST_DATA");
    if (root == nullptr || *root == '\0') GTEST_SKIP() << "LUSOLVE_TEST_DATA is not set";
    on_grid({1, 1}, [&](Engine& engine) {
        int count = 0;
        for (const auto& file :
             std::filesystem::directory_iterator(root / std::filesystem::path("systems"))) {
            const MatrixInput input(engine.team(), file.path());
            const Index n = input.header().rows;
            if (n > 900 && !on_gpu() && std::getenv("LUSOLVE_TEST_THOROUGH") == nullptr) continue;
            with_scalar(scalar_type(holds_complex(input.header().type), false), [&]<class T>(T) {
                DeviceMatrix<T> A(engine, engine.layout(n, n, n), "A");
                input.read(engine, A);
                expect_no_loss(engine, file.path().filename().string(), collect(engine, A), 2048,
                               true);
            });
            ++count;
        }
        EXPECT_GT(count, 0);
    });
}

}  // namespace
}  // namespace lusolve::testing
