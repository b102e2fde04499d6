// Each kind of fault, at the points of a whole solve, on each rank of a 2x2 grid.
#include <random>

#include "faults/faulty_backend.hpp"
#include "faults/rig.hpp"

namespace lusolve::testing {
namespace {

class Sweep : public ::testing::Test {
protected:
    static void SetUpTestSuite() { rig_ = std::make_unique<Rig>(); }

    static void TearDownTestSuite() {
        rig_.reset();
        if (world_rank() == 0) fmt::print("The sweep ran {} cases.\n", cases_);
    }

    void TearDown() override {
        if (world_rank() == 0) fmt::print("{} cases\n", own_cases_);
        cases_ += own_cases_;
    }

    static Faults everywhere(Site site, const std::vector<Kind>& kinds, const Rig& rig = *rig_) {
        Faults faults;
        for (int rank = 0; rank < Rig::ranks; ++rank) {
            for (Index point = 0; point < rig.points(site, rank); ++point) {
                for (const Kind kind : kinds) faults.push_back({kind, site, rank, point});
            }
        }
        return faults;
    }

    Faults sample(Faults faults, Index count) {
        std::ranges::shuffle(faults, random_);
        faults.resize(std::min(std::ssize(faults), count));
        return faults;
    }

    /// Runs a case for each of `faults`, until one fails.
    void for_each(const Faults& faults, const std::function<void(const Fault&)>& run_case) {
        EXPECT_FALSE(faults.empty());
        for (const Fault& fault : sample(faults, most_cases())) {
            const Trace trace(fault.text());
            run_case(fault);
            ++own_cases_;
            if (failed_anywhere()) return;
        }
    }

    void inject_each(const Faults& faults, Rig& rig = *rig_) {
        for_each(faults,
                 [&](const Fault& fault) { EXPECT_TRUE(caused_by(fault, rig.attempt({fault}))); });
    }

    /// Up to 5 ms each, at points of all sites on all ranks.
    Faults random_delays() {
        Faults delays;
        for (const Site site : {Site::transfer, Site::kernel, Site::setup, Site::message}) {
            for (Fault delay : sample(everywhere(site, {Kind::delay}), 3)) {
                delay.seconds = std::uniform_real_distribution(0.0, 5e-3)(random_);
                delays.push_back(delay);
            }
        }
        return delays;
    }

