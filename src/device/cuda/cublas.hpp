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
void subtract_product(cublasHandle_t handle, AnyOperand<T> A, AnyOperand<T> B, View<T> C) {
    if (C.empty() || A.stored.empty()) return;
    alignas(sizeof(T)) const T minus_one{-1};
    alignas(sizeof(T)) const T one{1};
    check(cublasGemmEx(handle, operation(A.op), operation(B.op), narrow(C.rows), narrow(C.cols),
                       narrow(A.cols()), &minus_one, A.stored.data, data_type<T>,
                       narrow(A.stored.ld), B.stored.data, data_type<T>, narrow(B.stored.ld), &one,
                       C.data, data_type<T>, narrow(C.ld),
                       holds_single(type_of<T>) ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F,
                       CUBLAS_GEMM_DEFAULT),
          "multiplying");
}

}  // namespace lusolve::cublas
