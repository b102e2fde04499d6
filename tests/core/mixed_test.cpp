#include "driver/mixed.hpp"

#include <random>

#include "solve/residual.hpp"
#include "support/lapack.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

template <class T>
struct Attempt {
    Fallback fallback;
    int iterations = 0;
    double backward_error = 0;
    double lapacks_error = 0;
};

template <class T>
Attempt<T> attempt(Engine& engine, const Dense<T>& A, const Dense<T>& B, Op op = Op::none,
                   Index block = 20) {
    const DeviceMatrix<T> spread = distribute(engine, A, block);
    DeviceMatrix<T> X = distribute(engine, B, block);
    MixedLu<T> lu(engine, spread, {});
    Fallback fallback = lu.factor({spread, survey(engine, spread), {}});
    if (!fallback) fallback = lu.solve(X, op, {});
    EXPECT_TRUE(same_bits(collect(engine, spread), A));
    if (fallback) {
        EXPECT_TRUE(same_bits(collect(engine, X), B));
        return {fallback, lu.figures.iterations};
    }
    const auto error_of = [&](const DeviceMatrix<T>& solution) {
        const DeviceMatrix<T> R = distribute(engine, B, block);
        return measure_residual(engine, spread, solution, R, op).backward_error;
    };
    return {fallback, lu.figures.iterations, error_of(X),
            error_of(distribute(engine, lapack_solve(applied(op, A), B), block))};
}

template <class T>
void expect_refined(const Attempt<T>& result) {
    EXPECT_EQ(result.fallback, std::nullopt);
    EXPECT_LE(result.backward_error, std::max(result.lapacks_error, 4 * unit_roundoff<T>));
}

/// A reflection, falling singular values and another reflection.
template <class T>
Dense<T> with_condition(Index n, double condition) {
    const auto reflection = [&](std::uint64_t seed) {
        const Dense<T> v = random_matrix<T>(n, 1, seed);
        Dense<T> Q = product(v, applied(Op::adjoint, v));
        for (T& entry : Q.entries) entry *= -2 / std::pow(norm(v), 2);
        for (Index i = 0; i < n; ++i) Q(i, i) += 1;
        return Q;
    };
    Dense<T> left = reflection(1);
    for (Index j = 0; j < n; ++j) {
        for (T& entry : left.column(j)) entry *= std::pow(condition, -double(j) / double(n - 1));
    }
    return product(product(reflection(2), left), reflection(3));
}

template <class T>
class Mixed : public ::testing::Test {};
using DoubleScalars = ::testing::Types<double, std::complex<double>>;
TYPED_TEST_SUITE(Mixed, DoubleScalars);

TYPED_TEST(Mixed, ReachesLapacksBackwardError) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        for (const Op op : {Op::none, Op::transpose, Op::adjoint}) {
            Dense<T> B = random_matrix<T>(50, 4, 2);
            std::ranges::fill(B.column(1), 0);
            for (T& entry : B.column(2)) entry *= 1e-280;
            const Attempt<T> result = attempt(engine, random_matrix<T>(50, 50, 1), B, op);
            expect_refined(result);
            EXPECT_GT(result.iterations, 0);
            EXPECT_LT(result.iterations, 6);
        }
        expect_refined(attempt(engine, Dense<T>(0, 0), Dense<T>(0, 1)));
        expect_refined(attempt(engine, Dense<T>(1, 1, 3), Dense<T>(1, 1, 1)));
    });
}

/// Blocks so small that B spans process columns, or so large that some ranks hold nothing.
TYPED_TEST(Mixed, TakesAnyShapeAndColumnsOfAnySize) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        std::mt19937_64 random(engine.team().size());
        const auto below = [&](Index end) { return static_cast<Index>(random() % end); };
        for (int trial = 0; trial < (on_gpu() ? 3 : 12); ++trial) {
            const Index n = 2 + below(30);
            const Index block = 1 + below(trial % 2 == 0 ? 4 : 40);
            const Op op = std::array{Op::none, Op::transpose, Op::adjoint}.at(below(3));
            Dense<T> B = random_matrix<T>(n, below(9), random());
            for (Index j = 0; j < B.cols; ++j) {
                const double size = below(4) == 0 ? 0 : std::pow(10.0, below(500) - 250);
                for (T& entry : B.column(j)) entry *= size;
            }
            SCOPED_TRACE(fmt::format("{}x{} in blocks of {}", n, B.cols, block));
            expect_refined(attempt(engine, random_matrix<T>(n, n, random()), B, op, block));
        }
    });
}

TYPED_TEST(Mixed, TakesEntriesBeyondTheRangeOfSinglePrecision) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        Dense<T> A = random_matrix<T>(41, 41, 3);
        for (Index j = 0; j < 41; ++j) {
            for (Index i = 0; i < 41; ++i) A(i, j) *= std::pow(1e5, i * 7 % 41 + j - 40);
        }
        expect_refined(attempt(engine, A, product(A, random_matrix<T>(41, 1, 4))));
    });
}

