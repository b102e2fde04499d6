#include "solve/solve.hpp"

#include <limits>

#include "factor/lu.hpp"
#include "solve/multiply.hpp"
#include "solve/residual.hpp"
#include "support/lapack.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

struct Case {
    Index n;
    Index nrhs;
    Index block;
};

template <class T>
Dense<T> solution_of(Engine& engine, const Dense<T>& A, const Dense<T>& B, Index block,
                     int source = 0) {
    const auto [P, Q] = engine.grid().shape;
    DeviceMatrix<T> LU = distribute(engine, A, block, source % P, source % Q);
    DeviceMatrix<T> X = distribute(engine, B, block, source % P, (source + 1) % Q);
    factor_and_solve(engine, LU, X);
    return collect(engine, X);
}

template <class T>
Residual residual_of(Engine& engine, const Dense<T>& A, const Dense<T>& X, const Dense<T>& B,
                     Index block = 8) {
    return measure_residual(engine, distribute(engine, A, block), distribute(engine, X, block),
                            distribute(engine, B, block));
}

template <class T>
class Solve : public ::testing::Test {};
TYPED_TEST_SUITE(Solve, Scalars);

TYPED_TEST(Solve, FindsARandomXAsWellAsLapack) {
    on_each_grid([](Engine& engine) {
        std::vector<Case> cases{{0, 1, 4}, {1, 1, 4},  {5, 0, 4},
                                {5, 3, 8}, {21, 2, 8}, {21, 19, 8}};
        if (!on_gpu() || engine.team().size() == 1) {
            cases.insert(cases.end(), {{7, 9, 1}, {100, 1, 7}, {90, 130, 16}, {400, 5, 180}});
        }
        int source = 0;
        for (const auto [n, nrhs, block] : cases) {
            SCOPED_TRACE(fmt::format("n {}, nrhs {}, block {}", n, nrhs, block));
            const auto A = random_matrix<TypeParam>(n, n, 1);
            const auto X = random_matrix<TypeParam>(n, nrhs, 2);
            const auto B = product(A, X);
            const auto found = solution_of(engine, A, B, block, source++);
            const double slack = 4 * unit_roundoff<TypeParam> * norm(B);
            EXPECT_LE(norm(minus_product(B, A, found)),
                      3 * norm(minus_product(B, A, lapack_solve(A, B))) + slack);
            EXPECT_LE(norm(difference(found, X)), 1e5 * unit_roundoff<TypeParam> * norm(X));
        }
    });
}

TYPED_TEST(Solve, DividesBySubnormalPivots) {
    on_grid({1, 1}, [](Engine& engine) {
        const auto a = Real<TypeParam>(holds_single(type_of<TypeParam>) ? 0x1p-135 : 0x1p-1030);
        Dense<TypeParam> A(2, 2);
        A(0, 1) = A(1, 0) = a;
        Dense<TypeParam> B(2, 1, a);
        B(1, 0) = 2 * a;
        const auto X = solution_of(engine, A, B, 2);
        EXPECT_EQ(X.entries, (std::vector<TypeParam>{2, 1}));
        EXPECT_TRUE(residual_of(engine, A, X, B).acceptable());
        EXPECT_FALSE(residual_of(engine, A, Dense<TypeParam>(2, 1, 1), B).acceptable());
    });
}

TYPED_TEST(Solve, ASpoiledXFailsTheResidualCheck) {
    on_each_grid([](Engine& engine) {
        const auto A = random_matrix<TypeParam>(30, 30, 3);
        const auto B = product(A, random_matrix<TypeParam>(30, 11, 4));
        auto X = lapack_solve(A, B);
        EXPECT_LT(residual_of(engine, A, X, B).scaled(), 1);
        std::swap(X(3, 9), X(27, 9));
        EXPECT_FALSE(residual_of(engine, A, X, B).acceptable());
    });
}

TEST(Residuals, AreHplsFigure) {
    on_each_grid([](Engine& engine) {
        Dense<double> A(2, 2);
        A.entries = {1, 3, -2, 4};  // |A| = 7
        Dense<double> X(2, 2);
        X.entries = {1, 1, 2, -1};
        Dense<double> B(2, 2);
        B.entries = {-1, 7, 4, 5};  // the second column is 3 off
        const Residual residual = residual_of(engine, A, X, B, 1);
        EXPECT_DOUBLE_EQ(residual.backward_error, 3.0 / (7 * 2 + 5));
        EXPECT_DOUBLE_EQ(residual.scaled(), residual.backward_error / 2 * 0x1p53);
    });
}

TEST(Residuals, CannotBeFooledByOverflowOrNan) {
    on_grid({1, 1}, [](Engine& engine) {
        Dense<double> A(2, 2);
        A.entries = {1e308, 0, 1e308, 1e308};  // its norm overflows
        const Dense<double> B(2, 1, 1e308);
        Dense<double> X(2, 1);
        X.entries = {0, 1};
        EXPECT_TRUE(residual_of(engine, A, X, B).acceptable());
        X.entries = {0.5, 0.5};
        EXPECT_FALSE(residual_of(engine, A, X, B).acceptable());
        X.entries = {std::numeric_limits<double>::quiet_NaN(), 1};
        EXPECT_FALSE(residual_of(engine, A, X, B).acceptable());
    });
}

TEST(Residuals, RejectAnErrorThatHplWouldPass) {
    on_grid({1, 1}, [](Engine& engine) {
        const Index n = 3000;
        const auto A = generated<float>({Generator::Kind::dominant}, n, n);
        auto X = random_matrix<float>(n, 1, 5);
        const auto B = product(A, X);
        X(7, 0) += 0.002F;
        const Residual residual = residual_of(engine, A, X, B, 512);
        EXPECT_LT(residual.scaled(), 16);
        EXPECT_FALSE(residual.acceptable());
    });
}

TEST(Multiply, SumsColumns) {
    on_each_grid([](Engine& engine) {
        const auto A = random_matrix<double>(19, 19, 6);
        const DeviceMatrix<double> spread = distribute(engine, A, 4);
        DeviceMatrix<double> b(engine, spread.layout().with_columns(1), "b");
        sum_columns(engine, spread, b);
        EXPECT_LT(norm(difference(collect(engine, b), product(A, Dense<double>(19, 1, 1)))), 1e-14);
    });
}

TEST(SolveArguments, SingularFactorsAndWrongShapesAreRefused) {
    on_grid(test_grids().back(), [](Engine& engine) {
        const auto status_of = [&](const Dense<double>& A, const Dense<double>& B) {
            try {
                solution_of(engine, A, B, 2);
            } catch (const Error& error) {
                return error.status();
            }
            return Status::ok;
        };
        EXPECT_EQ(status_of({3, 3, 1}, {3, 1}), Status::singular);
        EXPECT_EQ(status_of(random_matrix<double>(3, 2, 1), {3, 1}), Status::invalid_input);
        EXPECT_EQ(status_of(random_matrix<double>(3, 3, 1), {4, 1}), Status::invalid_input);
    });
}

}  // namespace
}  // namespace lusolve::testing
