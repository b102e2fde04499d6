#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "grid/index.hpp"

namespace lusolve {

/// The row swaps of a factorization. Every rank holds all of them.
struct Pivots {
    std::vector<Index> rows;  ///< Row i was swapped with rows[i], for i = 0, 1, ... in turn.
    Index info = 0;           ///< The first column with a zero pivot, from 1; 0 if there is none.
    Pivoting rule = Pivoting::partial;
};

struct RowMove {
    Index from;
    Index to;
};

/// Composes swaps into one permutation, so that each row moves once and all move together.
class RowPermutation {
public:
    explicit RowPermutation(Index rows) : destination_(rows) {
        std::iota(destination_.begin(), destination_.end(), Index{0});
    }

    /// Puts the swaps of `steps` ahead of those so far.
    void prepend(const Pivots& pivots, Range steps) {
        for (Index i = steps.end - 1; i >= steps.begin; --i) {
            std::swap(destination_[i], destination_[pivots.rows[i]]);
        }
    }

    /// What the permutation does, given that it leaves the rows before `first` alone. The moves are
    /// in the order of their targets, since scattered writes cost more than scattered reads.
    void list_moves(std::vector<RowMove>& moves, Index first = 0) const {
        moves.reserve(destination_.size());
        moves.resize(std::ssize(destination_) - first);
        for (Index row = first; row < std::ssize(destination_); ++row) {
            moves[destination_[row] - first] = {row, destination_[row]};
        }
        std::erase_if(moves, [](const RowMove& move) { return move.from == move.to; });
    }

    /// What the swaps of `steps` do by themselves, at a cost that does not grow with the number
    /// of rows. The permutation must be the identity, and stays so.
    std::vector<RowMove> moves_of(const Pivots& pivots, Range steps) {
        prepend(pivots, steps);
        std::vector<RowMove> found;
        const auto take = [&](Index row) {
            if (destination_[row] != row) {
                found.push_back({row, std::exchange(destination_[row], row)});
            }
        };
        for (Index i = steps.begin; i < steps.end; ++i) take(i);
        for (Index i = steps.begin; i < steps.end; ++i) take(pivots.rows[i]);
        return found;
    }

private:
    std::vector<Index> destination_;
};

}  // namespace lusolve
