// Corners of the call protocol that need no device.
#include "comm/protocol/team.hpp"

#include <csignal>

#include <pthread.h>

#include "faults/job.hpp"
#include "faults/outcome.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

void fail_on(int rank, const std::string& text) {
    if (world_rank() == rank) throw failure(Status::singular, "{}", text);
}

/// While it lives, new threads ask for more stack than there can be.
class ThreadShortage {
public:
    ThreadShortage() {
        pthread_getattr_default_np(&usual_);
        pthread_attr_t greedy;
        pthread_attr_init(&greedy);
        pthread_attr_setstacksize(&greedy, std::size_t{1} << 60);
        pthread_setattr_default_np(&greedy);
        pthread_attr_destroy(&greedy);
    }
    ThreadShortage(const ThreadShortage&) = delete;
    ThreadShortage& operator=(const ThreadShortage&) = delete;
    ~ThreadShortage() {
        pthread_setattr_default_np(&usual_);
        pthread_attr_destroy(&usual_);
    }

private:
    pthread_attr_t usual_{};
};

struct CountedResources final : Team::Resources {
    Traffic traffic() const override { return {}; }
    void sever() override { ++severed; }
    void clear() override { ++cleared; }

    int severed = 0;
    int cleared = 0;
};

TEST(Team, SeversTheChannelOnlyIfSomeRankUsedIt) {
    Team team(MPI_COMM_WORLD);
    CountedResources resources;
    team.attach(&resources);
    for (const bool used : {false, true}) {
        const auto body = [&] {
            if (used && team.rank() == 2) team.claim_channel();
            fail_on(2, "on purpose");
        };
        EXPECT_TRUE(
            outcome_of([&] { team.call(Signature("failing"), body); }).is(Status::singular));
        EXPECT_EQ(resources.severed, used ? 1 : 0);
        EXPECT_EQ(resources.cleared, used ? 2 : 1);
    }
}

TEST(Team, FailsTogetherWhenThreadsRunOut) {
    Team team(MPI_COMM_WORLD);
    CountedResources resources;
    team.attach(&resources);
    const Outcome outcome = outcome_of([&] {
        std::optional<ThreadShortage> shortage;
        if (team.rank() == 1) shortage.emplace();
        team.call(Signature("failing"), [] { fail_on(1, "on purpose"); });
    });
    EXPECT_TRUE(threaded()
                    ? outcome.is(Status::resource, {rank_name(1) + ": cannot start a thread"})
                    : outcome.is(Status::singular));
    EXPECT_EQ(resources.cleared, 1);
    EXPECT_TRUE(outcome_of([&] { team.call(Signature("going on"), [] {}); }).is(Status::ok));
}

TEST(Team, ReturnsResultsAndRunsNestedCallsAlone) {
    Team team(MPI_COMM_WORLD);
    const int result = team.call(Signature("outer"), [&] {
        return team.rank() == 1 ? team.call(Signature("inner"), [] { return 7; }) : 0;
    });
    EXPECT_EQ(result, team.rank() == 1 ? 7 : 0);
}

TEST(Team, RunsTheCallersCodeOnTheCallersThread) {
    Team team(MPI_COMM_WORLD);
    std::thread::id runner;
    team.call(Signature("calling back"),
              [&] { team.on_calling_thread([&] { runner = std::this_thread::get_id(); }); });
    EXPECT_EQ(runner, std::this_thread::get_id());
}

/// The other ranks would call back for ever.
TEST(Team, FailsTogetherWhenTheCallersCodeThrows) {
    Team team(MPI_COMM_WORLD);
    const auto body = [&] {
        for (;;) team.on_calling_thread([] { fail_on(2, "on purpose"); });
    };
    EXPECT_TRUE(outcome_of([&] {
                    team.call(Signature("calling back"), body);
                }).is(Status::singular, {rank_name(2) + ": on purpose"}));
}

TEST(Team, RefusesCallsAfterClosing) {
    Team team(MPI_COMM_WORLD);
    team.close();
    EXPECT_TRUE(outcome_of([&] {
                    team.call(Signature("a late call"), [] {});
                }).is(Status::invalid_input, {"a late call", "had left"}));
}

TEST(Team, FreesItsCommunicatorHoweverFarApartTheRanksLeave) {
    Team(MPI_COMM_WORLD).close();  // the first communicator of these ranks is kept
    static int freed = 0;
    const auto on_delete = [](MPI_Comm, int, void*, void*) {
        ++freed;
        return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, on_delete, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, nullptr);
    Team team(MPI_COMM_WORLD);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
    MPI_Comm_free_keyval(&key);
    freed = 0;

    if (world_rank() != 1) team.depart();
    sleepy_barrier();
    EXPECT_EQ(freed, 0);
    team.depart();
    Team(MPI_COMM_WORLD).close();
    EXPECT_EQ(freed, 1);
}

