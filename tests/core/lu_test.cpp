#include "factor/lu.hpp"

#include <limits>
#include <random>

#include "factor/schedule.hpp"
#include "factor/survey.hpp"
#include "support/lapack.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

struct Shape {
    Index m;
    Index n;
    Index block;
};

template <class T>
std::pair<Dense<T>, Pivots> factored(Engine& engine, const Dense<T>& A, Index block,
                                     int source = 0) {
    const GridShape grid = engine.grid().shape;
    DeviceMatrix<T> spread =
        distribute(engine, A, block, source % grid.rows, source / 2 % grid.cols);
    Pivots pivots = lu_factor(engine, spread);
    return {collect(engine, spread), std::move(pivots)};
}

template <class T>
void expect_like_lapack(Engine& engine, const Dense<T>& A, Index block, int source = 0) {
    SCOPED_TRACE(fmt::format("{}x{}, block {}, source {}", A.rows, A.cols, block, source));
    const auto [LU, pivots] = factored(engine, A, block, source);
    expect_lapacks_factors(A, LU, pivots);
}

/// Ranks that share a GPU take turns on it, which makes every transfer slow.
bool transfers_are_slow(Engine& engine) {
    return on_gpu() && engine.team().size() > 1;
}

template <class T>
class Lu : public ::testing::Test {};
TYPED_TEST_SUITE(Lu, Scalars);

TYPED_TEST(Lu, EdgeShapesMatchLapack) {
    on_each_grid([](Engine& engine) {
        int source = 0;
        for (const auto [m, n, block] : {Shape{0, 0, 4},
                                         {0, 5, 2},
                                         {5, 0, 2},
                                         {1, 1, 4},
                                         {5, 5, 8},
                                         {3, 3, 1},
                                         {9, 9, 8},
                                         {37, 37, 16},
                                         {45, 13, 8},
                                         {13, 45, 8},
                                         {1, 9, 2},
                                         {9, 1, 2}}) {
            expect_like_lapack(engine, random_matrix<TypeParam>(m, n, 1), block, source++);
        }
    });
}

TYPED_TEST(Lu, LargerMatricesMatchLapack) {
    on_each_grid([](Engine& engine) {
        expect_like_lapack(engine, random_matrix<TypeParam>(200, 200, 2), 40, 1);
        if (transfers_are_slow(engine)) return;
        expect_like_lapack(engine, random_matrix<TypeParam>(611, 611, 3), 200, 3);
        expect_like_lapack(engine, random_matrix<TypeParam>(150, 150, 4), Index{1} << 40);
    });
}

TYPED_TEST(Lu, RandomShapesMatchLapack) {
    on_each_grid([](Engine& engine) {
        std::mt19937_64 random(engine.team().size());
        const auto up_to = [&](int most) { return static_cast<int>(random() % most) + 1; };
        for (int trial = 0; trial < (transfers_are_slow(engine) ? 0 : 8); ++trial) {
            const Shape shape{up_to(70), up_to(70), up_to(20)};
            const auto A = random_matrix<TypeParam>(shape.m, shape.n, random());
            expect_like_lapack(engine, A, shape.block, up_to(6));
        }
    });
}

TYPED_TEST(Lu, ZeroPivotsAreLapacks) {
    on_each_grid([](Engine& engine) {
        Dense<TypeParam> nilpotent(2, 2);
        nilpotent(0, 1) = 1;
        const auto [N, n_pivots] = factored(engine, nilpotent, 1);
        EXPECT_EQ(n_pivots.info, 1);
        EXPECT_EQ(N.entries, nilpotent.entries);

        const auto [ones, ones_pivots] = factored(engine, Dense<TypeParam>(3, 3, 1), 2);
        EXPECT_EQ(ones_pivots.info, 2);
        EXPECT_EQ(ones_pivots.rows, (std::vector<Index>{0, 1, 2}));
        EXPECT_EQ(ones.entries, (std::vector<TypeParam>{1, 1, 1, 1, 0, 0, 1, 0, 0}));
    });
}

TYPED_TEST(Lu, TinyPivotsAreDividedBy) {
    using Part = Real<TypeParam>;
    const bool single = holds_single(type_of<TypeParam>);
    on_each_grid([&](Engine& engine) {
        for (const Part a : {Part(single ? 1e-37 : 1e-306), Part(single ? 1e-41 : 1e-310)}) {
            Dense<TypeParam> A(2, 2);
            A(0, 1) = A(1, 0) = a;
            const auto [LU, pivots] = factored(engine, A, 1);
            EXPECT_EQ(pivots.info, 0);
            EXPECT_EQ(pivots.rows, (std::vector<Index>{1, 1}));
            EXPECT_EQ(LU.entries, (std::vector<TypeParam>{a, 0, 0, a}));
        }
    });
}

