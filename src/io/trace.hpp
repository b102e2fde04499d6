#pragma once

#include <filesystem>

#include "comm/engine.hpp"

namespace lusolve {

/// Collective. Starts every rank's timeline, at the same moment.
void start_trace(Engine& engine);

/// Collective. Writes what the timelines have recorded, in Chrome's trace format, which Perfetto
/// opens: a process for each rank, and a thread for each lane.
void write_trace(Engine& engine, const std::filesystem::path& path);

}  // namespace lusolve
