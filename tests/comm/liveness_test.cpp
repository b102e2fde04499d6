#include "comm/protocol/liveness.hpp"

#include <random>

#include <gtest/gtest.h>

namespace lusolve {
namespace {

const std::vector<int> all{0, 1, 2};

/// Lets whole seconds pass. In each, `ranks` say that they are blocked and have not moved.
void stay_blocked(Liveness& watch, int seconds, const std::vector<int>& ranks) {
    for (int second = 0; second < seconds; ++second) {
        watch.elapse(1);
        for (const int rank : ranks) watch.hear(rank, 0, true);
    }
}

TEST(Liveness, LetsNoHeartbeatsPileUpAtALateRank) {
    Liveness watch(3, 0);
    int to_late = 0;
    for (int second = 0; second < 3600; ++second) {
        stay_blocked(watch, 1, {0, 2});
        to_late += watch.takes_heartbeat(1) ? 1 : 0;
        ASSERT_TRUE(watch.takes_heartbeat(2));
    }
    EXPECT_LT(to_late, 100);
    watch.hear(1, 0, false);
    EXPECT_TRUE(watch.takes_heartbeat(1));
}

TEST(Liveness, NamesAnAwaitedRankOnceItsHeartbeatIsOverdueByTheTimeout) {
    Liveness watch(3, 10);
    stay_blocked(watch, 11, {0, 2});
    EXPECT_TRUE(watch.silent(all).empty());
    stay_blocked(watch, 1, {0, 2});
    EXPECT_EQ(watch.silent(all), std::vector{1});
    EXPECT_TRUE(watch.silent({0, 2}).empty());
    EXPECT_TRUE(watch.silent(all, 1).empty());

    watch.begin();
    EXPECT_TRUE(watch.silent(all).empty());
}

TEST(Liveness, ATimeoutOfZeroWaitsForEver) {
    Liveness watch(3, 0);
    stay_blocked(watch, 100000, all);
    EXPECT_FALSE(watch.stalled(all));
    watch.elapse(1e9);
    EXPECT_TRUE(watch.silent(all).empty());
}

TEST(Liveness, BlamesNobodyForItsOwnSuspension) {
    Liveness watch(3, 10);
    watch.elapse(3600);
    EXPECT_TRUE(watch.silent(all).empty());
}

TEST(Liveness, SeesAStallWhenAllLiveAndNoneMoves) {
    Liveness watch(3, 10);
    stay_blocked(watch, 11, all);
    EXPECT_FALSE(watch.stalled(all));
    stay_blocked(watch, 1, all);
    EXPECT_TRUE(watch.stalled(all));

    watch.hear(1, 1, true);
    EXPECT_FALSE(watch.stalled(all));
}

TEST(Liveness, DoesNotTakeASilentRankForAStall) {
    Liveness watch(3, 10);
    stay_blocked(watch, 5, all);
    stay_blocked(watch, 20, {0, 1});
    EXPECT_FALSE(watch.stalled(all));
    EXPECT_EQ(watch.silent(all), std::vector{2});
}

TEST(Liveness, KnowsWhoHoldsTheOthersUp) {
    Liveness watch(3, 100);
    stay_blocked(watch, 1, all);
    stay_blocked(watch, 4, {0});
    watch.hear(1, 0, false);
    EXPECT_FALSE(watch.holds_up(0));
    EXPECT_TRUE(watch.holds_up(1)) << "it works";
    EXPECT_TRUE(watch.holds_up(2)) << "it has fallen silent";
    EXPECT_EQ(watch.blocked_for(0), 4);
}

/// Rank 1 works, or its transfers advance, with random gaps that are shorter than the timeout.
TEST(Liveness, SlowIsNeverDead) {
    std::mt19937 random(2);
    for (int trial = 0; trial < 200; ++trial) {
        const int timeout = 2 + static_cast<int>(random() % 300);
        Liveness watch(3, timeout);
        for (Index progress = 1; progress < 30; ++progress) {
            stay_blocked(watch, static_cast<int>(random() % timeout), {0, 2});
            ASSERT_TRUE(watch.silent(all).empty()) << "trial " << trial;
            ASSERT_FALSE(watch.stalled({0, 2})) << "trial " << trial;
            const bool blocked = random() % 2 == 0;
            watch.hear(1, blocked ? progress : 0, blocked);
        }
        stay_blocked(watch, timeout + 2, {0, 2});
        ASSERT_EQ(watch.silent(all), std::vector{1}) << "trial " << trial;
    }
}

}  // namespace
}  // namespace lusolve
