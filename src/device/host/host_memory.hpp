#pragma once

#include <filesystem>

#include "grid/index.hpp"

namespace lusolve {

/// Host memory that this process could still take: the least that the kernel and its control
/// groups (Slurm's --mem, a container's limit) leave. Linux grants larger allocations, and kills
/// the process when it touches them. `root` holds proc/ and sys/.
Index free_host_memory(const std::filesystem::path& root = "/");

/// Whole pages, and huge ones if they are many. Null if there is no room.
void* allocate_pages(Index bytes);
void free_pages(void* memory) noexcept;

/// What `ulimit -v` leaves, or infinity.
double unmapped_address_space();

/// What it leaves for matrices: threads need stacks and heaps too.
double address_space_left();

}  // namespace lusolve
