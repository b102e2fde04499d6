// Stands in for the files of cuda/ in a build without CUDA.
#include "comm/backend.hpp"
#include "comm/callers_gpu.hpp"
#include "grid/error.hpp"

namespace lusolve {

Backend cuda_backend(int /*gpu*/, const std::optional<Tuning>& /*tuning*/) {
    throw failure(Status::resource, "{}", find_gpus().why_none);
}

GpuSearch find_gpus() {
    return {.why_none = "this lusolve was built without CUDA"};
}

std::vector<std::pair<std::string, std::string>> cuda_versions() {
    return {};
}

std::optional<int> current_gpu() {
    return std::nullopt;
}

CurrentGpuKeeper::CurrentGpuKeeper(std::optional<int> /*gpu*/) {}

CurrentGpuKeeper::~CurrentGpuKeeper() = default;

std::function<bool()> mark_stream(int /*gpu*/, void* /*stream*/) {
    return [] { return true; };
}

bool is_on_gpu(const void* /*address*/, int /*gpu*/) {
    return false;
}

bool is_on_host(const void* /*address*/) {
    return true;
}

}  // namespace lusolve
