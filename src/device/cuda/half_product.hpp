#pragma once

#include <memory>

#include "device/cuda/split.hpp"

struct cublasContext;

namespace lusolve {

/// Products of halves into floats, all by the kernel that cuBLAS likes best for a large one. Left
/// to choose by shape, it would load a dozen kernels in mid-factorization, at several milliseconds
/// each.
class HalfProduct {
public:
    HalfProduct();
    HalfProduct(const HalfProduct&) = delete;
    HalfProduct& operator=(const HalfProduct&) = delete;
    ~HalfProduct();

    /// C = alpha A B + beta C, on that many multiprocessors, or on all for 0.
    void multiply(cublasContext* blas, cudaStream_t stream, int multiprocessors,
                  const gpu::SplitScalars* scalars, View<gpu::Half> A, View<gpu::Half> B,
                  View<float> C);

private:
    struct Choice;
    std::unique_ptr<Choice> choice_;
};

}  // namespace lusolve
