#pragma once

#include <string>

#include "scalapack/call.hpp"

/// All that the drop-in prints, on stderr.
namespace lusolve::scalapack {

/// How a call ended.
struct Outcome {
    int info = 0;
    std::string route;  ///< Where it ran and why, or why there was nothing to run.
};

void log_call(const Call& call, const Grid& grid, const Outcome& outcome, double seconds);

void warn(const std::string& text);

/// For failures that INFO cannot express. Every rank that knows of one calls this, and the lowest
/// of them prints it. The status is the exit code.
[[noreturn]] void end_job(const Call& call, const Grid& grid, const Error& error) noexcept;

}  // namespace lusolve::scalapack