TYPED_TEST(Lu, NansLeaveThePivotsInRange) {
    on_each_grid([](Engine& engine) {
        const Dense<TypeParam> A(8, 8, std::numeric_limits<Real<TypeParam>>::quiet_NaN());
        const Pivots pivots = factored(engine, A, 3).second;
        EXPECT_EQ(pivots.info, 0);
        EXPECT_EQ(pivots.rows, (std::vector<Index>{0, 1, 2, 3, 4, 5, 6, 7}));
    });
}

GridShape largest_square_grid() {
    return world_size() >= 4 ? GridShape{2, 2} : GridShape{1, 1};
}

TEST(LuSingular, AZeroColumnIsInfoOnEveryRank) {
    on_grid(largest_square_grid(), [](Engine& engine) {
        for (const Index column : {1, 2, 14, 137}) {
            auto A = random_matrix<double>(137, 137, 5);
            std::fill_n(&A(0, column - 1), A.rows, 0);
            const auto [LU, pivots] = factored(engine, A, 32);
            EXPECT_EQ(pivots.info, column);
            expect_lapacks_factors(A, LU, pivots);

            DeviceMatrix<double> again = distribute(engine, A, 32);
            const Pivots early = lu_factor(engine, again, {.stop_at_zero_pivot = true});
            EXPECT_EQ(early.info, column);
            const Schedule schedule(again.layout(), small_tuning());
            const auto step = std::ranges::find_if(
                schedule.groups, [&](const Group& g) { return g.columns().contains(column - 1); });
            EXPECT_EQ(std::ssize(early.rows), step->columns().end);
        }
    });
}

std::string precheck_message(Engine& engine, const Dense<double>& A, Status expected) {
    try {
        precheck(survey(engine, distribute(engine, A, 4, 0, engine.grid().shape.cols - 1)), "A");
    } catch (const Error& error) {
        EXPECT_EQ(error.status(), expected);
        return error.what();
    }
    return "";
}

TEST(Precheck, NamesTheFirstOffender) {
    on_each_grid([](Engine& engine) {
        auto A = random_matrix<double>(23, 23, 6);
        A(3, 3) = A(3, 4) = std::numeric_limits<double>::max();  // finite, though its sum is not
        EXPECT_EQ(precheck_message(engine, A, Status::ok), "");
        std::fill_n(&A(0, 13), A.rows, -0.0);
        EXPECT_TRUE(precheck_message(engine, A, Status::singular)
                        .starts_with("A is singular: column 14 is"));
        for (Index j = 0; j < A.cols; ++j) A(9, j) = A(22, j) = 0;
        EXPECT_TRUE(precheck_message(engine, A, Status::singular)
                        .starts_with("A is singular: row 10 is all zeros, like 1 more"));
        A(2, 20) = A(21, 6) = std::numeric_limits<double>::infinity();
        A(17, 6) = std::numeric_limits<double>::quiet_NaN();
        EXPECT_EQ(precheck_message(engine, A, Status::invalid_input),
                  "A has a NaN or an infinity in row 18, column 7");
    });
}

TEST(LuArguments, BadLayoutsAreRefused) {
    on_grid(largest_square_grid(), [](Engine& engine) {
        EXPECT_THROW(DeviceMatrix<double>(engine, engine.layout(4, 4, 0), "A"), Error);
        EXPECT_THROW(DeviceMatrix<double>(engine, engine.layout(-1, 4, 2), "A"), Error);
        EXPECT_THROW(DeviceMatrix<double>(engine, engine.layout(4, 4, 2, 2, 0), "A"), Error);
        EXPECT_THROW(
            DeviceMatrix<double>(engine, engine.layout(Index{1} << 62, Index{1} << 62, 2), "A"),
            Error);
        Layout oblong = engine.layout(8, 8, 2);
        oblong.cols.block = 4;
        EXPECT_THROW(LuPlan<double>(engine, oblong), Error);
    });
}

/// LUSOLVE_TEST_REPEATS sets the number of runs.
TEST(LuRepeats, GiveTheSameBits) {
    const char* setting = std::getenv("LUSOLVE_TEST_REPEATS");
    const int repeats = setting != nullptr ? std::stoi(setting) : 10;
    on_grid(largest_square_grid(), [&](Engine& engine) {
        const bool alone = engine.team().size() == 1;
        const DeviceMatrix<double> A = distribute(
            engine, random_matrix<double>(alone ? 600 : 60, alone ? 100 : 60, 7), alone ? 64 : 30);
        DeviceMatrix<double> LU(engine, A.layout(), "LU");
        LuPlan<double> plan(engine, A.layout());
        const auto run = [&] {
            copy(engine, A, LU);
            const Pivots pivots = plan.factor(LU);
            return std::pair(collect(engine, LU), pivots.rows);
        };
        const auto first = run();
        int different = 0;
        for (int repeat = 1; repeat < repeats; ++repeat) {
            const auto again = run();
            different +=
                same_bits(again.first, first.first) && again.second == first.second ? 0 : 1;
        }
        EXPECT_EQ(different, 0) << "of " << repeats;
    });
}

}  // namespace
}  // namespace lusolve::testing
