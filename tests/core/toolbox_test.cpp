// What uses the factors beyond a plain solve, against whole matrices and LAPACK.
#include "driver/solver.hpp"
#include "factor/survey.hpp"
#include "solve/determinant.hpp"
#include "solve/equilibrate.hpp"
#include "solve/inverse.hpp"
#include "solve/multiply.hpp"
#include "solve/norm_estimate.hpp"
#include "solve/residual.hpp"
#include "solve/solve.hpp"
#include "support/lapack.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

constexpr std::array ops{Op::none, Op::transpose, Op::adjoint};

/// On the last process row and column.
template <class T>
DeviceMatrix<T> on_last(Engine& engine, const Dense<T>& A) {
    return distribute(engine, A, 8, engine.grid().shape.rows - 1, engine.grid().shape.cols - 1);
}

template <class T>
struct Factored {
    Factored(Engine& engine, const Dense<T>& A, bool equilibrated = false)
        : LU(on_last(engine, A)),
          solver(engine, LU, Custody::overwrite,
                 {.equilibrate = equilibrated, .stop_at_zero_pivot = false, .safeguards = false},
                 {}, MemoryBudget::unlimited(engine, 1)) {
        solver.factor();
    }

    DeviceMatrix<T> LU;
    Solver<T> solver;
};

template <class T>
double exact_one_norm(const Dense<T>& A) {
    double largest = 0;
    for (Index j = 0; j < A.cols; ++j) largest = std::max(largest, one_norm(A.column(j)));
    return largest;
}

template <class T>
class Toolbox : public ::testing::Test {};
TYPED_TEST_SUITE(Toolbox, Scalars);

TYPED_TEST(Toolbox, SolvesAndMultipliesWithEachTransposition) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        const auto A = random_matrix<T>(29, 29, 1);
        Factored<T> factored(engine, A, true);
        for (const Op op : ops) {
            for (const Index nrhs : {2, 19}) {
                SCOPED_TRACE(fmt::format("op {}, nrhs {}", static_cast<char>(op), nrhs));
                const auto expected = random_matrix<T>(29, nrhs, 2);
                const Dense<T> B = product(applied(op, A), expected);
                DeviceMatrix<T> X = on_last(engine, B);
                factored.solver.substitute(X, op);
                EXPECT_LE(norm(difference(collect(engine, X), expected)),
                          2000 * unit_roundoff<T> * norm(expected));
                const DeviceMatrix<T> R = on_last(engine, B);
                EXPECT_LT(measure_residual(engine, on_last(engine, A), X, R, op).scaled(), 1);
            }
        }
    });
}

TYPED_TEST(Toolbox, EstimatesTheConditionAtAnyScale) {
    using T = TypeParam;
    const auto extreme = Real<T>(holds_single(type_of<T>) ? 0x1p100 : 0x1p960);
    on_each_grid([&](Engine& engine) {
        const auto A = generated<T>({Generator::Kind::graded, 3}, 21, 21);
        const double exact =
            1 / exact_one_norm(A) / exact_one_norm(lapack_solve(A, identity<T>(21)));
        for (const Real<T> size : {Real<T>(1), extreme, 1024 / extreme}) {
            Dense<T> scaled = A;
            for (T& entry : scaled.entries) entry *= size;
            Factored<T> factored(engine, scaled);
            const double estimate = factored.solver.rcond();
            EXPECT_GE(estimate, 0.99 * exact);
            EXPECT_LE(estimate, 3 * exact);
        }
    });
}

TYPED_TEST(Toolbox, EquilibrationEvensRowsAndColumnsOut) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        auto A = generated<T>({Generator::Kind::graded, 4}, 21, 21);
        std::ranges::fill(A.column(5), 0);
        DeviceMatrix<T> M = on_last(engine, A);
        const Scaling scaling = find_scaling(engine, M, survey(engine, M)).scaling;
        scale(engine, scaling, M);
        const Survey found = survey(engine, M);
        EXPECT_EQ(scaling.columns.at(5), 1);
        for (Index i = 0; i < 21; ++i) {
            EXPECT_EQ(std::ilogb(found.rows[i].largest), 0);
            EXPECT_TRUE(i == 5 || std::ilogb(found.columns[i].largest) == 0);
            for (Index j = 0; j < 21; ++j) A(i, j) *= Real<T>(scaling.rows[i] * scaling.columns[j]);
        }
        EXPECT_EQ(collect(engine, M).entries, A.entries);
    });
}

