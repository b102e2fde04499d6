#include <csignal>
#include <ctime>
#include <thread>

#include "api/contexts.hpp"
#include "comm/arrangement.hpp"

namespace lusolve::testing {
namespace {

/// One rank computes, so that a GPU needs no NCCL.
ContextOptions cheap_options() {
    ContextOptions options = test_options();
    options.max_computing_ranks = 1;
    return options;
}

bool solves(Context& context, const FactorOptions& options = {}) {
    const Matrix<double> A = owned(context, random_matrix<double>(40, 40, 1), {8});
    const Matrix<double> B = owned(context, random_matrix<double>(40, 1, 2));
    Matrix<double> X(context, 40, 1);
    X.copy_from(B);
    Lu(A, options).solve(X);
    return check_solution(A, X, B).acceptable;
}

/// Hosts with `ranks` ranks each, which take its `gpus` in turn.
Placement cluster(int hosts, int ranks, int gpus) {
    Placement placement;
    for (int host = 0; host < hosts; ++host) {
        for (int rank = 0; rank < ranks; ++rank) {
            placement.bindings.push_back(
                {.host = std::to_string(host),
                 .gpu = Gpu{.uuid = fmt::format("{}/{}", host, rank % gpus)}});
        }
    }
    return placement;
}

TEST(Contexts, OnTwoHalvesOfTheWorldSolveSideBySide) {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() / 2, 0, &half);
    {
        Context context(half, test_options());
        EXPECT_EQ(context.gpu_flops(false) > 1e11, on_gpu());
        for (int round = 0; round < 3; ++round) EXPECT_TRUE(solves(context));
    }
    MPI_Comm_free(&half);
}

TEST(Arrangements, HaveOneRankComputeOnEachGpu) {
    const auto computing = [](const Placement& placement, const ContextOptions& options) {
        return arrange(placement, options, {}, 0).computing.members();
    };
    EXPECT_EQ(computing(cluster(1, 64, 4), {}), (std::vector{0, 1, 2, 3}));
    EXPECT_EQ(computing(cluster(2, 8, 2), {}), (std::vector{0, 1, 8, 9}));
    EXPECT_EQ(computing(cluster(2, 8, 2), {.max_computing_ranks = 3}), (std::vector{0, 1, 8}));
    EXPECT_EQ(computing(cluster(1, 3, 1), {.share_gpus = true}), (std::vector{0, 1, 2}));
    EXPECT_EQ(computing(cluster(1, 3, 1), {.backend = BackendKind::cpu}), (std::vector{0, 1, 2}));
    EXPECT_EQ(computing(cluster(1, 6, 6), {.grid = GridShape{2, 3}, .order = GridOrder::by_row}),
              (std::vector{0, 3, 1, 4, 2, 5}));
}

TEST(Arrangements, KeepProcessColumnsOnTheirHostsWhenRanksAreDealtInTurn) {
    Placement placement = cluster(2, 4, 2);
    for (const int rank : {1, 3}) std::swap(placement.bindings[rank], placement.bindings[rank + 3]);
    const ContextOptions everyone{.order = GridOrder::by_host, .share_gpus = true};
    const ProcessGrid grid = arrange(placement, everyone, {}, 0).grid;
    EXPECT_EQ(grid.shape, (GridShape{2, 4}));
    EXPECT_EQ(grid.members(), (std::vector{0, 2, 4, 6, 1, 3, 5, 7}));
    EXPECT_EQ(arrange(placement, {}, {}, 0).computing.members(), (std::vector{0, 4, 1, 5}));
}

TEST(Arrangements, NameTheRankWithoutAGpu) {
    Placement placement = cluster(1, 4, 4);
    EXPECT_EQ(arrange(placement, {}, {}, 0).backend, BackendKind::cuda);
    placement.bindings[2] = {.host = "0", .why_no_gpu = "it is hidden"};
    const Arrangement arrangement = arrange(placement, {}, {}, 0);
    EXPECT_EQ(arrangement.backend, BackendKind::cpu);
    EXPECT_EQ(arrangement.reason, "rank 2 has no GPU: it is hidden");
    EXPECT_TRUE(throws(Status::resource, "rank 2 has no GPU",
                       [&] { arrange(placement, {.backend = BackendKind::cuda}, {}, 0); }));
}

TEST(Contexts, SayWhatTheyChose) {
    std::string said;
    ContextOptions options = cheap_options();
    options.grid = {2, 2};
    options.order = GridOrder::by_row;
    const std::thread::id caller = std::this_thread::get_id();
    options.log = [&](LogLevel level, const std::string& text) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        said += level == LogLevel::info ? text : "";
    };
    const Context context(MPI_COMM_WORLD, options);
    const int rank = world_rank();
    EXPECT_EQ(context.rank(), rank);
    EXPECT_EQ(context.size(), 4);
    EXPECT_EQ(context.backend(), options.backend);
    EXPECT_EQ(context.backend_reason(), "it was asked for");
    EXPECT_EQ(context.grid(), options.grid);
    EXPECT_EQ(context.grid_row(), rank / 2);
    EXPECT_EQ(context.grid_col(), rank % 2);
    EXPECT_EQ(context.computing_grid(), (GridShape{1, 1}));
    EXPECT_EQ(context.computes(), rank == 0);
    EXPECT_EQ(context.gpu().has_value(), on_gpu() && rank == 0);
    EXPECT_EQ(said.ends_with("1 of 4 ranks compute, on a 1x1 grid"), rank == 0) << said;
}

