// What a sweep needs: to factor again, to collect the results of groups, and to count the cost.
#include "api/contexts.hpp"
#include "support/lapack.hpp"

namespace lusolve::testing {
namespace {

/// Collective.
Dense<double> solved_with(Context& context, const Lu<double>& lu, const Dense<double>& b) {
    Matrix<double> X = owned(context, b);
    lu.solve(X);
    return gathered(context, X);
}

/// Every second one needs scaling.
Dense<double> matrix_of_step(int step) {
    const auto kind = step % 2 == 1 ? Generator::Kind::graded : Generator::Kind::random;
    return generated<double>({kind, std::uint64_t(step)}, 60, 60);
}

TEST(Refactor, GivesTheBitsOfNewFactors) {
    on_each_context([](Context& context) {
        const Dense<double> b = random_matrix<double>(60, 2, 9);
        for (const Precision precision : {Precision::native, Precision::mixed}) {
            const FactorOptions options{.block = 16, .precision = precision};
            Lu<double> lu(owned(context, matrix_of_step(0)), options);
            for (int step = 1; step <= 3; ++step) {
                const Wrapped<double> A(context, matrix_of_step(step), {5});
                lu.refactor(A.matrix);
                const Lu<double> fresh(A.matrix, options);
                EXPECT_TRUE(A.holds(matrix_of_step(step)));
                EXPECT_EQ(lu.pivots(), fresh.pivots());
                EXPECT_EQ(lu.rcond(), fresh.rcond());
                EXPECT_TRUE(same_bits(solved_with(context, lu, b), solved_with(context, fresh, b)));
            }
        }
    });
}

TEST(Refactor, PutsTheFactorsWhereTheOldOnesWere) {
    on_each_context([](Context& context) {
        Matrix<double> own = owned(context, matrix_of_step(0));
        Wrapped<double> wrapped(context, matrix_of_step(0), {5});
        for (Matrix<double>* A : {&own, &wrapped.matrix}) {
            auto lu = Lu<double>::in_place(*A);
            for (int step = 1; step <= 3; ++step) {
                const Dense<double> a = matrix_of_step(step);
                const Matrix<double> other = owned(context, a);
                if (step < 3) A->copy_from(other);
                lu.refactor(step < 3 ? *A : other);
                EXPECT_LT(factor_error(a, gathered(context, *A), {lu.pivots()}), 1);
                EXPECT_LT(distance(solved_with(context, lu, a), identity<double>(60)), 1e-5);
            }
        }
    });
}

TEST(Refactor, TakesNoThirdMatrix) {
    on_fan_in([](Context& context) {
        const Matrix<double> A = owned(context, random_matrix<double>(600, 600, 1));
        context.reset_figures();
        Lu<double> lu(A);
        const Index first = context.figures().peak_memory;
        for (int step = 0; step < 3; ++step) lu.refactor(A);
        EXPECT_EQ(context.figures().peak_memory, first);
        EXPECT_EQ(first >= size_of<double> * 2 * 600 * 600, context.computes());
    });
}

TEST(Refactor, GoesOnAfterAFailure) {
    on_each_context([](Context& context) {
        const Dense<double> a = matrix_of_step(0);
        const Matrix<double> A = owned(context, a);
        Lu<double> lu(A);
        const Dense<double> expected = solved_with(context, lu, a);
        EXPECT_TRUE(throws(invalid, "must be 60x60", [&] { lu.refactor({context, 60, 59}); }));
        EXPECT_TRUE(same_bits(solved_with(context, lu, a), expected));
        EXPECT_TRUE(throws(Status::singular, "all zeros", [&] { lu.refactor({context, 60, 60}); }));
        EXPECT_TRUE(throws(invalid, "has failed", [&] { solved_with(context, lu, a); }));
        lu.refactor(A);
        EXPECT_TRUE(same_bits(solved_with(context, lu, a), expected));
        EXPECT_TRUE(
            throws(invalid, "adopted", [&] { Lu<double>::adopt(A, lu.pivots()).refactor(A); }));
    });
}

/// Ranks 0 and 2 are group 0, and 3 and 1 are group 1, in those orders.
Context group_context(int computing) {
    MPI_Comm comm = MPI_COMM_NULL;
    const int rank = world_rank();
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank % 2 == 0 ? rank : -rank, &comm);
    ContextOptions options = test_options();
    options.grid = rank % 2 == 0 ? GridShape{2, 1} : GridShape{1, 2};
    options.max_computing_ranks = computing;
    Context context(comm, options);
    MPI_Comm_free(&comm);
    return context;
}

TEST(CopyBetween, MovesWindowsAmongGroupsAndTheWorld) {
    Context group = group_context(1 + world_rank() % 2);
    Context world(MPI_COMM_WORLD, {.backend = BackendKind::cpu, .timeout = 60});
    const bool is_first = world_rank() % 2 == 0;
    for (const auto& [m, n] : {std::pair<Index, Index>{37, 23}, {0, 3}, {3000, 1500}}) {
        const Dense<double> old = random_matrix<double>(m + 9, n + 5, world_rank() % 2);
        const Dense<double> moved =
            block_of(random_matrix<double>(m + 9, n + 5, 0), {7, m + 7}, {2, n + 2});
        Matrix<double> mine = owned(group, old, {6, 4});
        Matrix<double> window = mine.submatrix(7, 2, m, n);
        copy_between(world, is_first ? &window : nullptr, is_first ? nullptr : &window);
        EXPECT_TRUE(same_bits(gathered(group, mine), with_block(old, 7, 2, moved)));

        Wrapped<double> all(world, Dense<double>(m, n), {5});
        copy_between(world, is_first ? nullptr : &window, &all.matrix);
        EXPECT_TRUE(all.holds(moved));
    }
}

TEST(CopyBetween, SaysWhatTheRanksGaveWrongly) {
    Context group = group_context(0);
    Context world(MPI_COMM_WORLD, {.backend = BackendKind::cpu, .timeout = 60});
    const Matrix<double> mine(group, 4, 4);
    Matrix<double> all(world, 4, 5);
    const auto copy_from = [&](bool gives) {
        return [&, gives] { copy_between(world, gives ? &mine : nullptr, &all); };
    };
    EXPECT_TRUE(throws(invalid, "no rank gave the original", copy_from(false)));
    EXPECT_TRUE(throws(invalid, "different matrices", copy_from(world_rank() < 2)));
    EXPECT_TRUE(throws(invalid, "has 2 ranks, but only 1", copy_from(world_rank() == 3)));
    EXPECT_TRUE(
        throws(invalid, "is 4x4 in type d, but the copy is 4x5", copy_from(world_rank() % 2 == 0)));
}

TEST(Groups, MessagesGiveTheRankInTheWorldToo) {
    Context group = group_context(0);
    Matrix<double> A(group, 4, 4, {1});
    const auto entry = [&](Index, Index) {
        return group.rank() == 1 ? throw Error(invalid, "mesh") : 0.0;
    };
    EXPECT_TRUE(throws(invalid,
                       world_rank() % 2 == 0 ? ", world rank 2): mesh" : ", world rank 1): mesh",
                       [&] { A.fill(entry); }));
}

TEST(Figures, AddUpUntilTheyAreReset) {
    on_each_context([](Context& context) {
        context.reset_figures();
        const Stopwatch clock;
        const Matrix<double> A = owned(context, matrix_of_step(0), {8});
        Matrix<double> B = owned(context, random_matrix<double>(60, 2, 1), {8});
        solve(A, B);
        const Figures once = context.figures();
        const auto [assemble, read, factor, condition, solving, check, product, write] =
            once.seconds;
        EXPECT_GT(assemble, 0);
        EXPECT_EQ(std::min({factor, condition, solving}) > 0, context.computes());
        EXPECT_LT(assemble + factor + condition + solving + check, 2 * clock.seconds());
        EXPECT_EQ(read + product + write, 0);
        const bool talks = context.computes() && context.computing_grid() != GridShape{1, 1};
        EXPECT_EQ(once.factor_traffic.bytes_sent > 0, talks);
        EXPECT_EQ(once.solve_traffic.collectives > 0, talks);
        EXPECT_EQ(once.peak_memory > once.memory, context.computes());

        const Lu<double> lu(A);
        EXPECT_EQ(context.figures().factor_traffic.bytes_sent, 2 * once.factor_traffic.bytes_sent);
        context.reset_figures();
        EXPECT_EQ(context.figures().seconds.factor, 0);
        EXPECT_EQ(context.figures().peak_memory, context.figures().memory);
    });
}

}  // namespace
}  // namespace lusolve::testing
