#pragma once

#include <memory>

#include "device/cuda/split.hpp"

struct cublasContext;

namespace lusolve {

/// Products of halves into floats. cuBLAS picks a kernel for each shape, and loads it on first use,
/// which takes several milliseconds. That pays only for large products, so the others all keep to
/// one kernel.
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
