#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "comm/cards.hpp"
#include "comm/channel/channel.hpp"
#include "device/device.hpp"

namespace lusolve {

class Team;

/// How to make one rank's device and channel.
struct Backend {
    std::string name;       ///< "cpu" or "cuda"
    std::string transport;  ///< "mpi" or "nccl"
    std::function<std::unique_ptr<Device>()> make_device;
    std::function<std::unique_ptr<Channel>(Team&, const ProcessGrid&, Device&)> make_channel;
};

/// Without a `tuning`, each back end has its own.
Backend cpu_backend(const std::optional<Tuning>& tuning = {});

/// Throws `resource` in a build without CUDA.
Backend cuda_backend(int gpu, const std::optional<Tuning>& tuning = {});

/// A GPU that this process can use.
struct Gpu {
    int ordinal = 0;
    std::string name;
    std::string uuid;  ///< Tells GPUs apart even where every rank sees only its "device 0".
    Index memory = 0;
    PeakFlops peak{};
};

struct GpuSearch {
    std::vector<Gpu> gpus;
    std::string why_none;
};

GpuSearch find_gpus();

/// The CUDA libraries and their versions. Empty in a build without CUDA.
std::vector<std::pair<std::string, std::string>> cuda_versions();

}  // namespace lusolve
