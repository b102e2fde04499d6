#include "driver/streaming.hpp"

#include <random>

#include "device/gpu_tuning.hpp"
#include "driver/solver.hpp"
#include "support/lapack.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

/// Ranks that share a GPU take turns on it, which makes every transfer slow.
bool shares_a_gpu(Engine& engine) {
    return on_gpu() && engine.team().size() > 1;
}

/// Collective. Leaves each rank that many bytes.
MemoryBudget budget_with(Engine& engine, double bytes) {
    return {engine, engine.team().size(), double(engine.memory().in_use()) + bytes};
}

template <class T>
class Streamed : public ::testing::Test {};
TYPED_TEST_SUITE(Streamed, Scalars);

TYPED_TEST(Streamed, RandomShapesMatchLapack) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        const GridShape grid = engine.grid().shape;
        std::mt19937_64 random(engine.team().size() + sizeof(T));
        const auto up_to = [&](int most) { return static_cast<int>(random() % most) + 1; };
        for (int trial = 0; trial < (shares_a_gpu(engine) ? 2 : 10); ++trial) {
            const Index m = up_to(shares_a_gpu(engine) ? 30 : 70);
            const auto A = random_matrix<T>(m, trial % 2 == 0 ? m : up_to(70), random());
            const Index block = up_to(12);
            const DeviceMatrix<T> given =
                distribute(engine, A, block, trial % grid.rows, trial / 2 % grid.cols);
            DeviceMatrix<T> LU = streamed_copy(engine, given, up_to(20));
            const LuMethod method = in_slabs(engine, LU, up_to(3), trial % 3 == 0);
            SCOPED_TRACE(fmt::format("{}x{}, block {}, slab {}, buffer {}", m, A.cols, block,
                                     method.streaming.slab, method.streaming.buffer));

            const Index before = engine.memory().in_use();
            LuPlan<T> plan(engine, LU.layout(), method);
            EXPECT_LE(engine.memory().in_use() - before,
                      workspace_bytes<T>(LU.layout(), engine.device().tuning(), method));
            const Pivots pivots = plan.factor(LU);
            expect_lapacks_factors(A, collect(engine, LU), pivots);
        }
    });
}

TYPED_TEST(Streamed, TheSolverAgreesWithOneInMemory) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        if (shares_a_gpu(engine) && type_of<T> != ScalarType::z) return;
        const Index n = shares_a_gpu(engine) ? 24 : 61;
        const double close = 1e4 * unit_roundoff<T>;
        Dense<T> unbalanced = random_matrix<T>(n, n, 3);
        for (Index j = 0; j < n; ++j) unbalanced(5, j) *= 1024;
        const DeviceMatrix<T> A = distribute(engine, unbalanced, 4);
        const DeviceMatrix<T> on_host = streamed_copy(engine, A, 6);
        const FactorOptions options{.allow_ill_conditioned = true};
        Solver<T> usual(engine, A, Custody::keep, options, {}, MemoryBudget::unlimited(engine, 1));
        const LuMethod two_units = in_slabs(engine, on_host, 2);
        Solver<T> solver(
            engine, on_host, Custody::overwrite, options, {},
            budget_with(engine,
                        1.2 * workspace_bytes<T>(A.layout(), engine.device().tuning(), two_units) +
                            0.2 * double(engine.memory().in_use())));
        usual.factor();
        solver.factor();
        EXPECT_TRUE(solver.is_streamed() && solver.is_scaled());
        EXPECT_EQ(solver.pivots().rows, usual.pivots().rows);
        EXPECT_NEAR(solver.rcond() / usual.rcond(), 1, close);
        EXPECT_NEAR(solver.figures().growth.value() / usual.figures().growth.value(), 1, close);
        EXPECT_NEAR(solver.log_determinant().value().log_abs,
                    usual.log_determinant().value().log_abs, close);

        const auto expect_same = [&](const Dense<T>& given, const auto& work) {
            DeviceMatrix<T> X = distribute(engine, given, 4);
            DeviceMatrix<T> expected = distribute(engine, given, 4);
            work(solver, X).require();
            work(usual, expected).require();
            EXPECT_LT(distance(collect(engine, X), collect(engine, expected)), close);
        };
        for (const auto& [op, nrhs] :
             {std::pair{Op::none, 1}, {Op::none, 9}, {Op::adjoint, 2}, {Op::transpose, 9}}) {
            expect_same(random_matrix<T>(n, nrhs, 4),
                        [op = op](Solver<T>& one, DeviceMatrix<T>& X) { return one.solve(X, op); });
        }
        expect_same(unbalanced, [](Solver<T>& one, DeviceMatrix<T>& X) { return one.invert(X); });

        solver.unscale("");
        usual.unscale("");
        EXPECT_LT(distance(collect(engine, solver.factors()), collect(engine, usual.factors())),
                  close);
    });
}

