#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "comm/protocol/note.hpp"
#include "comm/protocol/roster.hpp"

namespace lusolve {

/// Collects votes, round by round. A round's outcome depends on its votes alone, and every rank
/// gets the same votes, so every rank reaches the same outcome. A peer may be a round ahead.
class Ballot {
public:
    explicit Ballot(int ranks) : votes_(ranks) {}

    void add(int rank, Note vote) { votes_.at(rank).push_back(std::move(vote)); }

    bool has_voted(int rank) const { return !votes_.at(rank).empty(); }
    bool has_left(int rank) const;

    /// The ranks whose vote in this round is still to come.
    std::vector<int> missing() const;

    bool anyone_failed() const;

    /// Ends a complete round, and returns its votes by rank.
    std::vector<Note> close_round();

private:
    std::vector<std::deque<Note>> votes_;
};

/// What went wrong in a round, if anything: a departure, else the failure of the lowest
/// rank that failed by itself, else the first difference between rank 0's call and another's.
std::optional<Error> verdict(const std::vector<Note>& votes, const Roster& roster);

}  // namespace lusolve
