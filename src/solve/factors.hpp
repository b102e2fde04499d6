#pragma once

#include <algorithm>
#include <vector>

#include "comm/device_matrix.hpp"
#include "factor/pivots.hpp"
#include "grid/dense.hpp"

namespace lusolve {

/// The diagonal matrices of R A C, the same on every rank. Their entries are powers of two, so
/// scaling rounds nothing. An empty list stands for the identity.
struct Scaling {
    std::vector<double> rows;
    std::vector<double> columns;

    bool empty() const { return rows.empty() && columns.empty(); }

    /// That of op(A).
    Scaling after(Op op) const { return op == Op::none ? *this : Scaling{columns, rows}; }
};

inline double scale_at(const std::vector<double>& scales, Index i) {
    return scales.empty() ? 1 : scales[i];
}

/// The least and the largest, in a type in which their products neither overflow nor vanish.
inline std::pair<long double, long double> range_of(const std::vector<double>& scales) {
    if (scales.empty()) return {1, 1};
    const auto [least, largest] = std::ranges::minmax(scales);
    return {least, largest};
}

/// P R A C Q = L U.
template <class T>
struct Factors {
    DeviceMatrix<T>& LU;
    Pivots pivots;
    Scaling scaling{};
    Pivots column_swaps{};  ///< Q. Usually there are none.

    const Pivots& swaps_of_equations(Op op) const { return op == Op::none ? pivots : column_swaps; }
    const Pivots& swaps_of_unknowns(Op op) const { return op == Op::none ? column_swaps : pivots; }
};

template <class T>
void swap_rows(const Pivots& swaps, Dense<T>& X) {
    for (Index j = 0; j < X.cols; ++j) {
        for (Index i = 0; i < std::ssize(swaps.rows); ++i) std::swap(X(i, j), X(swaps.rows[i], j));
    }
}

template <class T>
void unswap_rows(const Pivots& swaps, Dense<T>& X) {
    for (Index j = 0; j < X.cols; ++j) {
        for (Index i = std::ssize(swaps.rows); i-- > 0;) std::swap(X(i, j), X(swaps.rows[i], j));
    }
}

}  // namespace lusolve