TEST(Streaming, OtherRulesOfPivotingGiveTheFactorsThatTheyGiveInMemory) {
    on_each_grid([](Engine& engine) {
        Dense<double> A = random_matrix<double>(40, 40, 5);
        for (const Pivoting rule : {Pivoting::tournament, Pivoting::none}) {
            for (Index i = 0; rule == Pivoting::none && i < A.rows; ++i) A(i, i) += 10;
            DeviceMatrix<double> expected = distribute(engine, A, 4);
            DeviceMatrix<double> LU = streamed_copy(engine, expected, 4);
            LuMethod method = in_slabs(engine, LU, 1);
            method.pivoting = rule;
            EXPECT_EQ(
                LuPlan<double>(engine, LU.layout(), method).factor(LU).rows,
                LuPlan<double>(engine, LU.layout(), {.pivoting = rule}).factor(expected).rows);
            EXPECT_LT(distance(collect(engine, LU), collect(engine, expected)), 1e-13);
        }
    });
}

TEST(Streaming, APlanServesAgainAfterAZeroPivotHasStoppedIt) {
    on_each_grid([](Engine& engine) {
        Dense<double> A = random_matrix<double>(40, 40, 6);
        std::ranges::fill(A.column(29), 0);
        const DeviceMatrix<double> given = distribute(engine, A, 4);
        DeviceMatrix<double> LU = streamed_copy(engine, given, 4);
        LuPlan<double> plan(engine, LU.layout(), in_slabs(engine, LU, 1));
        EXPECT_EQ(plan.factor(LU, {.stop_at_zero_pivot = true}).info, 30);
        const double last_pivot = collect(engine, LU)(28, 28);  // whose growth may be the cause

        copy(engine, given, LU);
        std::vector<double> fractions;
        const Pivots pivots =
            plan.factor(LU, {.progress = [&](double done) { fractions.push_back(done); }});
        expect_lapacks_factors(A, collect(engine, LU), pivots);
        EXPECT_EQ(last_pivot, collect(engine, LU)(28, 28));
        EXPECT_TRUE(std::ranges::is_sorted(fractions) && fractions.front() > 0);
        EXPECT_EQ(fractions.back(), 1);
    });
}

TEST(Streaming, PivotsThatGrowAreCuredFromACopyOrByReadingAgain) {
    on_each_grid([](Engine& engine) {
        if (shares_a_gpu(engine)) return;
        const DeviceMatrix<double> A = distribute(engine, wilkinson<double>(70), 4);
        const auto read = [&](Range columns, View<double> slab) {
            engine.queue(Lane::lead).copy(A.local().column_range(columns), slab);
        };
        for (const Custody custody : {Custody::spare, Custody::overwrite}) {
            const DeviceMatrix<double> on_host = streamed_copy(engine, A, 4);
            Solver<double> solver(engine, on_host, custody, {}, {}, budget_with(engine, 25e3),
                                  read);
            solver.factor();
            EXPECT_TRUE(solver.is_streamed() && solver.is_shuffled());
            EXPECT_EQ(solver.keeps_a(), custody == Custody::spare);
            DeviceMatrix<double> X = distribute(engine, random_matrix<double>(70, 2, 7), 4);
            EXPECT_LT(solver.solve(X, Op::none).error, 1e-12);
        }
    });
}

/// Iterations recycle their buffers, but only those that the queues are done with.
TEST(Streaming, AnAThatIsReadAgainTakesOneSlab) {
    on_grid({1, 1}, [](Engine& engine) {
        const Original<double> A(
            Layout::whole(100, 100), [](Range, View<double>) {}, 50);
        engine.call(Signature("two passes"), [&] {
            const Memory::Recycling recycling(engine.memory());
            const Index before = engine.memory().in_use();
            const auto sink = engine.memory().allocate<double>(100 * 50, "a sink");
            for (int pass = 0; pass < 2; ++pass) {
                A.for_each_slab(engine, [&](View<const double> slab, Range) {
                    engine.queue(Lane::lead).copy(slab, dense_view(sink.get(), 100, 50));
                });
            }
            EXPECT_EQ(engine.memory().in_use() - before, 2 * 100 * 50 * 8);
        });
    });
}