TEST(Team, SignalStopsAnIrrevocableCallBeforeItBeginsOrNotAtAll) {
    std::atomic<int> signal = 0;
    Team team(MPI_COMM_WORLD, {.signal = &signal});
    int runs = 0;
    const auto call = [&] {
        team.call_irrevocably(Signature("renaming"), [&] {
            if (team.rank() == 2) signal = SIGUSR1;
            sleep_for(0.02);
            team.checkpoint();
            ++runs;
        });
    };
    EXPECT_TRUE(outcome_of(call).is(Status::ok));
    EXPECT_TRUE(
        outcome_of(call).is(Status::interrupted, {rank_name(2), "SIGUSR1 during renaming"}));
    EXPECT_EQ(runs, 1);
}

TEST(Team, OfOneRankHeedsASignalInMidCall) {
    std::atomic<int> signal = 0;
    Team team(MPI_COMM_NULL, {.signal = &signal});
    const auto endless = [&] {
        signal = SIGINT;
        team.wait([] { return Team::Attempt::nothing; });
    };
    EXPECT_TRUE(outcome_of([&] {
                    team.call(Signature("waiting"), endless);
                }).is(Status::interrupted, {"SIGINT"}));
}

/// MPI may move a long message only while its sender calls MPI, which between calls it does not.
TEST(Team, DeliversItsVotesBeforeItReturns) {
    Team team(MPI_COMM_WORLD, {.timeout = short_timeout()});
    const Signature wordy =
        Signature("a wordy call").with("the words", std::string(128 * KiB, 'a'));
    const Outcome outcome = outcome_of([&] {
        if (team.rank() == 3) sleep_for(0.1);
        const Stopwatch spent;
        try {
            team.call(team.rank() == 3 ? wordy : Signature("a terse call"), [] {});
        } catch (const Error&) {
            EXPECT_LT(spent.seconds(), short_timeout() / 2);
            if (team.rank() == 3) sleep_for(0.75 * short_timeout());
            throw;
        }
    });
    EXPECT_TRUE(outcome.is(Status::invalid_input, {"different calls"}));
}

/// At MPI_THREAD_SINGLE a checkpoint is the only chance for a heartbeat.
TEST(Team, LongPiecesOfWorkAreNotSilence) {
    Team team(MPI_COMM_WORLD, {.timeout = short_timeout()});
    const auto work = [&] {
        for (int piece = 0; team.rank() == 1 && piece < 3; ++piece) {
            sleep_for(0.6 * short_timeout());
            team.checkpoint();
        }
    };
    EXPECT_TRUE(outcome_of([&] { team.call(Signature("working"), work); }).is(Status::ok));
}

TEST(Team, OutlivesALoggerThatThrows) {
    int warnings = 0;
    const auto warn = [&](const std::string&) {
        ++warnings;
        throw std::runtime_error("the log is full");
    };
    Team team(MPI_COMM_WORLD, {.timeout = short_timeout(), .warn = warn});
    const Outcome outcome = outcome_of([&] {
        if (team.rank() == 1) sleep_for(0.75 * short_timeout());
        team.call(Signature("waiting"), [] {});
    });
    EXPECT_TRUE(outcome.is(Status::ok));
    MPI_Allreduce(MPI_IN_PLACE, &warnings, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_GE(warnings, 1);
}

TEST(Transport, CountsEachPieceOfALongTransferAsProgress) {
    const std::vector<std::byte> from(20 * MiB, std::byte{7});
    std::vector<std::byte> to(from.size());
    Transfer transfer;
    transfer.send(0, from);
    transfer.receive(0, to);
    Transport transport(MPI_COMM_SELF);
    for (const auto ticket = transport.post(transfer, nullptr); !ticket->done;) {
        transport.progress();
    }
    EXPECT_TRUE(from == to);
    EXPECT_EQ(transport.traffic().begun, 4);
    EXPECT_EQ(transport.traffic().finished, 4);
}

TEST(Team, LeavesTheCallersMessagesAlone) {
    const int rank = world_rank();
    int received = -1;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    const Outcome outcome = outcome_of(
        [] { Team(MPI_COMM_WORLD).call(Signature("failing"), [] { fail_on(2, "on purpose"); }); });
    EXPECT_TRUE(outcome.is(Status::singular, {rank_name(2) + ": on purpose"}));
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % world_size(), 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ((received + 1) % world_size(), rank);
}

}  // namespace
}  // namespace lusolve::testing
