#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "lusolve/types.hpp"

namespace lusolve {

/// The ranks that a transfer stays within.
enum class Scope : std::uint8_t {
    row,     ///< This rank's process row. Positions in it are process columns.
    column,  ///< This rank's process column. Positions in it are process rows.
};

/// Some or all of a team's ranks on a grid, as one rank sees it.
class ProcessGrid {
public:
    /// The first ranks, column by column: neighbouring ranks, which launchers put on one host,
    /// share a process column and so the row exchanges.
    ProcessGrid(GridShape grid_shape, int my_rank)
        : shape(grid_shape), rank(my_rank), place_(my_rank) {}

    /// Any ranks, listed column by column. `my_rank` need not be among them.
    ProcessGrid(GridShape grid_shape, int my_rank, std::vector<int> ranks)
        : shape(grid_shape), rank(my_rank), ranks_(std::move(ranks)) {
        const auto mine = std::ranges::find(ranks_, rank);
        if (mine != ranks_.end()) place_ = static_cast<int>(mine - ranks_.begin());
    }

    /// How many ranks the shape must have room for: those listed, or else the whole team.
    int ranks_given(int team_size) const {
        return ranks_.empty() ? team_size : static_cast<int>(ranks_.size());
    }

    bool has_me() const { return place_ >= 0; }

    /// -1 on a rank that is not on the grid.
    int row() const { return has_me() ? place_ % shape.rows : -1; }
    int col() const { return has_me() ? place_ / shape.rows : -1; }

    int rank_at(int row, int col) const {
        const int place = row + col * shape.rows;
        return ranks_.empty() ? place : ranks_[place];
    }

    int size(Scope scope) const { return scope == Scope::row ? shape.cols : shape.rows; }
    int position(Scope scope) const { return scope == Scope::row ? col() : row(); }

    int rank_at(Scope scope, int position) const {
        return scope == Scope::row ? rank_at(row(), position) : rank_at(position, col());
    }

    /// The ranks of the whole grid, column by column.
    std::vector<int> members() const {
        std::vector<int> ranks;
        for (int col = 0; col < shape.cols; ++col) {
            for (int row = 0; row < shape.rows; ++row) ranks.push_back(rank_at(row, col));
        }
        return ranks;
    }

    std::vector<int> members(Scope scope) const {
        std::vector<int> ranks(size(scope));
        for (int position = 0; position < size(scope); ++position) {
            ranks[position] = rank_at(scope, position);
        }
        return ranks;
    }

    friend bool operator==(const ProcessGrid& a, const ProcessGrid& b) {
        return a.shape == b.shape && a.members() == b.members();
    }

    GridShape shape;
    int rank;

private:
    std::vector<int> ranks_;  ///< Empty for the first ranks.
    int place_ = -1;
};

}  // namespace lusolve
