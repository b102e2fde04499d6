// Groups of steps, and updates on the tensor cores, forced on at small sizes.
#include <random>
#include <set>

#include "solve/inverse.hpp"
#include "support/lapack.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

template <class T>
struct Emulated {
    Dense<T> LU;
    Pivots pivots;
    double share;
};

template <class T>
Emulated<T> emulated_lu(Engine& engine, const Dense<T>& A, Index block, int source = 0,
                        Pivoting pivoting = Pivoting::partial) {
    const GridShape grid = engine.grid().shape;
    DeviceMatrix<T> LU = distribute(engine, A, block, source % grid.rows, source / 2 % grid.cols);
    LuPlan<T> plan(engine, LU.layout(), {forced<T>(engine, LU.layout()), pivoting});
    Pivots pivots = plan.factor(LU);
    return {collect(engine, LU), std::move(pivots), plan.emulated_share()};
}

template <class T>
class EmulatedLu : public ::testing::Test {};
TYPED_TEST_SUITE(EmulatedLu, Scalars);

TYPED_TEST(EmulatedLu, MatchesLapackWithTheSameBitsEachTime) {
    on_each_grid([](Engine& engine) {
        const auto A = random_matrix<TypeParam>(170, 170, 2);
        const auto [LU, pivots, share] = emulated_lu(engine, A, 20, 1);
        expect_lapacks_factors(A, LU, pivots);
        EXPECT_GT(share, 0.6);
        EXPECT_LT(share, 1);
        EXPECT_TRUE(same_bits(emulated_lu(engine, A, 20, 1).LU, LU));
    });
}

TYPED_TEST(EmulatedLu, RandomShapesMatchLapack) {
    on_each_grid([](Engine& engine) {
        std::mt19937_64 random(engine.team().size());
        const auto up_to = [&](int most) { return static_cast<int>(random() % most) + 1; };
        for (int trial = 0; trial < (on_gpu() ? 2 : 8); ++trial) {
            const auto A = random_matrix<TypeParam>(up_to(70), up_to(70), random());
            const Index block = up_to(20);
            SCOPED_TRACE(fmt::format("{}x{}, block {}", A.rows, A.cols, block));
            const auto [LU, pivots, share] = emulated_lu(engine, A, block, up_to(6));
            expect_lapacks_factors(A, LU, pivots);
        }
    });
}

TEST(EmulatedLuRules, TheOtherPivotingRulesWorkInGroups) {
    on_each_grid([](Engine& engine) {
        for (const Pivoting rule : {Pivoting::tournament, Pivoting::none}) {
            const auto kind =
                rule == Pivoting::none ? Generator::Kind::dominant : Generator::Kind::random;
            const Dense<double> A = generated<double>({kind}, 110, 110);
            const auto [LU, pivots, share] = emulated_lu(engine, A, 16, 0, rule);
            EXPECT_LT(factor_error(A, LU, pivots), 30);
            EXPECT_GT(share, 0.4);
        }
    });
}

TYPED_TEST(EmulatedLu, ReportsExactlySingularInput) {
    using T = TypeParam;
    on_grid(test_grids().back(), [](Engine& engine) {
        const auto info_of = [&](const Dense<T>& A) {
            return emulated_lu(engine, A, 16).pivots.info;
        };
        EXPECT_EQ(info_of(generated<T>({Generator::Kind::zero_column}, 90, 90)), 46);
        EXPECT_EQ(info_of(generated<T>({Generator::Kind::zero_row}, 90, 90)), 90);

        // Its elimination is exact, whichever way the products are formed.
        Dense<T> L = identity<T>(90);
        Dense<T> U(90, 90);
        std::mt19937 random(1);
        for (Index j = 0; j < 90; ++j) {
            for (Index i = 0; i < 90; ++i) (i > j ? L : U)(i, j) = random() % 2 == 0 ? 0.5F : -0.5F;
        }
        U(70, 70) = 0;
        const auto [LU, pivots, share] = emulated_lu(engine, product(L, U), 16);
        EXPECT_EQ(pivots.info, 71);
        EXPECT_GT(share, 0.4);
    });
}

