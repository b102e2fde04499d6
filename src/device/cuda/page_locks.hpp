#pragma once

#include <span>

/// CUDA locks pages for the whole process, and does not count who needs them. This does.
namespace lusolve::gpu {

/// In one piece, since a copy must not span two. False if that fails.
bool lock_pages(std::span<std::byte> memory);

/// Once for each success. What its owner had pinned stays so.
void unlock_pages(std::byte* memory) noexcept;

}  // namespace lusolve::gpu
