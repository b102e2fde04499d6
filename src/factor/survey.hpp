#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "comm/device_matrix.hpp"

namespace lusolve {

/// What one pass over a matrix finds, the same on every rank.
struct Survey {
    struct Position {
        Index row;
        Index col;
    };

    std::vector<Sizes> rows;
    std::vector<Sizes> columns;
    std::optional<Position> not_finite;  ///< The first such entry, going down the columns.

    /// The largest row sum and column sum. Where one overflows, the largest double: a lower bound.
    double infinity_norm() const { return largest_sum(rows); }
    double one_norm() const { return largest_sum(columns); }

private:
    double largest_sum(const std::vector<Sizes>& lines) const;
};

/// Collective. Of A with its rows scaled, if there are `row_scales`.
template <class T>
Survey survey(Engine& engine, const DeviceMatrix<T>& A, const std::vector<double>& row_scales = {});

/// Throws `invalid_input`, naming the entry, if the matrix called `name` has a NaN or an infinity.
void require_finite(const Survey& survey, std::string_view name);

/// The pre-check. As `require_finite`; then throws `singular`, naming a zero row or column.
/// Elimination itself would meet a zero row only at its last pivot.
void precheck(const Survey& survey, std::string_view name);

}  // namespace lusolve
