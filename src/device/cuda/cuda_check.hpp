#pragma once

#include <cuda_runtime_api.h>

namespace lusolve {

/// Throws `resource`, saying what was being done, unless `code` is success.
void check_cuda(cudaError_t code, const char* doing);

}  // namespace lusolve
