#pragma once

#include <array>
#include <string>

#include "device/device.hpp"
#include "device/host/host_kernels.hpp"
#include "device/host/host_queue.hpp"

namespace lusolve {

Tuning host_tuning();

/// The CPU back end. Queued work runs while its owner waits, most urgent lane first.
class HostDevice : public Device {
public:
    explicit HostDevice(Tuning tuning = host_tuning()) : tuning_(std::move(tuning)) {}

    HostQueue& queue(Lane lane) override { return queues_.at(static_cast<std::size_t>(lane)); }
    KernelSet kernel_set() override { return kernels_.set(); }
    const Tuning& tuning() const override { return tuning_; }

    void* allocate(Index bytes, Space space) override;
    void deallocate(void* memory, Space space) noexcept override;
    Index free_memory() override;
    bool memory_is_hosts() const override { return true; }

    void bind() override {}
    bool advance(const Event& awaited) override;
    bool idle() noexcept override;
    void discard() noexcept override;

private:
    Tuning tuning_;
    std::array<HostQueue, lanes.size()> queues_;
    KernelFamily<HostKernels> kernels_;
};

/// The BLAS library's own description of its version and kernels.
std::string blas_version();

/// Lowers the number of threads that BLAS uses in this process to at most `threads`.
void limit_blas_threads(int threads);

}  // namespace lusolve