TEST(Streaming, TheSurveyNamesTheFirstEntryThatIsNotFinite) {
    on_each_grid([](Engine& engine) {
        Dense<double> A = random_matrix<double>(30, 30, 8);
        A(21, 17) = A(3, 25) = NAN;
        const Survey found = survey(engine, streamed_copy(engine, distribute(engine, A, 4), 3));
        EXPECT_EQ(found.not_finite.value().row, 21);
        EXPECT_EQ(found.not_finite.value().col, 17);
    });
}

/// Four slabs of four steps. All of A comes and goes once. The first 4, 8 and 12 block columns of L
/// come for the later slabs, and the last of those go back. Then the rows of the last slab come and
/// go again, as far as they have swaps to come.
TEST(Streaming, MovesNoMoreThanItMust) {
    on_grid({1, 1}, [](Engine& engine) {
        DeviceMatrix<double> A =
            streamed_copy(engine, distribute(engine, random_matrix<double>(64, 64, 9), 4), 4);
        const Volume before = engine.volume();
        LuPlan<double>(engine, A.layout(), in_slabs(engine, A, 4)).factor(A);
        const auto blocks_of_l = [](Index columns) { return columns * (33 - columns) / 2; };
        const Index both_ways = 16 * 16 + blocks_of_l(12) + 4 * 12 + 3 + 2 + 1;
        const Volume moved = engine.volume() - before;
        EXPECT_EQ(moved.bytes_stored, 128 * both_ways);
        EXPECT_EQ(moved.bytes_loaded, 128 * (both_ways + blocks_of_l(4) + blocks_of_l(8)));
    });
}

/// A GPU refuses to lock pages of which some are locked already.
TEST(Streaming, PagesThatCannotBeLockedGiveTheSameBits) {
    on_grid({1, 1}, [](Engine& engine) {
        Dense<double> A = random_matrix<double>(900, 900, 10);
        DeviceMatrix<double> expected = streamed_copy(engine, distribute(engine, A, 64), 64);
        const Layout& layout = expected.layout();
        engine.call(Signature("factoring both"), [&] {
            const auto some = engine.memory().lock(A.view().column_range({9, 20}).bytes());
            DeviceMatrix<double> LU(layout,
                                    std::make_shared<HostArray<double>>(engine, layout, A.view()),
                                    expected.buffer());
            EXPECT_EQ(LU.home().is_locked(), !on_gpu());
            LuPlan<double> plan(engine, layout, in_slabs(engine, LU, 20));
            plan.factor(LU);
            plan.factor(expected);
        });
        EXPECT_TRUE(same_bits(A, collect(engine, expected)));
    });
}

TEST(Streaming, PagesStayLockedForTheLastThatNeedsThem) {
    on_grid({1, 1}, [](Engine& engine) {
        std::vector<std::byte> pages(4 * MiB);
        const std::span all(pages);
        Buffer<std::byte> first = engine.memory().lock(all.first(2 * MiB));
        Buffer<std::byte> second = engine.memory().lock(all.first(2 * MiB));
        EXPECT_TRUE(first && second);
        first.reset();
        EXPECT_EQ(engine.memory().lock(all) == nullptr, on_gpu());
        second.reset();
        EXPECT_TRUE(engine.memory().lock(all));
    });
}

TEST(Streaming, PlansFitTheirRoom) {
    using T = std::complex<double>;
    const Tuning tuning = gpu_tuning();
    for (const GridShape grid : {GridShape{1, 1}, {1, 8}, {4, 4}}) {
        for (const double room : {3.0 * GiB, 16.0 * GiB, 70.0 * GiB}) {
            const auto n = Index(std::sqrt(3 * room * grid.rows * grid.cols / sizeof(T)));
            const Layout A{{n, 512, grid.rows}, {n, 512, grid.cols}};
            const auto plan = StreamingPlan::of<T>(A, Purpose::factors, 1, tuning, room);
            EXPECT_LE(plan.least_bytes, room);

            const Index buffer = plan.buffer_columns;
            const double left = room - 2.0 * double(packed_size(A.rows.local_size(), buffer * 16));
            const LuMethod method = fit_to_streaming<T>(
                {.update = {Encoded::most_depth}, .streaming = {.buffer = buffer}}, A, tuning,
                left);
            EXPECT_LE(workspace_bytes<T>(A, tuning, method), left);
            EXPECT_GE(method.streaming.slab, n / 25) << grid.text() << ", " << room;
            EXPECT_TRUE(method.update.depth > 0 || room < 4 * GiB) << grid.text() << ", " << room;
        }
    }
}

}  // namespace
}  // namespace lusolve::testing
