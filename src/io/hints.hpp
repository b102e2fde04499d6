#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "io/matrix_header.hpp"

namespace lusolve {

inline constexpr std::array<std::pair<std::string_view, Decimal>, 2> decimal_marks{
    {{"point", Decimal::point}, {"comma", Decimal::comma}}};

/// What the options and the rest of the system say of a matrix, for files that do not say it all.
struct Hints {
    std::optional<Index> rows;
    std::optional<Index> cols;
    bool is_square = false;

    /// `rows` and `cols` come from --shape, so the file may be nothing but a list of entries.
    bool shape_is_given = false;

    std::optional<ScalarType> type;
    std::optional<StorageOrder> order;
    std::optional<Decimal> decimal;

    /// Called, and may throw, after about every MiB of long work. Readers keep it.
    std::function<void()> pulse = [] {};

    bool fit(Index m, Index n) const {
        return m == rows.value_or(m) && n == cols.value_or(n) && (!is_square || m == n);
    }
};

}  // namespace lusolve
