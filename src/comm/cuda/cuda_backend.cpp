#include <cublas_v2.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nccl.h>

#include "comm/backend.hpp"
#include "comm/cuda/nccl_channel.hpp"
#include "device/cuda/cuda_device.hpp"
#include "device/gpu_tuning.hpp"

namespace lusolve {

namespace {

/// 0 if the driver does not know it.
int card_attribute(int ordinal, cudaDeviceAttr which) {
    int value = 0;
    cudaDeviceGetAttribute(&value, which, ordinal);
    return value;
}

}  // namespace

Backend cuda_backend(int gpu, const std::optional<Tuning>& tuning) {
    return {"cuda", "nccl",
            [=] { return std::make_unique<CudaDevice>(gpu, tuning.value_or(gpu_tuning())); },
            [](Team& team, const ProcessGrid& grid, Device& device) {
                return std::make_unique<NcclChannel>(team, grid, device);
            }};
}

GpuSearch find_gpus() {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0) return {.why_none = "no NVIDIA driver is installed"};
    int count = 0;
    if (const cudaError_t code = cudaGetDeviceCount(&count); code != cudaSuccess) {
        return {.why_none = cudaGetErrorString(code)};
    }
    GpuSearch search{.why_none = "no GPU is visible"};
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        cudaDeviceProp card{};
        if (const cudaError_t code = cudaGetDeviceProperties(&card, ordinal); code != cudaSuccess) {
            search.why_none = cudaGetErrorString(code);
        } else if (card.major < 8) {
            search.why_none = fmt::format("the {} is older than Ampere", card.name);
        } else if (const int capability = 10 * card.major + card.minor;
                   !has_code_for(LUSOLVE_CUDA_ARCHITECTURES, capability)) {
            search.why_none = fmt::format(
                "this lusolve has no code for the {}, only for {}; build it with CUDAARCHS={}",
                card.name, LUSOLVE_CUDA_ARCHITECTURES, capability);
        } else {
            const std::span uuid(reinterpret_cast<const unsigned char*>(card.uuid.bytes),
                                 sizeof card.uuid.bytes);
            search.gpus.push_back(
                {ordinal, card.name, fmt::format("{:02x}", fmt::join(uuid, "")),
                 static_cast<Index>(card.totalGlobalMem),
                 peak_flops(capability, card.multiProcessorCount,
                            card_attribute(ordinal, cudaDevAttrClockRate),
                            card_attribute(ordinal, cudaDevAttrSingleToDoublePrecisionPerfRatio))});
        }
    }
    if (!search.gpus.empty()) search.why_none.clear();
    return search;
}

std::vector<std::pair<std::string, std::string>> cuda_versions() {
    int runtime = 0;
    int nccl = 0;
    std::array<int, 3> blas{};
    cudaRuntimeGetVersion(&runtime);
    if (runtime == 0) runtime = CUDART_VERSION;  // there is no driver to ask
    ncclGetVersion(&nccl);
    cublasGetProperty(MAJOR_VERSION, &blas.at(0));
    cublasGetProperty(MINOR_VERSION, &blas.at(1));
    cublasGetProperty(PATCH_LEVEL, &blas.at(2));
    return {{"cuda", fmt::format("{}.{}", runtime / 1000, runtime % 1000 / 10)},
            {"cublas", fmt::format("{}", fmt::join(blas, "."))},
            {"nccl", fmt::format("{}.{}.{}", nccl / 10000, nccl % 10000 / 100, nccl % 100)}};
}

}  // namespace lusolve