/// They are in U12 or L21 of every update, so no product may be emulated.
TYPED_TEST(EmulatedLu, LeavesNansAndExtremeExponentsToNativeProducts) {
    using T = TypeParam;
    using Limits = std::numeric_limits<Real<T>>;
    on_grid({1, 1}, [](Engine& engine) {
        const auto times = [](Real<T> factor) {
            Dense<T> A = random_matrix<T>(60, 60, 1);
            for (T& entry : A.entries) entry *= factor;
            return A;
        };
        for (const Real<T> factor : {Limits::min() * 0x1p20F, Limits::max() * 0x1p-20F}) {
            const auto [LU, pivots, share] = emulated_lu(engine, times(factor), 16);
            Dense<T> expected = times(factor);
            EXPECT_EQ(pivots.rows, lapack_factor(expected).rows);
            EXPECT_LT(distance(LU, expected), 1e4 * unit_roundoff<T>);
            EXPECT_EQ(share > 0, (std::is_same_v<T, std::complex<float>>));  // it works in double
        }
        for (const Real<T> bad : {Limits::quiet_NaN(), Limits::infinity()}) {
            Dense<T> A = times(1);
            A(0, 0) = 2;
            for (Index j = 12; j < A.cols; ++j) A(0, j) = bad;
            const auto [LU, pivots, share] = emulated_lu(engine, A, 16);
            EXPECT_FALSE(is_finite(LU(59, 59)));
            EXPECT_EQ(share, 0);
        }
    });
}

/// The band's last rows and columns meet in zeros that an emulated product would not vouch for.
TYPED_TEST(EmulatedLu, MixesVerdictsWithinAnUpdate) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        const Index n = on_gpu() ? 600 : 150;
        if (on_gpu() && engine.team().size() > 1) return;
        Dense<T> A = generated<T>({Generator::Kind::dominant}, n, n);
        const double dense_share = emulated_lu(engine, A, 32).share;
        for (Index k = 0; k < n; ++k) A(n - 2, k) = A(k, n - 1) = 0;
        A(n - 2, n - 2) = A(n - 1, n - 1) = A(n - 2, 0) = A(1, n - 1) = 1;
        const auto [LU, pivots, share] = emulated_lu(engine, A, 32);
        expect_lapacks_factors(A, LU, pivots);
        EXPECT_LT(share, dense_share);
        EXPECT_GT(share, 0.8 * dense_share);
    });
}

TYPED_TEST(EmulatedLu, SolvesAndInverts) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        const Dense<T> A = random_matrix<T>(90, 90, 1);
        const Dense<T> B = random_matrix<T>(90, 37, 2);
        DeviceMatrix<T> LU = distribute(engine, A, 24);
        const Factors<T> factors{LU, lu_factor(engine, LU)};
        const auto solved = [&](UpdateMethod method) {
            DeviceMatrix<T> X = distribute(engine, B, 24);
            lu_solve(engine, factors, X, Op::none, method);
            return collect(engine, X);
        };
        const auto residual = [&](const Dense<T>& X, const Dense<T>& right) {
            return norm(minus_product(right, A, X)) / norm(X);
        };
        const UpdateMethod method{.depth = 24, .is_forced = true};
        const Dense<T> native = solved({});
        const Dense<T> X = solved(method);
        EXPECT_FALSE(same_bits(X, native));
        EXPECT_LT(residual(X, B), 1.5 * residual(native, B));

        DeviceMatrix<T> inverse(engine, LU.layout(), "the inverse");
        invert(engine, factors, inverse, method);
        EXPECT_LT(residual(collect(engine, inverse), identity<T>(90)), 2 * residual(native, B));
    });
}

TEST(EmulatedLuMemory, TakesNoMoreThanTheRoomThatItIsGiven) {
    on_each_grid([](Engine& engine) {
        const Layout layout = engine.layout(700, 700, 40);
        std::set<Index> depths;
        for (Index room = 100'000; room < 20'000'000; room += room / 200) {
            const UpdateMethod method = forced<double>(engine, layout, double(room));
            if (!depths.insert(method.depth).second || method.depth == 0) continue;
            const LuPlan<double> plan(engine, layout, {method});
            EXPECT_LE(engine.memory().in_use(), room) << method.depth;
        }
        EXPECT_TRUE(depths.contains(0));
        EXPECT_GE(depths.size(), 3);
    });
}

}  // namespace
}  // namespace lusolve::testing
