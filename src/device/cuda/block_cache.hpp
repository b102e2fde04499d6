#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include <cuda_runtime_api.h>

#include "grid/index.hpp"

namespace lusolve {

/// cudaMalloc and cudaFree for the current device, but the last small blocks that were freed are
/// handed out again. A small solve would otherwise spend longer in the driver than in its kernels.
class BlockCache {
public:
    BlockCache() { spare_.reserve(most_blocks + 1); }  // so that `free` cannot fail
    BlockCache(const BlockCache&) = delete;
    BlockCache& operator=(const BlockCache&) = delete;
    ~BlockCache() { trim(0); }

    cudaError_t allocate(void** block, Index bytes) {
        const auto same = std::ranges::find(spare_, bytes, &Spare::bytes);
        if (same != spare_.end()) {
            *block = same->address;
            spare_bytes_ -= bytes;
            spare_.erase(same);
            return cudaSuccess;
        }
        cudaError_t code = cudaMalloc(block, bytes);
        if (code == cudaErrorMemoryAllocation && !spare_.empty()) {
            cudaGetLastError();
            trim(0);
            code = cudaMalloc(block, bytes);
        }
        if (code == cudaSuccess && bytes <= most_bytes / 3) small_[*block] = bytes;
        return code;
    }

    /// No queued work may use the block any more.
    void free(void* block) noexcept {
        const auto small = small_.find(block);
        if (small == small_.end()) return void(cudaFree(block));
        spare_.push_back({block, small->second});
        spare_bytes_ += small->second;
        trim(most_bytes);
    }

private:
    static constexpr Index most_bytes = 16 * MiB;
    static constexpr std::size_t most_blocks = 64;

    struct Spare {
        void* address;
        Index bytes;
    };

    void trim(Index bytes) noexcept {
        while (spare_bytes_ > bytes || spare_.size() > most_blocks) {
            const Spare oldest = spare_.front();
            spare_.erase(spare_.begin());
            spare_bytes_ -= oldest.bytes;
            small_.erase(oldest.address);
            cudaFree(oldest.address);
        }
    }

    std::unordered_map<void*, Index> small_;  ///< The sizes of small blocks, in use or spare.
    std::vector<Spare> spare_;                ///< Oldest first.
    Index spare_bytes_ = 0;
};

}  // namespace lusolve
