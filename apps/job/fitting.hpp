#pragma once

#include <optional>

#include "cli/hardware.hpp"
#include "plan/job.hpp"

namespace lusolve::cli {

/// Collective. The hardware for a job, with the grid and block with which it fits the memory as it
/// is now. Sets `pivot` too, if that is open and nothing else helps. It says and reports what it
/// changed. Where nothing fits, the defaults stay, and it sets `job.is_streamed`.
Hardware fitted_hardware(Session& session, Report& report, const HardwareOptions& wished,
                         plan::Job& job, std::optional<Pivoting>& pivot);

}  // namespace lusolve::cli
