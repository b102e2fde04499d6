#include "comm/callers_gpu.hpp"

#include <memory>

#include <dlfcn.h>

#include "device/cuda/cuda_check.hpp"

namespace lusolve {
namespace {

/// The runtime cannot select a device without opening a context on it, so restoring "device 0"
/// would cost every rank that never used it memory there. The driver can restore "none".
struct Driver {
    void* library = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*get_context)(void**) = reinterpret_cast<int (*)(void**)>(find("cuCtxGetCurrent"));
    int (*set_context)(void*) = reinterpret_cast<int (*)(void*)>(find("cuCtxSetCurrent"));
    int (*get_device)(int*) = reinterpret_cast<int (*)(int*)>(find("cuCtxGetDevice"));

    void* find(const char* name) const {
        return library != nullptr ? dlsym(library, name) : nullptr;
    }
};

const Driver& driver() {
    static const Driver the_driver;
    return the_driver;
}

cudaPointerAttributes attributes_of(const void* address) {
    cudaPointerAttributes attributes{};
    check_cuda(cudaPointerGetAttributes(&attributes, address), "locating an array");
    return attributes;
}

}  // namespace

std::optional<int> current_gpu() {
    int gpu = 0;
    if (driver().get_device == nullptr || driver().get_device(&gpu) != 0) return std::nullopt;
    return gpu;
}

CurrentGpuKeeper::CurrentGpuKeeper(std::optional<int> gpu) {
    if (!gpu || driver().get_context == nullptr || driver().set_context == nullptr) return;
    if (void* context = nullptr; driver().get_context(&context) == 0) context_ = context;
}

CurrentGpuKeeper::~CurrentGpuKeeper() {
    if (context_) driver().set_context(*context_);
}

std::function<bool()> mark_stream(int gpu, void* stream) {
    constexpr const char* doing = "waiting for the caller's stream";
    check_cuda(cudaSetDevice(gpu), doing);
    cudaEvent_t created = nullptr;
    check_cuda(cudaEventCreateWithFlags(&created, cudaEventDisableTiming), doing);
    const std::shared_ptr<CUevent_st> event(created, cudaEventDestroy);
    check_cuda(cudaEventRecord(created, static_cast<cudaStream_t>(stream)), doing);
    return [event] {
        const cudaError_t state = cudaEventQuery(event.get());
        if (state != cudaErrorNotReady) check_cuda(state, doing);
        return state == cudaSuccess;
    };
}

bool is_on_gpu(const void* address, int gpu) {
    const cudaPointerAttributes found = attributes_of(address);
    return found.type == cudaMemoryTypeManaged ||
           (found.type == cudaMemoryTypeDevice && found.device == gpu);
}

bool is_on_host(const void* address) {
    return attributes_of(address).type != cudaMemoryTypeDevice;
}

}  // namespace lusolve
