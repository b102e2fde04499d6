#pragma once

#include <cublas_v2.h>

#include "grid/error.hpp"
#include "grid/operand.hpp"
#include "grid/scalar.hpp"

namespace lusolve::cublas {

inline void check(cublasStatus_t status, const char* doing) {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    throw failure(Status::resource, "cuBLAS failed while {}: {}", doing,
                  cublasGetStatusString(status));
}

template <class T>
constexpr cudaDataType data_type = pick<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);

inline cublasOperation_t operation(Op op) {
    if (op == Op::none) return CUBLAS_OP_N;
    return op == Op::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

/// In the type's own arithmetic.
template <class T>
void multiply(cublasHandle_t handle, T alpha, AnyOperand<T> A, AnyOperand<T> B, T beta, View<T> C) {
    if (C.empty() || (A.stored.empty() && beta == T{1})) return;
    alignas(sizeof(T)) const T aligned_alpha = alpha;
    alignas(sizeof(T)) const T aligned_beta = beta;
    check(cublasGemmEx(handle, operation(A.op), operation(B.op), narrow(C.rows), narrow(C.cols),
                       narrow(A.cols()), &aligned_alpha, A.stored.data, data_type<T>,
                       narrow(A.stored.ld), B.stored.data, data_type<T>, narrow(B.stored.ld),
                       &aligned_beta, C.data, data_type<T>, narrow(C.ld),
                       holds_single(type_of<T>) ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F,
                       CUBLAS_GEMM_DEFAULT),
          "multiplying");
}

template <class T>
void subtract_product(cublasHandle_t handle, AnyOperand<T> A, AnyOperand<T> B, View<T> C) {
    multiply(handle, T{-1}, A, B, T{1}, C);
}

}  // namespace lusolve::cublas
