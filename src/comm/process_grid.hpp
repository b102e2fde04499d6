#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lusolve/types.hpp"

namespace lusolve {

/// The ranks that a transfer stays within.
enum class Scope : std::uint8_t {
    row,     ///< This rank's process row. Positions in it are process columns.
    column,  ///< This rank's process column. Positions in it are process rows.
};

/// Ranks on a grid, column by column: neighbouring ranks, which launchers put on one host, share
/// a process column and so the row exchanges.
struct ProcessGrid {
    GridShape shape;
    int rank = 0;

    int row() const { return rank % shape.rows; }
    int col() const { return rank / shape.rows; }
    int rank_at(int row, int col) const { return row + col * shape.rows; }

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
};

}  // namespace lusolve
