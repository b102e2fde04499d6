#include "comm/protocol/ballot.hpp"

#include <random>

#include <gtest/gtest.h>

#include "comm/protocol/signature.hpp"

namespace lusolve {
namespace {

using Kind = Note::Kind;

Note vote(Kind kind, std::string text = "") {
    return {{.kind = kind}, std::move(text)};
}

Note failure(Status status, std::string text) {
    return {{.kind = Kind::failed, .status = status}, std::move(text)};
}

std::string verdict_on(const std::vector<Note>& votes) {
    const std::optional<Error> error = verdict(votes, {});
    return error ? fmt::format("{}: {}", name_of(error->status()), error->what()) : "ok";
}

TEST(Ballot, KeepsAVoteThatIsARoundAhead) {
    Ballot ballot(2);
    ballot.add(1, vote(Kind::enter));
    ballot.add(1, failure(Status::resource, "early"));
    EXPECT_EQ(ballot.missing(), std::vector{0});
    EXPECT_FALSE(ballot.anyone_failed());

    ballot.add(0, vote(Kind::enter));
    EXPECT_EQ(verdict_on(ballot.close_round()), "ok");
    EXPECT_EQ(ballot.missing(), std::vector{0});
    EXPECT_TRUE(ballot.anyone_failed());
}

TEST(Ballot, CountsAGoodbyeInEveryLaterRound) {
    Ballot ballot(2);
    ballot.add(1, vote(Kind::done));
    ballot.add(1, {{.count = 7, .kind = Kind::goodbye}});
    EXPECT_TRUE(ballot.has_left(1));
    EXPECT_FALSE(ballot.has_left(0));
    ballot.add(0, vote(Kind::done));
    EXPECT_EQ(verdict_on(ballot.close_round()), "ok");

    for (int round = 0; round < 3; ++round) {
        ballot.add(0, vote(Kind::enter));
        ASSERT_TRUE(ballot.missing().empty());
        EXPECT_TRUE(
            verdict_on(ballot.close_round()).starts_with("rank_lost: rank 1 left after 7 calls"));
    }
}

TEST(Verdict, BlamesTheLowestRankThatFailedByItself) {
    EXPECT_EQ(verdict_on({vote(Kind::stopped), vote(Kind::done), failure(Status::singular, "a"),
                          failure(Status::resource, "b")}),
              "singular: rank 2: a");
}

TEST(Verdict, PutsADepartureBeforeAllElse) {
    EXPECT_TRUE(verdict_on({failure(Status::resource, "a"), vote(Kind::goodbye)})
                    .starts_with("rank_lost: rank 1 left"));
}

TEST(Verdict, NamesTheFirstRankThatDiffersFromRankZero) {
    const auto enter = [](int n) { return vote(Kind::enter, Signature("lu").with("n", n).text()); };
    EXPECT_EQ(verdict_on({enter(4), enter(4)}), "ok");
    EXPECT_EQ(verdict_on({enter(4), enter(4), enter(5), enter(6)}),
              "invalid_input: ranks disagree in lu: n is '4' on rank 0 but '5' on rank 2");
}

using Rounds = std::vector<std::vector<Note>>;

/// The verdicts of a rank that hears each sender in order, and the senders in a random order.
std::vector<std::string> verdicts_heard(const Rounds& rounds, std::mt19937& random) {
    const int ranks = narrow(std::ssize(rounds.front()));
    std::vector<int> senders;
    for (int rank = 0; rank < ranks; ++rank) senders.insert(senders.end(), rounds.size(), rank);
    std::ranges::shuffle(senders, random);

    Ballot ballot(ranks);
    std::vector<std::size_t> heard(ranks);
    std::vector<std::string> verdicts;
    for (const int sender : senders) {
        ballot.add(sender, rounds[heard[sender]++][sender]);
        if (ballot.missing().empty()) verdicts.push_back(verdict_on(ballot.close_round()));
    }
    return verdicts;
}

TEST(Ballot, VerdictsDoNotDependOnTheOrderOfArrival) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 500; ++trial) {
        Rounds rounds(1 + random() % 6, std::vector(1 + random() % 7, vote(Kind::done)));
        std::vector<std::string> expected(rounds.size(), "ok");
        for (std::size_t round = 0; round < rounds.size(); ++round) {
            for (std::size_t rank = rounds[round].size(); rank-- > 0;) {
                if (random() % 5 != 0) continue;
                rounds[round][rank] = failure(Status::resource, std::to_string(round));
                expected[round] = fmt::format("resource: rank {}: {}", rank, round);
            }
        }
        ASSERT_EQ(verdicts_heard(rounds, random), expected) << "trial " << trial;
    }
}

}  // namespace
}  // namespace lusolve
