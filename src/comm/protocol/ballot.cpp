#include "comm/protocol/ballot.hpp"

#include <algorithm>

#include "comm/protocol/signature.hpp"

namespace lusolve {

bool Ballot::has_left(int rank) const {
    return has_voted(rank) && votes_.at(rank).back().head.kind == Note::Kind::goodbye;
}

std::vector<int> Ballot::missing() const {
    std::vector<int> ranks;
    for (int rank = 0; rank < std::ssize(votes_); ++rank) {
        if (!has_voted(rank)) ranks.push_back(rank);
    }
    return ranks;
}

bool Ballot::anyone_failed() const {
    return std::ranges::any_of(votes_, [](const std::deque<Note>& votes) {
        return !votes.empty() && votes.front().head.kind == Note::Kind::failed;
    });
}

std::vector<Note> Ballot::close_round() {
    std::vector<Note> round;
    for (std::deque<Note>& votes : votes_) {
        round.push_back(votes.front());
        if (votes.front().head.kind != Note::Kind::goodbye) votes.pop_front();
    }
    return round;
}

std::optional<Error> verdict(const std::vector<Note>& votes, const Roster& roster) {
    const auto first = [&](Note::Kind kind) -> std::optional<int> {
        for (int rank = 0; rank < std::ssize(votes); ++rank) {
            if (votes[rank].head.kind == kind) return rank;
        }
        return std::nullopt;
    };
    if (const auto rank = first(Note::Kind::goodbye)) {
        return failure(Status::rank_lost,
                       "{} left after {} calls, while others go on: it destroyed its context or "
                       "called MPI_Finalize; every rank must make every call",
                       roster.name(*rank), votes[*rank].head.count);
    }
    if (const auto rank = first(Note::Kind::failed)) {
        return failure(votes[*rank].head.status, "{}: {}", roster.name(*rank), votes[*rank].text);
    }
    const Signature expected(votes.front().text);
    for (int rank = 1; rank < std::ssize(votes); ++rank) {
        if (votes[rank].text == expected.text()) continue;
        return failure(
            Status::invalid_input, "{}",
            expected.difference(roster.name(0), Signature(votes[rank].text), roster.name(rank)));
    }
    return std::nullopt;
}

}  // namespace lusolve
