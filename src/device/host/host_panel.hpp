#pragma once

#include <limits>
#include <utility>

#include "device/host/blas.hpp"

/// The CPU's panel. It is ours because OpenBLAS's GETRF inverts a subnormal pivot into NaN.
namespace lusolve::host {

/// Whether 1 / x is safe to form.
template <class T>
bool has_reciprocal(T x) {
    return std::abs(x) >= std::numeric_limits<Real<T>>::min();
}

/// The first entry with the largest |re| + |im|. A NaN wins only in first place (I?AMAX).
template <class T>
Index find_pivot(View<T> column) {
    const auto size = [](T x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); };
    Index pivot = 0;
    Real<T> largest = size(column(0, 0));
    for (Index i = 1; i < column.rows; ++i) {
        if (size(column(i, 0)) > largest) {
            largest = size(column(i, 0));
            pivot = i;
        }
    }
    return pivot;
}

template <class T>
void divide_below_diagonal(View<T> column) {
    const T pivot = column(0, 0);
    if (has_reciprocal(pivot)) {
        const T reciprocal = T{1} / pivot;
        for (Index i = 1; i < column.rows; ++i) column(i, 0) *= reciprocal;
    } else {
        for (Index i = 1; i < column.rows; ++i) column(i, 0) /= pivot;
    }
}

template <class T>
void swap_rows(View<T> A, const Index* pivots, Range steps) {
    for (Index j = 0; j < A.cols; ++j) {
        for (Index i = steps.begin; i < steps.end; ++i) std::swap(A(i, j), A(pivots[i], j));
    }
}

/// Factors `columns` of the panel, from their diagonal down, by halves. Returns LAPACK's `info`.
template <class T>
Index factor_columns(View<T> A, Range columns, Index* pivots, bool searches) {
    if (columns.size() == 1) {
        const Index j = columns.begin;
        const View<T> column = A.block({j, A.rows}, columns);
        pivots[j] = j + (searches ? find_pivot(column) : 0);
        std::swap(A(j, j), A(pivots[j], j));
        if (A(j, j) == T{}) return j + 1;
        divide_below_diagonal(column);
        return 0;
    }
    const Range left{columns.begin, columns.begin + columns.size() / 2};
    const Range right{left.end, columns.end};
    const Range below{left.end, A.rows};

    const Index left_info = factor_columns(A, left, pivots, searches);
    swap_rows(A.column_range(right), pivots, left);
    blas::solve_triangle(Triangle::unit_lower, A.block(left, left), A.block(left, right));
    blas::subtract_product(A.block(below, left), A.block(left, right), A.block(below, right));
    const Index right_info = factor_columns(A, right, pivots, searches);
    swap_rows(A.column_range(left), pivots, right);
    return left_info != 0 ? left_info : right_info;
}

}  // namespace lusolve::host