TYPED_TEST(Toolbox, TheDeterminantIsTheProductOfLapacksPivots) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        for (const Index n : {0, 1, 2, 27}) {
            const auto A = generated<T>({Generator::Kind::graded, 5}, n, n);
            Dense<T> LU = A;
            const Pivots pivots = lapack_factor(LU);
            std::complex<double> exact = 1;
            for (Index i = 0; i < n; ++i) exact *= pivots.rows[i] == i ? LU(i, i) : -LU(i, i);

            const auto [sign, log_abs] =
                Factored<T>(engine, A, true).solver.log_determinant().value();
            EXPECT_LT(std::abs(sign * std::exp(log_abs) / exact - 1.0), 1e4 * unit_roundoff<T>);
        }
    });
}

TYPED_TEST(Toolbox, Inverts) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        const auto A = random_matrix<T>(27, 27, 6);
        Factored<T> factored(engine, A, true);
        DeviceMatrix<T> X = on_last(engine, A);
        factored.solver.invert(X).require();
        const Dense<T> inverse = collect(engine, X);
        EXPECT_LE(norm(minus_product(identity<T>(27), A, inverse)),
                  4 * unit_roundoff<T> * norm(A) * norm(inverse));
    });
}

/// Small integers make B exact, so the true error is known.
TYPED_TEST(Toolbox, RefinementMendsASpoiledXAndBoundsItsError) {
    using T = TypeParam;
    const auto integers = [](Dense<T> A) {
        auto* const parts = reinterpret_cast<Real<T>*>(A.entries.data());
        for (std::size_t i = 0; i < A.entries.size() * sizeof(T) / sizeof *parts; ++i) {
            parts[i] = std::round(parts[i] * 40);
        }
        return A;
    };
    on_each_grid([&](Engine& engine) {
        const Index nrhs = engine.team().size() == 1 ? 35 : 2;
        const Dense<T> A = integers(random_matrix<T>(13, 13, 7));
        const Dense<T> exact = integers(random_matrix<T>(13, nrhs, 8));
        Factored<T> factored(engine, A, true);
        for (const Op op : ops) {
            Dense<T> spoiled = exact;
            spoiled(3, nrhs - 1) += Real<T>(0.37);
            DeviceMatrix<T> X = on_last(engine, spoiled);
            const auto bounds = factored.solver.refine(
                on_last(engine, A), on_last(engine, product(applied(op, A), exact)), X, op);
            EXPECT_EQ(bounds.front().steps, 0);
            EXPECT_EQ(bounds.front().backward, 0);
            EXPECT_GT(bounds.back().steps, 0);
            EXPECT_LT(bounds.back().backward, 4 * unit_roundoff<T>);

            const Dense<T> error = difference(collect(engine, X), exact);
            const auto size = [&](const Dense<T>& M) {
                return std::abs(M(largest_at(M.column(nrhs - 1)), nrhs - 1));
            };
            EXPECT_LE(size(error) / size(exact), bounds.back().forward);
            EXPECT_LT(bounds.back().forward, 2e4 * unit_roundoff<T>);
        }
    });
}

TEST(Singular, FactorsHaveNoConditionDeterminantOrInverse) {
    on_each_grid([](Engine& engine) {
        Factored<double> ones(engine, {3, 3, 1});
        EXPECT_EQ(ones.solver.rcond(), 0);
        EXPECT_EQ(ones.solver.log_determinant().value().sign, 0.0);
        DeviceMatrix<double> X = on_last(engine, Dense<double>(3, 3));
        EXPECT_THROW(ones.solver.invert(X).require(), Error);
    });
}

}  // namespace
}  // namespace lusolve::testing
