#include "device/cuda/half_product.hpp"

#include <cstdint>

#include <cublasLt.h>

#include "device/cuda/cublas.hpp"

namespace lusolve {
namespace {

constexpr const char* multiplying = "multiplying halves";

cublasLtMatrixLayoutOpaque_t layout_of(cudaDataType type, Index rows, Index cols, Index ld) {
    cublasLtMatrixLayoutOpaque_t layout;
    cublas::check(cublasLtMatrixLayoutInit(&layout, type, rows, cols, ld), multiplying);
    return layout;
}

cublasLtMatmulDescOpaque_t operation_on(std::int32_t multiprocessors) {
    cublasLtMatmulDescOpaque_t operation;
    cublas::check(cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F), multiplying);
    const auto set = [&](cublasLtMatmulDescAttributes_t attribute, std::int32_t value) {
        cublas::check(cublasLtMatmulDescSetAttribute(&operation, attribute, &value, sizeof value),
                      multiplying);
    };
    set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);
    set(CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, multiprocessors);
    return operation;
}

void multiply_by_shape(cublasHandle_t handle, int multiprocessors, const gpu::SplitScalars* scalars,
                       View<gpu::Half> A, View<gpu::Half> B, View<float> C) {
    cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
    cublasSetSmCountTarget(handle, multiprocessors);
    const cublasStatus_t status = cublasGemmEx(
        handle, CUBLAS_OP_N, CUBLAS_OP_N, narrow(C.rows), narrow(C.cols), narrow(A.cols),
        &scalars->alpha, A.data, CUDA_R_16F, narrow(A.ld), B.data, CUDA_R_16F, narrow(B.ld),
        &scalars->beta, C.data, CUDA_R_32F, narrow(C.ld), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    cublasSetSmCountTarget(handle, 0);
    cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
    cublas::check(status, multiplying);
}

}  // namespace

struct HalfProduct::Choice {
    /// For operands on 16-byte boundaries, and with no workspace.
    explicit Choice(cublasLtHandle_t handle) {
        constexpr Index order = 16384;
        constexpr Index depth = 3072;
        auto operation = operation_on(0);
        auto a = layout_of(CUDA_R_16F, order, depth, order);
        auto b = layout_of(CUDA_R_16F, depth, order, depth);
        auto c = layout_of(CUDA_R_32F, order, order, order);
        cublasLtMatmulPreferenceOpaque_t preference;
        cublas::check(cublasLtMatmulPreferenceInit(&preference), multiplying);
        for (const auto operand : {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                                   CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                                   CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
                                   CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
            cublas::check(cublasLtMatmulPreferenceSetAttribute(&preference, operand, &alignment,
                                                               sizeof alignment),
                          multiplying);
        }
        cublas::check(cublasLtMatmulAlgoGetHeuristic(handle, &operation, &a, &b, &c, &c,
                                                     &preference, 1, &best, &found),
                      multiplying);
    }

    bool suits(View<float> C, Index depth) const {
        constexpr Index most_entries = Index{1} << 26;
        const auto bits = reinterpret_cast<std::uintptr_t>(C.data) | (C.ld * sizeof(float)) |
                          (depth * sizeof(gpu::Half));
        return found > 0 && bits % alignment == 0 && C.rows * C.cols <= most_entries;
    }

    static constexpr std::uint32_t alignment = 16;

    cublasLtMatmulHeuristicResult_t best{};
    int found = 0;
};

HalfProduct::HalfProduct() = default;
HalfProduct::~HalfProduct() = default;

void HalfProduct::multiply(cublasContext* blas, cudaStream_t stream, int multiprocessors,
                           const gpu::SplitScalars* scalars, View<gpu::Half> A, View<gpu::Half> B,
                           View<float> C) {
    auto* const handle = reinterpret_cast<cublasLtHandle_t>(blas);  // as its manual allows
    if (!choice_) choice_ = std::make_unique<Choice>(handle);
    if (!choice_->suits(C, A.cols)) {
        return multiply_by_shape(blas, multiprocessors, scalars, A, B, C);
    }
    auto operation = operation_on(multiprocessors);
    auto a = layout_of(CUDA_R_16F, A.rows, A.cols, A.ld);
    auto b = layout_of(CUDA_R_16F, B.rows, B.cols, B.ld);
    auto c = layout_of(CUDA_R_32F, C.rows, C.cols, C.ld);
    cublas::check(
        cublasLtMatmul(handle, &operation, &scalars->alpha, A.data, &a, B.data, &b, &scalars->beta,
                       C.data, &c, C.data, &c, &choice_->best.algo, nullptr, 0, stream),
        multiplying);
}

}  // namespace lusolve
