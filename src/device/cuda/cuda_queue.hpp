#pragma once

#include <cuda_runtime_api.h>

#include "device/cuda/cuda_handle.hpp"
#include "device/cuda/launch.hpp"
#include "device/queue.hpp"

struct cublasContext;

namespace lusolve {

/// A stream, with the cuBLAS handle and the scratch memory that its kernels use.
class CudaQueue final : public Queue {
public:
    /// `urgency` counts up from the lowest priority. Row swaps get at most `swap_blocks` blocks.
    CudaQueue(int urgency, int swap_blocks);

    /// For copies alone, which need neither.
    CudaQueue();

    CudaQueue(const CudaQueue&) = delete;
    CudaQueue& operator=(const CudaQueue&) = delete;
    ~CudaQueue() override;

    static CudaQueue& from(Queue& queue) { return dynamic_cast<CudaQueue&>(queue); }

    Fence mark() override;
    Fence timestamp() override { return record(cudaEventDefault); }
    void wait(const Fence& fence) override;

    cudaStream_t stream() const { return stream_.get(); }
    cublasContext* blas() const { return blas_; }
    int swap_blocks() const { return swap_blocks_; }
    gpu::Scratch& scratch() { return scratch_; }

    /// cuBLAS's, which keeps nothing there between its calls.
    std::span<std::byte> workspace() const;

    /// From now on, for small copies. That takes a little longer than an idle copy engine.
    void copy_by_kernel();

private:
    Fence record(unsigned flags);
    void copy_bytes(View<const std::byte> from, View<std::byte> to) override;
    void zero_bytes(View<std::byte> view) override;

    CudaHandle<CUstream_st, cudaStreamDestroy> stream_;
    CudaHandle<void, cudaFree> memory_;
    gpu::Scratch scratch_;
    int swap_blocks_ = 0;
    bool copies_by_kernel_ = false;
    cublasContext* blas_ = nullptr;
};

}  // namespace lusolve
