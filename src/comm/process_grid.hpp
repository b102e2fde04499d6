#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <fmt/core.h>

namespace lusolve {

/// The ranks that a transfer stays within.
enum class Scope : std::uint8_t {
    row,     ///< This rank's process row. Positions in it are process columns.
    column,  ///< This rank's process column. Positions in it are process rows.
};

struct GridShape {
    int rows = 1;
    int cols = 1;

    std::string text() const { return fmt::format("{}x{}", rows, cols); }
    friend bool operator==(GridShape, GridShape) = default;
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

    std::vector<int> members(Scope scope) const {
        std::vector<int> ranks(size(scope));
        for (int position = 0; position < size(scope); ++position) {
            ranks[position] = rank_at(scope, position);
        }
        return ranks;
    }
};

}  // namespace lusolve
