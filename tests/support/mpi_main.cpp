// The main of every MPI test: a failure on any rank fails the launch, and says which rank.
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <mpi.h>

#include "support/world.hpp"

namespace {

class FailurePrinter : public testing::EmptyTestEventListener {
    void OnTestPartResult(const testing::TestPartResult& result) override {
        if (!result.failed()) return;
        fmt::print(stderr, "[rank {}] {}:{}: {}\n", lusolve::testing::world_rank(),
                   result.file_name() != nullptr ? result.file_name() : "?", result.line_number(),
                   result.message());
    }
};

}  // namespace

int main(int argc, char** argv) try {
    const char* threads = std::getenv("LUSOLVE_TEST_THREADS");
    const bool single = threads != nullptr && std::string_view(threads) == "single";
    int provided = 0;
    MPI_Init_thread(&argc, &argv, single ? MPI_THREAD_SINGLE : MPI_THREAD_FUNNELED, &provided);
    testing::InitGoogleTest(&argc, argv);
    if (lusolve::testing::world_rank() != 0) {
        auto& listeners = testing::UnitTest::GetInstance()->listeners();
        delete listeners.Release(listeners.default_result_printer());
        listeners.Append(new FailurePrinter);
    }

    lusolve::testing::set_up_world();
    int failed = RUN_ALL_TESTS();
    if (testing::UnitTest::GetInstance()->test_to_run_count() == 0) failed = 1;
    lusolve::testing::tear_down_world();

    MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    MPI_Finalize();
    return failed;
} catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
}