    static inline std::unique_ptr<Rig> rig_;
    static inline Index cases_ = 0;
    Index own_cases_ = 0;
    std::mt19937 random_{20260101};  // the same on all ranks
};

const std::vector<Kind> failures{Kind::error, Kind::late_error, Kind::bad_alloc, Kind::foreign,
                                 Kind::signal};

TEST_F(Sweep, FailureAtEveryTransfer) {
    inject_each(everywhere(Site::transfer, failures));
}

TEST_F(Sweep, DelayAtEveryTransfer) {
    inject_each(everywhere(Site::transfer, {Kind::delay}));
}

TEST_F(Sweep, FailureInKernels) {
    inject_each(sample(everywhere(Site::kernel, failures), 280));
}

TEST_F(Sweep, FailureOfEveryAllocation) {
    inject_each(everywhere(Site::allocation, {Kind::no_memory}));
}

TEST_F(Sweep, FailureAtTheStartOfEveryCall) {
    inject_each(everywhere(Site::setup, {Kind::error, Kind::late_error}));
}

/// From start-up to teardown. A signal too late to stop the output must not fail the run either.
TEST_F(Sweep, SignalAtEveryMessage) {
    constexpr Index ending = 4 * (Rig::ranks - 1);  // three rounds of the last call, and goodbyes
    Rig rig({.from_scratch = true});
    for_each(everywhere(Site::message, {Kind::signal}, rig), [&](const Fault& fault) {
        const Outcome outcome = rig.attempt({fault});
        const bool late = fault.point >= rig.points(Site::message, fault.rank) - ending;
        EXPECT_TRUE(late ? outcome.is(Status::ok) : caused_by(fault, outcome));
    });
}

/// A delay does not end the run, so one case takes every sixteenth message of a rank.
TEST_F(Sweep, DelayAtEveryMessage) {
    constexpr Index stride = 16;
    Rig rig({.from_scratch = true});
    Faults firsts = everywhere(Site::message, {Kind::delay}, rig);
    std::erase_if(firsts, [](const Fault& fault) { return fault.point >= stride; });
    for_each(firsts, [&](Fault delay) {
        Faults delays;
        for (; delay.point < rig.points(Site::message, delay.rank); delay.point += stride) {
            delays.push_back(delay);
        }
        EXPECT_TRUE(rig.attempt(delays).is(Status::ok));
    });
}

/// Before the first call a rank can only be absent, and after the last it may leave.
TEST_F(Sweep, LeavingBetweenAnyTwoCalls) {
    Rig rig({.from_scratch = true});
    Faults faults = everywhere(Site::gap, {Kind::leave}, rig);
    std::erase_if(faults, [&](const Fault& fault) {
        return fault.point == 0 || fault.point == rig.points(Site::gap, fault.rank) - 1;
    });
    inject_each(faults, rig);
}

TEST_F(Sweep, RandomDelays) {
    for_each(sample(everywhere(Site::message, {Kind::delay}), 100), [&](const Fault& fault) {
        Faults faults = random_delays();
        faults.push_back(fault);
        EXPECT_TRUE(rig_->attempt(faults).is(Status::ok));
    });
}

/// The second fault is at or near the point of the first, so that the two race.
TEST_F(Sweep, DoubleFaults) {
    for_each(sample(everywhere(Site::transfer, failures), 200), [&](const Fault& first) {
        const Fault second{failures.at(random_() % failures.size()), Site::transfer,
                           static_cast<int>(random_() % Rig::ranks),
                           first.point + static_cast<Index>(random_() % 3)};
        Faults faults = random_delays();
        faults.insert(faults.begin(), {first, second});
        const Outcome outcome = rig_->attempt(faults);
        EXPECT_TRUE(caused_by(first, outcome) || caused_by(second, outcome)) << outcome.message;
    });
}

/// Too large to be sent eagerly: a send ends only if its message is drained.
TEST_F(Sweep, FailureAmongLargeMessages) {
    if (on_gpu()) GTEST_SKIP() << "NCCL's transfers are aborted, not drained";
    Rig rig({.job = {.n = 160, .block = 64}});
    inject_each(sample(everywhere(Site::transfer, failures, rig), 40), rig);
}

/// In groups of steps, with the host waiting for the guard.
TEST_F(Sweep, FailureAmongEmulatedProducts) {
    Rig rig({.job = {.n = 24, .update = {.depth = 8, .is_forced = true}}});
    inject_each(sample(everywhere(Site::transfer, failures, rig), 60), rig);
    inject_each(sample(everywhere(Site::kernel, failures, rig), 60), rig);
    inject_each(sample(everywhere(Site::allocation, {Kind::no_memory}, rig), 40), rig);
}

/// From host memory, in three slabs, with copies under way on their own lanes.
TEST_F(Sweep, FailureWhileStreaming) {
    Rig rig({.job = {.n = 20, .streaming = {.slab = 8, .buffer = 4}}});
    inject_each(sample(everywhere(Site::transfer, failures, rig), 120), rig);
    inject_each(sample(everywhere(Site::transfer, {Kind::delay}, rig), 20), rig);
    inject_each(sample(everywhere(Site::kernel, failures, rig), 60), rig);
    inject_each(everywhere(Site::allocation, {Kind::no_memory}, rig), rig);
}

TEST_F(Sweep, FailureWhileOpeningAContext) {
    Injector injector;
    Team team(MPI_COMM_WORLD, {.timeout = 60, .signal = &injector.signal});
    const auto open = [&](const Faults& faults) {
        injector.arm(faults);
        return outcome_of([&] { const Engine engine(team, {2, 2}, faulty_backend(injector)); });
    };
    EXPECT_TRUE(open({}).is(Status::ok));

    Faults faults;
    const auto add = [&](Site site, Kind kind) {
        for (Index point = 0; point < injector.passed(site); ++point) {
            for (int rank = 0; rank < Rig::ranks; ++rank) {
                faults.push_back({kind, site, rank, point});
            }
        }
    };
    for (const Kind kind : {Kind::error, Kind::bad_alloc, Kind::foreign}) add(Site::setup, kind);
    for (const Kind kind : {Kind::no_memory, Kind::signal}) add(Site::allocation, kind);
    for_each(faults, [&](const Fault& fault) {
        EXPECT_TRUE(caused_by(fault, open({fault})));
        EXPECT_EQ(injector.allocations, 0);
        EXPECT_TRUE(open({}).is(Status::ok));
    });
}

/// Each case waits for the timeout, so there are few.
TEST_F(Sweep, Stalls) {
    if (on_gpu()) GTEST_SKIP() << "NCCL refuses a receive from the rank itself";
    Rig rig({.timeout = short_timeout()});
    for_each(sample(everywhere(Site::transfer, {Kind::stall}), 3), [&](const Fault& fault) {
        EXPECT_TRUE(caused_by(fault, rig.attempt({fault}, short_timeout() + 10)));
    });
}

}  // namespace
}  // namespace lusolve::testing
