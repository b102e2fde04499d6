#pragma once

#include <vector>

#include "lusolve/types.hpp"

namespace lusolve {

struct UsableGpu {
    int number = 0;    ///< As `ContextOptions::gpu` takes it.
    Index memory = 0;  ///< In bytes, free or not.
};

/// Those that this process sees and this build has code for. It opens no CUDA context.
LUSOLVE_API std::vector<UsableGpu> usable_gpus();

/// The bytes that this process can still take from its host, before the kernel would kill it.
LUSOLVE_API Index usable_host_memory();

}  // namespace lusolve
