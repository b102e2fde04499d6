// Tournament pivoting, no pivoting, and the pivot growth.
#include <limits>
#include <random>

#include "factor/lu.hpp"
#include "factor/survey.hpp"
#include "solve/solve.hpp"
#include "support/lapack.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

using Z = std::complex<double>;

template <class T>
std::pair<Dense<T>, Pivots> factored_by(Engine& engine, Pivoting rule, const Dense<T>& A,
                                        Index block, int source = 0) {
    const GridShape grid = engine.grid().shape;
    DeviceMatrix<T> spread =
        distribute(engine, A, block, source % grid.rows, source / 2 % grid.cols);
    Pivots pivots = LuPlan<T>(engine, spread.layout(), {.pivoting = rule}).factor(spread);
    return {collect(engine, spread), std::move(pivots)};
}

template <class T>
void expect_stable_tournament(Engine& engine, const Dense<T>& A, Index block, int source) {
    SCOPED_TRACE(fmt::format("{}x{}, block {}, source {}", A.rows, A.cols, block, source));
    const auto [LU, pivots] = factored_by(engine, Pivoting::tournament, A, block, source);
    Dense<T> reference = A;
    const Pivots partial = lapack_factor(reference);
    EXPECT_EQ(pivots.info, 0);
    EXPECT_LE(factor_error(A, LU, pivots), 4 * factor_error(A, reference, partial) + 2);
}

TEST(Tournament, IsAboutAsStableAsPartialPivoting) {
    on_each_grid([](Engine& engine) {
        std::mt19937_64 random(engine.team().size());
        const auto up_to = [&](int most) { return static_cast<int>(random() % most) + 1; };
        expect_stable_tournament(engine, random_matrix<Z>(131, 131, 1), 40, 1);
        expect_stable_tournament(engine, random_matrix<float>(90, 33, 2), 16, 3);
        for (int trial = 0; trial < (on_gpu() ? 0 : 20); ++trial) {
            const auto A = random_matrix<double>(up_to(70), up_to(70), random());
            expect_stable_tournament(engine, A, up_to(20), up_to(6));
        }
    });
}

/// Most ranks hold only zeros in a panel, and none holds enough rows to span it.
TEST(Tournament, FindsTheOnlyRowsThatWillDo) {
    on_each_grid([](Engine& engine) {
        std::vector<Index> order(60);
        std::iota(order.begin(), order.end(), Index{0});
        std::ranges::shuffle(order, std::mt19937_64(3));
        Dense<double> A(60, 60);
        for (Index j = 0; j < 60; ++j) A(order[j], j) = 1;
        const auto [LU, pivots] = factored_by(engine, Pivoting::tournament, A, 8);
        EXPECT_EQ(pivots.info, 0);
        EXPECT_EQ(LU.entries, identity<double>(60).entries);
    });
}

TEST(Tournament, MovesLessThanGatheringThePanel) {
    if (world_size() < 2) GTEST_SKIP() << "one rank moves nothing";
    on_grid({2, 1}, [](Engine& engine) {
        const auto moved_by = [&](Pivoting rule) {
            const Volume before = engine.volume();
            factored_by(engine, rule, random_matrix<double>(800, 8, 4), 8);
            const Volume moved = engine.volume() - before;
            return moved.bytes_sent + moved.bytes_received;
        };
        EXPECT_GE(moved_by(Pivoting::partial), 800 * 8 * size_of<double>);
        EXPECT_LE(moved_by(Pivoting::tournament), 5 * 8 * 8 * size_of<double>);
    });
}

TEST(Pivoting, EveryRuleFindsAZeroColumnAndSurvivesNans) {
    on_each_grid([](Engine& engine) {
        for (const Pivoting rule : {Pivoting::tournament, Pivoting::none}) {
            auto A = generated<double>({Generator::Kind::dominant, 5}, 37, 37);
            std::ranges::fill(A.column(13), 0);
            EXPECT_EQ(factored_by(engine, rule, A, 10).second.info, 14);
            std::ranges::fill(A.entries, std::numeric_limits<double>::quiet_NaN());
            EXPECT_EQ(factored_by(engine, rule, A, 10).second.rows.size(), 37);
        }
    });
}

TEST(NoPivoting, GivesLapacksFactorsOfADominantMatrix) {
    on_each_grid([](Engine& engine) {
        for (const auto [m, n, block] :
             {std::array{1, 1, 4}, {45, 13, 8}, {13, 45, 8}, {131, 131, 40}}) {
            const auto A = generated<Z>({Generator::Kind::dominant, 6}, m, n);
            const auto [LU, pivots] = factored_by(engine, Pivoting::none, A, block, m);
            expect_lapacks_factors(A, LU, pivots);
        }
    });
}

TEST(NoPivoting, DoesNotCallARegularMatrixSingular) {
    on_each_grid([](Engine& engine) {
        Dense<double> A(2, 2);
        A(0, 1) = A(1, 0) = 1;
        try {
            require_nonsingular(factored_by(engine, Pivoting::none, A, 1).second);
            ADD_FAILURE() << "the zero pivot went unnoticed";
        } catch (const Error& error) {
            EXPECT_TRUE(std::string_view(error.what()).ends_with("use partial pivoting"));
        }
    });
}

/// Wilkinson's matrix doubles its last column in each step. Its L is as large as the rest of U.
TEST(PivotGrowth, IsTheLargestEntryOfUAlone) {
    on_each_grid([](Engine& engine) {
        Dense<double> A = wilkinson<double>(20);
        for (const double scale : {1.0, 0x1p-40}) {
            for (double& entry : A.entries) entry *= scale;
            DeviceMatrix<double> LU = distribute(engine, A, 3);
            const double largest = largest_entry(survey(engine, LU).rows);
            lu_factor(engine, LU);
            EXPECT_EQ(largest_of_u(engine, LU) / largest, 0x1p19);
        }
    });
}

}  // namespace
}  // namespace lusolve::testing
