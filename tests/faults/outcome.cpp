#include "faults/outcome.hpp"

#include <array>
#include <csignal>

#include <unistd.h>

#include "faults/injector.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

constexpr unsigned hang_seconds = 60;

std::string last_words = "a case hung\n";

void end_hung_launch(int /*signal*/) {
    _exit(write(STDERR_FILENO, last_words.data(), last_words.size()) < 0 ? 2 : 1);
}

Outcome outcome_on(int root, Outcome outcome) {
    std::array head{static_cast<int>(outcome.status), static_cast<int>(outcome.message.size())};
    MPI_Bcast(head.data(), 2, MPI_INT, root, MPI_COMM_WORLD);
    outcome.status = static_cast<Status>(head[0]);
    outcome.message.resize(head[1]);
    MPI_Bcast(outcome.message.data(), head[1], MPI_CHAR, root, MPI_COMM_WORLD);
    return outcome;
}

std::string text_of(const Outcome& outcome) {
    return fmt::format("{}: {}", name_of(outcome.status), outcome.message);
}

}  // namespace

::testing::AssertionResult Outcome::is(Status expected,
                                       const std::vector<std::string>& parts) const {
    const auto wanted = [&](std::string_view what) {
        return ::testing::AssertionFailure() << "'" << text_of(*this) << "' lacks '" << what << "'";
    };
    if (status != expected) return wanted(name_of(expected));
    for (const std::string& part : parts) {
        if (message.find(part) == std::string::npos) return wanted(part);
    }
    return ::testing::AssertionSuccess();
}

Outcome outcome_of(const std::function<void()>& calls) {
    static_cast<void>(std::signal(SIGALRM, end_hung_launch));
    alarm(hang_seconds);
    sleepy_barrier();
    Outcome mine;
    bool stayed = true;
    try {
        calls();
    } catch (const Error& error) {
        mine = {error.status(), error.what()};
    } catch (const Leaving&) {
        stayed = false;
    }
    sleepy_barrier();
    int witness = stayed ? world_rank() : 0;
    MPI_Allreduce(MPI_IN_PLACE, &witness, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    Outcome agreed = outcome_on(witness, mine);
    if (stayed) {
        EXPECT_EQ(text_of(mine), text_of(agreed)) << "the ranks disagree";
    }
    alarm(0);
    return agreed;
}

Trace::Trace(const std::string& name) : trace_(__FILE__, __LINE__, name) {
    last_words = fmt::format("a case hung; the last one named: {}\n", name);
}

bool failed_anywhere() {
    int failed = ::testing::Test::HasFailure() ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return failed != 0;
}

std::string rank_name(int rank) {
    std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
    int length = 0;
    MPI_Get_processor_name(host.data(), &length);
    return fmt::format("rank {} ({})", rank, host.data());
}

bool threaded() {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    return level >= MPI_THREAD_FUNNELED;
}

}  // namespace lusolve::testing
