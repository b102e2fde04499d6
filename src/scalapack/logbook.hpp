#pragma once

#include <string>

#include "scalapack/call.hpp"

/// What LUSOLVE_LOG=info prints: a line as the drop-in is loaded, one for each call, and their sum
/// as the process ends.
namespace lusolve::scalapack {

/// How a call ended.
struct Outcome {
    int info = 0;
    std::string route;     ///< Where it ran, or why there was nothing to run.
    std::string detail{};  ///< Such as why it ran there.
};

/// On every rank of the grid. The first prints it.
void log_call(const Call& call, const Grid& grid, const Outcome& outcome, double seconds);

}  // namespace lusolve::scalapack
