#pragma once

#include <array>

#include "device/cuda/block_cache.hpp"
#include "device/cuda/cuda_kernels.hpp"
#include "device/cuda/cuda_queue.hpp"
#include "device/device.hpp"

namespace lusolve {

/// The CUDA back end: one GPU, with a stream for each lane.
class CudaDevice final : public Device {
public:
    CudaDevice(int ordinal, Tuning tuning);
    CudaDevice(const CudaDevice&) = delete;
    CudaDevice& operator=(const CudaDevice&) = delete;
    ~CudaDevice() override;

    CudaQueue& queue(Lane lane) override { return queues_.at(static_cast<std::size_t>(lane)); }
    KernelSet kernel_set() override { return kernels_.set(); }
    const Tuning& tuning() const override { return tuning_; }

    /// Lowering these makes a large card take the paths of a small one.
    gpu::Limits& limits() { return limits_; }

    void* allocate(Index bytes, Space space) override;
    void deallocate(void* memory, Space space) noexcept override;
    bool lock(void* memory, Index bytes) override;
    Index free_memory() override;
    bool memory_is_hosts() const override { return false; }

    void bind() override;
    bool advance(const Event& /*awaited*/) override { return false; }
    bool idle() noexcept override;
    void discard() noexcept override {}

    void push_range(const char* name) override;
    void pop_range() noexcept override;

private:
    int ordinal_;
    Tuning tuning_;
    gpu::Limits limits_;
    BlockCache blocks_;
    std::array<CudaQueue, lanes.size()> queues_;
    KernelFamily<CudaKernels> kernels_;
};

}  // namespace lusolve
