// The rows of the table in docs/failures.md that leave the job running. scenarios.py has the rest.
#include <algorithm>

#include "comm/device_matrix.hpp"
#include "faults/rig.hpp"
#include "io/matrix_input.hpp"

namespace lusolve::testing {
namespace {

/// Every attempt also checks the agreement, the time bound, the memory and the next solve.
class Table : public ::testing::Test {
protected:
    static void SetUpTestSuite() { rig_ = std::make_unique<Rig>(RigOptions{short_timeout()}); }
    static void TearDownTestSuite() { rig_.reset(); }

    static Engine& engine() { return rig_->engine(); }

    static void expect_halfway(Kind kind, Site site, int rank) {
        const Fault fault = rig_->halfway(kind, site, rank);
        EXPECT_TRUE(caused_by(fault, rig_->attempt({fault})));
    }

    /// Collective. How many warnings of the last attempt, on all ranks, end by naming `rank`.
    static int warnings_about(int rank) {
        int count = narrow(std::ranges::count_if(rig_->warnings(), [&](const std::string& text) {
            return text.ends_with(" s for " + rank_name(rank));
        }));
        MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        return count;
    }

    static inline std::unique_ptr<Rig> rig_;
};

TEST_F(Table, DifferentArguments) {
    const Outcome outcome = rig_->attempt_calls([] {
        const DeviceMatrix<double> A(engine(), engine().layout(8, world_rank() == 2 ? 9 : 8, 4),
                                     "A");
    });
    EXPECT_TRUE(outcome.is(Status::invalid_input, {"the shape of A is '8x8' on " + rank_name(0),
                                                   "but '8x9' on " + rank_name(2)}));
}

TEST_F(Table, DifferentCalls) {
    const Outcome outcome = rig_->attempt_calls([] {
        DeviceMatrix<double> A(engine(), engine().layout(12, 12, 4), "A");
        const MatrixInput input(engine().team(), rig_->job().folder / "A.npy");
        world_rank() == 1 ? copy(engine(), A, A) : input.read(engine(), A);
    });
    EXPECT_TRUE(outcome.is(Status::invalid_input, {"reading a file on " + rank_name(0),
                                                   "copying a matrix on " + rank_name(1)}));
}

/// The first would no longer be cleaned up after a failure.
TEST_F(Table, SecondContextIsRefused) {
    const Outcome outcome = outcome_of([] {
        const Engine second(engine().team(), {2, 2}, test_backend());
    });
    EXPECT_TRUE(outcome.is(Status::invalid_input, {"has an engine already"}));
}

/// A relative path, from a folder that on one rank lacks the file.
TEST_F(Table, FileMissingOnOneRank) {
    const std::filesystem::path home = std::filesystem::current_path();
    const Outcome outcome = rig_->attempt_calls([] {
        std::filesystem::current_path(world_rank() == 3 ? "/" : rig_->job().folder);
        const MatrixInput input(engine().team(), "A.npy");
    });
    std::filesystem::current_path(home);
    EXPECT_TRUE(outcome.is(Status::invalid_input, {rank_name(3) + ": ", "A.npy"}));
}

TEST_F(Table, ImpossibleAllocation) {
    const Outcome outcome = rig_->attempt_calls([] {
        engine().call(Signature("a greedy call"), [] {
            engine().memory().allocate<std::byte>(world_rank() == 1 ? Index{1} << 62 : 64, "greed");
        });
    });
    EXPECT_TRUE(outcome.is(Status::resource, {rank_name(1) + ": cannot allocate 4.00 EiB"}));
}

TEST_F(Table, DeviceAllocationFails) {
    expect_halfway(Kind::no_memory, Site::allocation, 3);
}

TEST_F(Table, KernelError) {
    expect_halfway(Kind::late_error, Site::kernel, 0);
}

TEST_F(Table, ChannelError) {
    expect_halfway(Kind::late_error, Site::transfer, 2);
}

/// The root of a broadcast throws a second after the others have begun to wait in it, or in the
/// one that follows.
TEST_F(Table, ExceptionWhileOthersAreInsideACollective) {
    const Outcome outcome = rig_->attempt_calls(
        [] {
            engine().call(Signature("two broadcasts"), [] {
                constexpr Index bytes = 16 * MiB;
                const auto buffer = engine().memory().allocate<std::byte>(bytes, "a broadcast");
                engine().queue(Lane::lead).zero(dense_view(buffer.get(), bytes, 1));
                if (world_rank() == 0) {
                    sleep_for(1);
                    throw std::logic_error("no broadcast today");
                }
                for (const Scope scope : {Scope::row, Scope::column}) {
                    engine().broadcast(Lane::lead, scope, 0, {buffer.get(), bytes});
                }
            });
        },
        {}, 1 + 5);
    EXPECT_TRUE(outcome.is(Status::resource, {rank_name(0) + ": ", "no broadcast today"}));
}

TEST_F(Table, Signal) {
    expect_halfway(Kind::signal, Site::transfer, 1);
}

TEST_F(Table, SimultaneousFailures) {
    const Faults faults{{Kind::bad_alloc, Site::transfer, 1, 0},
                        {Kind::error, Site::transfer, 2, 0},
                        {Kind::foreign, Site::transfer, 3, 0}};
    const Outcome outcome = rig_->attempt(faults);
    EXPECT_TRUE(std::ranges::any_of(faults, [&](const Fault& fault) -> bool {
        return caused_by(fault, outcome);
    })) << outcome.message;
}

TEST_F(Table, LateRankIsAwaitedAndLogged) {
    Fault late = rig_->halfway(Kind::delay, Site::gap, 0);
    late.seconds = 0.75 * short_timeout();
    EXPECT_TRUE(rig_->attempt({late}).is(Status::ok));
    EXPECT_GE(warnings_about(0), 1);
}

TEST_F(Table, KernelThatOutlastsTheTimeout) {
    if (!threaded()) GTEST_SKIP() << "at MPI_THREAD_SINGLE that is silence";
    Fault slow = rig_->halfway(Kind::delay, Site::kernel, 2);
    slow.seconds = 1.5 * short_timeout();
    EXPECT_TRUE(rig_->attempt({slow}).is(Status::ok));
    EXPECT_GE(warnings_about(2), 1);
}

/// Every rank waits for its neighbour. The suite's engine is of no use after this on a GPU.
TEST_F(Table, StalledChannel) {
    Faults faults;
    for (int rank = 0; rank < Rig::ranks; ++rank) {
        faults.push_back({Kind::deadlock, Site::transfer, rank, 0});
    }
    const Outcome outcome = rig_->attempt_calls(
        [] {
            engine().call(Signature("a doomed broadcast"), [] {
                const auto byte = engine().memory().allocate<std::byte>(1, "a broadcast");
                engine().broadcast(Lane::lead, Scope::row, 0, {byte.get(), 1});
            });
        },
        faults, short_timeout() + 10);
    EXPECT_TRUE(outcome.is(Status::rank_lost, {"the data channel stalled in a doomed broadcast"}));
}

/// With a timeout of a minute, which nobody must wait for.
TEST(Departure, RankDestroysItsContext) {
    Rig rig({.from_scratch = true});
    const Fault fault = rig.halfway(Kind::leave, Site::gap, 0);
    EXPECT_TRUE(caused_by(fault, rig.attempt({fault})));
}

}  // namespace
}  // namespace lusolve::testing
