// Stands in for cuda/cuda_backend.cpp in a build without CUDA.
#include "comm/backend.hpp"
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

}  // namespace lusolve
