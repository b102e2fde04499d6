#pragma once

#include <cublas_v2.h>

#include "grid/error.hpp"
#include "grid/scalar.hpp"
#include "grid/view.hpp"

namespace lusolve::cublas {

inline void check(cublasStatus_t status, const char* doing) {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    throw Error(Status::resource, "cuBLAS failed while {}: {}", doing,
                cublasGetStatusString(status));
}

template <class T>
constexpr cudaDataType data_type = pick<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);

/// C -= A op(B), in the type's own arithmetic.
template <class T>
void subtract_product(cublasHandle_t handle, ConstView<T> A, ConstView<T> B, View<T> C,
                      cublasOperation_t op = CUBLAS_OP_N) {
    if (C.empty() || A.empty()) return;
    alignas(sizeof(T)) const T minus_one{-1};
    alignas(sizeof(T)) const T one{1};
    check(cublasGemmEx(handle, CUBLAS_OP_N, op, narrow(C.rows), narrow(C.cols), narrow(A.cols),
                       &minus_one, A.data, data_type<T>, narrow(A.ld), B.data, data_type<T>,
                       narrow(B.ld), &one, C.data, data_type<T>, narrow(C.ld),
                       holds_single(type_of<T>) ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F,
                       CUBLAS_GEMM_DEFAULT),
          "multiplying");
}

}  // namespace lusolve::cublas
