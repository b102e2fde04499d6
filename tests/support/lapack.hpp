#pragma once

#include <algorithm>
#include <complex>
#include <vector>

#include <gtest/gtest.h>

#include "device/host/blas.hpp"
#include "factor/lu.hpp"
#include "solve/solve.hpp"
#include "support/dense.hpp"

// GETRF2 is netlib's own code in every LAPACK; OpenBLAS replaces GETRF with one that differs.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void sgetrf2_(const int*, const int*, void*, const int*, int*, int*);
void dgetrf2_(const int*, const int*, void*, const int*, int*, int*);
void cgetrf2_(const int*, const int*, void*, const int*, int*, int*);
void zgetrf2_(const int*, const int*, void*, const int*, int*, int*);
}
// NOLINTEND(readability-identifier-naming)

/// Oracles that share no code with the distributed algorithms.
namespace lusolve::testing {

using Scalars = ::testing::Types<float, double, std::complex<float>, std::complex<double>>;

/// Reference LAPACK's factorization, in place.
template <class T>
Pivots lapack_factor(Dense<T>& A) {
    const int m = narrow(A.rows);
    const int n = narrow(A.cols);
    const int ld = std::max(m, 1);
    std::vector<int> ipiv(std::min(m, n));
    int info = 0;
    pick<T>(sgetrf2_, dgetrf2_, cgetrf2_, zgetrf2_)(&m, &n, A.entries.data(), &ld, ipiv.data(),
                                                    &info);
    Pivots pivots{.info = info};
    for (const int row : ipiv) pivots.rows.push_back(row - 1);
    return pivots;
}

template <class T>
void apply_swaps(const Pivots& pivots, Dense<T>& A) {
    for (Index j = 0; j < A.cols; ++j) {
        for (Index i = 0; i < std::ssize(pivots.rows); ++i) {
            std::swap(A(i, j), A(pivots.rows[i], j));
        }
    }
}

template <class T>
Dense<T> lapack_solve(Dense<T> A, Dense<T> B) {
    apply_swaps(lapack_factor(A), B);
    blas::solve_triangle(Triangle::unit_lower, A.view(), B.view());
    blas::solve_triangle(Triangle::upper, A.view(), B.view());
    return B;
}

/// op(A).
template <class T>
Dense<T> applied(Op op, const Dense<T>& A) {
    if (op == Op::none) return A;
    Dense<T> flipped(A.cols, A.rows);
    for (Index j = 0; j < A.cols; ++j) {
        for (Index i = 0; i < A.rows; ++i) {
            flipped(j, i) = op == Op::adjoint ? conjugate(A(i, j)) : A(i, j);
        }
    }
    return flipped;
}

/// The Frobenius norm.
template <class T>
double norm(const Dense<T>& A) {
    long double sum = 0;
    for (const T& x : A.entries) sum += std::norm(std::complex<long double>(x));
    return double(std::sqrt(sum));
}

template <class T>
Dense<T> difference(Dense<T> A, const Dense<T>& B) {
    std::ranges::transform(A.entries, B.entries, A.entries.begin(), std::minus{});
    return A;
}

template <class T>
double distance(const Dense<T>& A, const Dense<T>& expected) {
    return norm(difference(A, expected)) / norm(expected);
}

/// C - A B.
template <class T>
Dense<T> minus_product(Dense<T> C, const Dense<T>& A, const Dense<T>& B) {
    blas::subtract_product(A.view(), B.view(), C.view());
    return C;
}

template <class T>
Dense<T> product(const Dense<T>& A, const Dense<T>& B) {
    const Dense<T> zero(A.rows, B.cols);
    return difference(zero, minus_product(zero, A, B));
}

/// |P A - L U| / (epsilon |A|).
template <class T>
double factor_error(Dense<T> A, const Dense<T>& LU, const Pivots& pivots) {
    const Index order = std::min(A.rows, A.cols);
    if (order == 0) return 0;
    Dense<T> L(A.rows, order);
    Dense<T> U(order, A.cols);
    for (Index j = 0; j < A.cols; ++j) {
        for (Index i = 0; i < A.rows; ++i) (i > j ? L : U)(i, j) = LU(i, j);
    }
    for (Index i = 0; i < order; ++i) L(i, i) = 1;
    apply_swaps(pivots, A);
    return norm(minus_product(A, L, U)) / norm(A) / unit_roundoff<T>;
}

/// Expects the factors of A to be reference LAPACK's: the same `info`, the same pivots (unless
/// single precision has had time to round near-ties apart), and an error at its level.
template <class T>
void expect_lapacks_factors(const Dense<T>& A, const Dense<T>& LU, const Pivots& pivots) {
    Dense<T> reference = A;
    const Pivots expected = lapack_factor(reference);
    EXPECT_EQ(pivots.info, expected.info);
    if (!holds_single(type_of<T>) || std::min(A.rows, A.cols) <= 200) {
        EXPECT_EQ(pivots.rows, expected.rows);
    }
    ASSERT_EQ(pivots.rows.size(), expected.rows.size());
    EXPECT_LE(factor_error(A, LU, pivots), 3 * factor_error(A, reference, expected) + 2);
}

/// Collective. Plans and factors.
template <class T>
Pivots lu_factor(Engine& engine, DeviceMatrix<T>& A, const EliminationOptions& options = {}) {
    return LuPlan<T>(engine, A.layout()).factor(A, options);
}

/// Emulated products at any size.
template <class T>
UpdateMethod forced(Engine& engine, const Layout& layout, double room = INFINITY) {
    return fit_to_factorization<T>({.depth = Encoded::most_depth, .is_forced = true}, layout,
                                   engine.device().tuning(), [room] { return room; });
}

/// For a streamed A, in slabs of that many units.
template <class T>
LuMethod in_slabs(Engine& engine, const DeviceMatrix<T>& A, Index units, bool emulates = false) {
    const Index buffer = A.buffer()->columns;
    return {.update = {.depth = emulates ? buffer : 0, .is_forced = emulates},
            .streaming = {units * slab_unit(A.layout(), engine.device().tuning(), buffer), buffer}};
}

/// Collective. Overwrites A with its factors, and B with the solution.
template <class T>
void factor_and_solve(Engine& engine, DeviceMatrix<T>& A, DeviceMatrix<T>& B) {
    lu_solve(engine, Factors<T>{A, lu_factor(engine, A)}, B);
}

/// Under partial pivoting its last column doubles at each step.
template <class T>
Dense<T> wilkinson(Index n) {
    Dense<T> A = identity<T>(n);
    for (Index i = 0; i < n; ++i) {
        for (Index j = 0; j < i; ++j) A(i, j) = -1;
        A(i, n - 1) = 1;
    }
    return A;
}

}  // namespace lusolve::testing
