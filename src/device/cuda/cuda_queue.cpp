#include "device/cuda/cuda_queue.hpp"

#include "device/cuda/cublas.hpp"
#include "device/cuda/cuda_check.hpp"
#include "device/cuda/small_copy.hpp"
#include "grid/error.hpp"

namespace lusolve {
namespace {

/// What cuBLAS asks for on Hopper. With its own, a handle never allocates in mid-call.
constexpr Index blas_workspace = 32 * MiB;

/// Marks a stream that has nothing left to do.
struct PastEvent final : Event {
    bool passed() const override { return true; }
    double seconds_since(const Event& /*earlier*/) const override { return 0; }
};

class CudaEvent final : public Event {
public:
    explicit CudaEvent(unsigned flags) {
        cudaEvent_t event = nullptr;
        check_cuda(cudaEventCreateWithFlags(&event, flags), "creating an event");
        event_.reset(event);
    }

    cudaEvent_t get() const { return event_.get(); }

    bool passed() const override {
        const cudaError_t state = cudaEventQuery(get());
        if (state != cudaErrorNotReady) check_cuda(state, "running queued work");
        return state == cudaSuccess;
    }

    double seconds_since(const Event& earlier) const override {
        float ms = 0;
        check_cuda(cudaEventElapsedTime(&ms, dynamic_cast<const CudaEvent&>(earlier).get(), get()),
                   "reading a timestamp");
        return ms * 1e-3;
    }

private:
    CudaHandle<CUevent_st, cudaEventDestroy> event_;
};

cudaStream_t create_stream(int urgency) {
    int lowest = 0;
    check_cuda(cudaDeviceGetStreamPriorityRange(&lowest, nullptr), "creating a stream");
    cudaStream_t created = nullptr;
    check_cuda(cudaStreamCreateWithPriority(&created, cudaStreamNonBlocking, lowest - urgency),
               "creating a stream");
    return created;
}

}  // namespace

void check_cuda(cudaError_t code, const char* doing) {
    if (code == cudaSuccess) return;
    cudaGetLastError();  // or cuBLAS would find it later, and blame its own next call
    throw failure(Status::resource, "CUDA failed while {}: {}", doing, cudaGetErrorString(code));
}

CudaQueue::CudaQueue() : stream_(create_stream(0)) {}

CudaQueue::CudaQueue(int urgency, int swap_blocks)
    : stream_(create_stream(urgency)), swap_blocks_(swap_blocks) {
    using gpu::Scratch;
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, blas_workspace + Scratch::board_bytes + Scratch::loose_bytes),
               "allocating a stream's workspace");
    memory_.reset(memory);
    scratch_.boards = static_cast<std::byte*>(memory) + blas_workspace;
    scratch_.loose = scratch_.boards + Scratch::board_bytes;
    check_cuda(cudaMemsetAsync(scratch_.boards, 0, Scratch::board_bytes, stream()),
               "clearing a stream's workspace");

    cublasHandle_t handle = nullptr;
    cublas::check(cublasCreate(&handle), "starting");
    CudaHandle<cublasContext, cublasDestroy> blas(handle);
    cublas::check(cublasSetStream(handle, stream()), "starting");
    cublas::check(cublasSetWorkspace(handle, memory, blas_workspace), "starting");
    blas_ = blas.release();
}

CudaQueue::~CudaQueue() {
    if (blas_ != nullptr) cublasDestroy(blas_);
}

std::span<std::byte> CudaQueue::workspace() const {
    return {static_cast<std::byte*>(memory_.get()), blas_workspace};
}

// An event makes a round trip to the card even then, and the checks of a solve mark idle streams
// hundreds of times.
Fence CudaQueue::mark() {
    if (cudaStreamQuery(stream()) == cudaSuccess) return std::make_shared<PastEvent>();
    return record(cudaEventDisableTiming);
}

Fence CudaQueue::record(unsigned flags) {
    auto event = std::make_shared<CudaEvent>(flags);
    check_cuda(cudaEventRecord(event->get(), stream()), "recording an event");
    return event;
}

void CudaQueue::wait(const Fence& fence) {
    if (const auto* event = dynamic_cast<const CudaEvent*>(fence.get())) {
        check_cuda(cudaStreamWaitEvent(stream(), event->get()), "ordering streams");
    }
}

void CudaQueue::copy_by_kernel() {
    if (std::exchange(copies_by_kernel_, true)) return;
    std::byte* const spare = workspace().data();  // to load the kernel while no transfer is stuck
    copy_bytes(dense_view(spare, 8, 1), dense_view(spare + 8, 8, 1));
}

void CudaQueue::copy_bytes(View<const std::byte> from, View<std::byte> to) {
    if (copies_by_kernel_ && gpu::copy_if_small(stream(), from, to)) return;
    const bool contiguous = to.cols == 1 || (from.ld == to.rows && to.ld == to.rows);
    check_cuda(contiguous ? cudaMemcpyAsync(to.data, from.data, to.rows * to.cols,
                                            cudaMemcpyDefault, stream())
                          : cudaMemcpy2DAsync(to.data, to.ld, from.data, from.ld, to.rows, to.cols,
                                              cudaMemcpyDefault, stream()),
               "copying");
}

void CudaQueue::zero_bytes(View<std::byte> view) {
    check_cuda(cudaMemset2DAsync(view.data, view.ld, 0, view.rows, view.cols, stream()),
               "clearing memory");
}

}  // namespace lusolve
