#pragma once

#include <functional>
#include <optional>

/// The CUDA state of the program that calls the library. Only for ranks that compute on a GPU.
namespace lusolve {

/// The device that the calling thread has chosen or used, if any. Asking opens nothing, so any rank
/// may.
std::optional<int> current_gpu();

/// Gives the calling thread its current CUDA device back at the end of a scope.
class CurrentGpuKeeper {
public:
    /// Does nothing without a `gpu` that the scope may switch to.
    explicit CurrentGpuKeeper(std::optional<int> gpu);
    CurrentGpuKeeper(const CurrentGpuKeeper&) = delete;
    CurrentGpuKeeper& operator=(const CurrentGpuKeeper&) = delete;
    ~CurrentGpuKeeper();  // NOLINT(performance-trivially-destructible): only without CUDA

private:
    std::optional<void*> context_;
};

/// Returns a test, for any thread, of whether all that is queued on `stream` now has run. This must
/// run on the caller's thread, since each thread has a default stream of its own.
std::function<bool()> mark_stream(int gpu, void* stream);

/// Whether `address` is one that `gpu` can work on, or one that the host can.
bool is_on_gpu(const void* address, int gpu);
bool is_on_host(const void* address);

}  // namespace lusolve
