#include "device/cuda/cuda_device.hpp"

#include <algorithm>

#include <nvtx3/nvToolsExt.h>

#include "device/cuda/cuda_check.hpp"
#include "device/cuda/page_locks.hpp"
#include "device/host/host_memory.hpp"

namespace lusolve {
namespace {

int attribute(int ordinal, cudaDeviceAttr which) {
    int value = 0;
    check_cuda(cudaDeviceGetAttribute(&value, which, ordinal), "opening the GPU");
    return value;
}

gpu::Limits open(int ordinal) {
    check_cuda(cudaSetDevice(ordinal), "opening the GPU");
    const int multiprocessors = attribute(ordinal, cudaDevAttrMultiProcessorCount);
    return {.multiprocessors = multiprocessors,
            .shared_bytes = attribute(ordinal, cudaDevAttrMaxSharedMemoryPerBlockOptin),
            .most_panel_blocks =
                attribute(ordinal, cudaDevAttrCooperativeLaunch) != 0 ? multiprocessors * 3 / 4 : 0,
            .cluster_blocks = gpu::largest_panel_cluster(),
            .has_warpgroups = attribute(ordinal, cudaDevAttrComputeCapabilityMajor) == 9};
}

}  // namespace

// Row swaps wait on memory, not on arithmetic: beside an update they get a few multiprocessors.
CudaDevice::CudaDevice(int ordinal, Tuning tuning)
    : ordinal_(ordinal),
      tuning_(std::move(tuning)),
      limits_(open(ordinal)),
      queues_{CudaQueue(2, 2 * limits_.multiprocessors),
              CudaQueue(1, std::max(limits_.multiprocessors / 4, 1)),
              CudaQueue(0, 2 * limits_.multiprocessors), CudaQueue(), CudaQueue()},
      kernels_(limits_) {
    // Without warpgroups, emulation is sure to gain only on a card with few double-precision units.
    if (limits_.has_warpgroups) return;
    const bool has_slow_doubles =
        attribute(ordinal, cudaDevAttrSingleToDoublePrecisionPerfRatio) >= 16;
    auto& [s, d, c, z] = tuning_.emulations;
    s.is_faster = c.is_faster = false;
    if (!has_slow_doubles) d.is_faster = z.is_faster = false;
}

// Whichever thread frees things must not open a context on some other GPU by doing so.
CudaDevice::~CudaDevice() {
    cudaSetDevice(ordinal_);
}

void* CudaDevice::allocate(Index bytes, Space space) {
    if (space == Space::host) return allocate_pages(bytes);
    void* memory = nullptr;
    const cudaError_t code =
        space == Space::device ? blocks_.allocate(&memory, bytes) : cudaMallocHost(&memory, bytes);
    if (code == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        return nullptr;
    }
    check_cuda(code, "allocating memory");
    return memory;
}

void CudaDevice::deallocate(void* memory, Space space) noexcept {
    cudaSetDevice(ordinal_);
    if (space == Space::device) blocks_.free(memory);
    if (space == Space::staging) cudaFreeHost(memory);
    if (space == Space::host) free_pages(memory);
    if (space == Space::locked) gpu::unlock_pages(static_cast<std::byte*>(memory));
}

bool CudaDevice::lock(void* memory, Index bytes) {
    for (const Lane lane : {Lane::lead, Lane::side, Lane::bulk}) queue(lane).copy_by_kernel();
    return gpu::lock_pages({static_cast<std::byte*>(memory), std::size_t(bytes)});
}

Index CudaDevice::free_memory() {
    bind();
    std::size_t free = 0;
    std::size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "measuring free memory");
    return static_cast<Index>(free);
}

void CudaDevice::bind() {
    check_cuda(cudaSetDevice(ordinal_), "selecting the GPU");
}

bool CudaDevice::idle() noexcept {
    cudaSetDevice(ordinal_);
    return std::ranges::none_of(queues_, [](const CudaQueue& queue) {
        return cudaStreamQuery(queue.stream()) == cudaErrorNotReady;
    });
}

void CudaDevice::push_range(const char* name) {
    nvtxRangePushA(name);
}

void CudaDevice::pop_range() noexcept {
    nvtxRangePop();
}

}  // namespace lusolve
