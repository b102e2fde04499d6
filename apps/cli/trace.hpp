#pragma once

#include <filesystem>

#include "comm/context.hpp"

namespace lusolve::cli {

/// Collective. Starts every rank's timeline, at the same moment.
void start_trace(Context& context);

/// Collective. Writes what the timelines have recorded, in Chrome's trace format, which Perfetto
/// opens: a process for each rank, and a thread for each lane.
void write_trace(Context& context, const std::filesystem::path& path);

}  // namespace lusolve::cli