TYPED_TEST(Mixed, RefinesOrFallsBackAtAnyCondition) {
    using T = TypeParam;
    on_grid({1, 1}, [](Engine& engine) {
        for (int digits = 2; digits <= 15; ++digits) {
            SCOPED_TRACE(fmt::format("condition 1e{}", digits));
            const Dense<T> A = with_condition<T>(150, std::pow(10.0, digits));
            const Attempt<T> result = attempt(engine, A, product(A, random_matrix<T>(150, 2, 5)));
            if (digits <= 6 || !result.fallback) expect_refined(result);
            if (digits >= 14) {
                EXPECT_NE(result.fallback, std::nullopt);
                EXPECT_LT(result.iterations, 15);
            }
        }
    });
}

TYPED_TEST(Mixed, FallsBackFromASingularMatrixEvenWhereBConverges) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        Dense<T> A = random_matrix<T>(45, 45, 6);
        for (Index j = 0; j < 45; ++j) A(44, j) = A(0, j) + A(1, j);
        const Dense<T> B = product(A, Dense<T>(45, 1, 1));
        EXPECT_NE(attempt(engine, A, B).fallback, std::nullopt);
        std::ranges::fill(A.column(7), 0);
        EXPECT_EQ(attempt(engine, A, B).fallback,
                  "the single-precision copy has a zero pivot in column 8");
        A(3, 3) = std::numeric_limits<double>::infinity();
        EXPECT_EQ(attempt(engine, A, B).fallback, "A is not finite");
    });
}

/// Among so many, some probes are nearly consistent.
TYPED_TEST(Mixed, TakesNoSingularMatrixForRegular) {
    using T = TypeParam;
    on_grid({1, 1}, [](Engine& engine) {
        for (int seed = 0; seed < (on_gpu() ? 30 : 3000); ++seed) {
            Dense<T> A = random_matrix<T>(4, 4, seed);
            std::ranges::copy(A.column(0), A.column(3).begin());
            EXPECT_NE(attempt(engine, A, product(A, Dense<T>(4, 1, 1))).fallback, std::nullopt)
                << seed;
        }
    });
}

TYPED_TEST(Mixed, FallsBackEarlyOrNotAtAll) {
    using T = TypeParam;
    on_grid({1, 1}, [](Engine& engine) {
        for (int step = 0; step < 40; ++step) {
            const Dense<T> A = with_condition<T>(150, std::pow(10.0, 7 + step / 10.0));
            const Attempt<T> result = attempt(engine, A, random_matrix<T>(150, 2, step));
            EXPECT_TRUE(!result.fallback || result.iterations <= 6)
                << step << ": " << result.iterations;
        }
    });
}

TYPED_TEST(Mixed, FallsBackFromASolutionThatOverflows) {
    using T = TypeParam;
    on_grid({1, 1}, [](Engine& engine) {
        EXPECT_EQ(
            attempt(engine, Dense<T>(1, 1, 1e-200), Dense<T>(1, 1, 1e200), Op::transpose).fallback,
            "the refined solution overflows");
    });
}

TYPED_TEST(Mixed, FallsBackWhereNormsWouldHideAnEquation) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        constexpr Index n = 45;
        const Dense<T> dense = random_matrix<T>(n, n, 9);
        Dense<T> A = dense;  // two systems that share no unknown
        for (Index j = 0; j < n; ++j) {
            for (Index i = 0; i < n; ++i) A(i, j) *= (i < 30) == (j < 30) ? 1 : 0;
        }
        Dense<T> B = random_matrix<T>(n, 2, 10);
        for (Index i = 30; i < n; ++i) B(i, 1) = 0;
        for (const Op op : {Op::none, Op::adjoint}) expect_refined(attempt(engine, A, B, op));
        B(40, 1) = 1e-60;
        for (const Op op : {Op::none, Op::adjoint}) {
            expect_refined(attempt(engine, dense, B, op));
            EXPECT_EQ(
                attempt(engine, A, B, op).fallback,
                "refinement leaves equation 41 inexact, whose terms are tiny beside the others");
        }
    });
}

TYPED_TEST(Mixed, LeavesManyRightHandSidesToNativePrecision) {
    using T = TypeParam;
    on_grid({1, 1}, [](Engine& engine) {
        const Dense<T> A = random_matrix<T>(30, 30, 7);
        expect_refined(attempt(engine, A, random_matrix<T>(30, 8, 8)));
        EXPECT_NE(attempt(engine, A, random_matrix<T>(30, 9, 8)).fallback, std::nullopt);

        const Layout large{{65536, 1024, 2}, {65536, 1024, 4}};
        EXPECT_EQ(check_columns(large, 64), std::nullopt);
        EXPECT_NE(check_columns(large, 65), std::nullopt);
    });
}

}  // namespace
}  // namespace lusolve::testing
