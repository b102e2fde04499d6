#pragma once

#include <cblas.h>

#include "device/kernels.hpp"
#include "grid/scalar.hpp"

/// BLAS on views, at once and on the calling thread.
namespace lusolve::blas {

/// CBLAS takes real scalars by value and complex ones by address.
template <class T>
auto argument(const T& scalar) {
    if constexpr (is_complex<T>) {
        return &scalar;
    } else {
        return scalar;
    }
}

inline CBLAS_TRANSPOSE argument(Op op) {
    if (op == Op::none) return CblasNoTrans;
    return op == Op::transpose ? CblasTrans : CblasConjTrans;
}

template <class T>
void multiply(T alpha, AnyOperand<T> A, ConstView<T> B, T beta, View<T> C) {
    if (C.empty()) return;
    const View<const T> a = A.stored;
    if (C.cols == 1 && beta == T{1}) {
        pick<T>(cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv)(
            CblasColMajor, argument(A.op), narrow(a.rows), narrow(a.cols), argument(alpha), a.data,
            narrow(a.ld), B.data, 1, argument(beta), C.data, 1);
        return;
    }
    pick<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
        CblasColMajor, argument(A.op), CblasNoTrans, narrow(C.rows), narrow(C.cols), narrow(B.rows),
        argument(alpha), a.data, narrow(a.ld), B.data, narrow(B.ld), argument(beta), C.data,
        narrow(C.ld));
}

template <class T>
void subtract_product(AnyOperand<T> A, ConstView<T> B, View<T> C) {
    if (!B.empty()) multiply(T{-1}, A, B, T{1}, C);
}

template <class T>
void solve_triangle(Triangle triangle, AnyOperand<T> A, View<T> B) {
    if (B.empty()) return;
    const bool lower = triangle == Triangle::unit_lower;
    const T one{1};
    pick<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)(
        CblasColMajor, CblasLeft, lower ? CblasLower : CblasUpper, argument(A.op),
        lower ? CblasUnit : CblasNonUnit, narrow(B.rows), narrow(B.cols), argument(one),
        A.stored.data, narrow(A.stored.ld), B.data, narrow(B.ld));
}

}  // namespace lusolve::blas
