#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "comm/matrix.hpp"

namespace lusolve {

/// What one pass over a matrix finds, the same on every rank. |a| is infinite if and only if the
/// entry a is not finite.
struct Survey {
    struct Position {
        Index row;
        Index col;
    };

    std::vector<double> row_sums;        ///< Of |a|.
    std::vector<double> column_maxima;   ///< Of |a|.
    std::optional<Position> not_finite;  ///< The first such entry, going down the columns.

    /// The largest row sum. Where that overflows, the largest double, which is a lower bound.
    double infinity_norm() const;
};

/// Collective.
template <class T>
Survey survey(Context& context, const Matrix<T>& A);

/// Throws `invalid_input`, naming the entry, if the matrix called `name` has a NaN or an infinity.
void require_finite(const Survey& survey, std::string_view name);

/// The pre-check. As `require_finite`; then throws `singular`, naming a zero row or column.
/// Elimination itself would meet a zero row only at its last pivot.
void precheck(const Survey& survey, std::string_view name);

}  // namespace lusolve