TEST(Contexts, FallBackToTheCpuOnlyIfTheyMay) {
    Context context(MPI_COMM_WORLD, {.gpu = 99});
    EXPECT_EQ(context.backend(), BackendKind::cpu);
    EXPECT_NE(context.backend_reason().find("has no GPU"), std::string::npos);
    EXPECT_TRUE(solves(context));
    EXPECT_TRUE(throws(Status::resource, "has no GPU",
                       [] { Context(MPI_COMM_WORLD, {.backend = BackendKind::cuda, .gpu = 99}); }));
}

TEST(Contexts, RefuseWrongOptionsOnAllRanks) {
    const auto refuses = [](std::string_view part, const ContextOptions& options) {
        return throws(invalid, part, [&] { Context(MPI_COMM_WORLD, options); });
    };
    const bool last = world_rank() == 3;
    EXPECT_TRUE(refuses("needs 6 ranks", {.grid = GridShape{2, 3}}));
    EXPECT_TRUE(refuses("the timeout is -1", {.timeout = last ? -1.0 : 60.0}));
    EXPECT_TRUE(refuses("max_computing_ranks is -1", {.max_computing_ranks = -1}));
    EXPECT_TRUE(refuses("the order", {.order = last ? GridOrder::by_row : GridOrder::by_column}));
    EXPECT_TRUE(throws(invalid, "intracommunicator", [] { Context{MPI_COMM_NULL}; }));
}

TEST(Contexts, GatherValuesOnAllRanks) {
    on_fan_in([](Context& context) {
        const Index rank = context.rank();
        const std::vector<Index> uneven(rank == 2 ? 3 : 2);
        EXPECT_TRUE(throws(invalid, "but '3' on rank 2", [&] { context.all_gather(uneven); }));
        EXPECT_EQ(context.all_gather({rank, -rank}),
                  (std::vector<std::vector<Index>>{{0, 0}, {1, -1}, {2, -2}, {3, -3}}));
    });
}

TEST(Contexts, StopTogetherAndGoOn) {
    std::atomic<int> stop = 0;
    ContextOptions options = cheap_options();
    options.stop = &stop;
    Context context(MPI_COMM_WORLD, options);
    if (world_rank() == 2) stop = SIGUSR1;
    EXPECT_TRUE(throws(Status::interrupted, "SIGUSR1", [&] { solves(context); }));
    stop = 0;
    EXPECT_TRUE(solves(context));
}

TEST(Contexts, LetRanksThatDoNotComputeSleep) {
    on_fan_in([](Context& context) {
        constexpr double seconds = 1;
        const Matrix<double> A = owned(context, random_matrix<double>(8, 8, 1), {8});
        const auto dawdle = [&](double) {
            std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
        };
        const std::clock_t start = std::clock();
        EXPECT_GE(Lu(A, {.progress = dawdle}).seconds(), seconds);
        if (context.computes()) return;
        EXPECT_LT(double(std::clock() - start) / CLOCKS_PER_SEC, 0.2 * seconds);
    });
}

TEST(Contexts, MayBeOutlivedButNotMixed) {
    on_fan_in([](Context& shared) {
        std::optional<Context> context(std::in_place, MPI_COMM_WORLD, cheap_options());
        Matrix<double> A = owned(*context, random_matrix<double>(8, 8, 1));
        const auto lu = Lu<double>::in_place(A);
        Matrix<double> foreign(shared, 8, 1);
        EXPECT_TRUE(throws(invalid, "B cannot be used: it belongs to another context",
                           [&] { lu.solve(foreign); }));

        std::optional<Context> heir = std::move(context);
        context.reset();
        EXPECT_GT(lu.rcond(), 0);
        heir.reset();
        EXPECT_EQ(A.rows(), 8);
        EXPECT_EQ(lu.pivots().size(), 8U);
        EXPECT_TRUE(throws(invalid, "has been destroyed", [&] { lu.rcond(); }));
    });
}

/// Even while its matrices live on.
TEST(Contexts, TellTheOthersWhenOneIsDestroyed) {
    std::optional<Context> context(std::in_place, MPI_COMM_WORLD, cheap_options());
    const Matrix<double> A(*context, 8, 8);
    if (world_rank() != 1) {
        EXPECT_TRUE(throws(Status::rank_lost, "left after", [&] { Lu{A}; }));
    }
    context.reset();
    sleepy_barrier();
}

/// Each half's first rank stops in the middle of its factorization until the other's has got there.
TEST(Contexts, OnDisjointRanksWorkAtOnceAndFailAlone) {
    const bool doomed = world_rank() < 2;
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, doomed ? 0 : 1, 0, &half);
    MPI_Win window = MPI_WIN_NULL;
    std::atomic<int>* arrived = nullptr;
    MPI_Aint bytes = world_rank() == 0 ? sizeof *arrived : 0;
    int unit = 1;
    MPI_Win_allocate_shared(bytes, unit, MPI_INFO_NULL, MPI_COMM_WORLD,
                            static_cast<void*>(&arrived), &window);
    MPI_Win_shared_query(window, 0, &bytes, &unit, static_cast<void*>(&arrived));
    if (world_rank() == 0) std::construct_at(arrived, 0);
    sleepy_barrier();
    {
        Context context(half, test_options());
        bool met = context.rank() != 0;
        const auto meet = [&](double) {
            if (std::exchange(met, true)) return;
            ++*arrived;
            for (Pacer pacer; *arrived < (doomed ? 2 : 3);) pacer.pause();
            if (doomed) throw Error(Status::resource, "a failure in one half");
        };
        if (doomed) {
            EXPECT_TRUE(
                throws(Status::resource, "one half", [&] { solves(context, {.progress = meet}); }));
            if (context.rank() == 0) ++*arrived;
        }
        EXPECT_TRUE(solves(context, {.progress = meet}));
    }
    sleepy_barrier();
    MPI_Win_free(&window);
    MPI_Comm_free(&half);
}

}  // namespace
}  // namespace lusolve::testing
