#pragma once

#include <string>

#include "scalapack/call.hpp"

/// All that the drop-in prints, on stderr.
namespace lusolve::scalapack {

void say(const std::string& text);
void warn(const std::string& text);

/// For failures that INFO cannot express. Every rank that knows of one calls this, and the lowest
/// of them prints it. The status is the exit code.
[[noreturn]] void end_job(const Call& call, const Grid& grid, const Error& error) noexcept;

}  // namespace lusolve::scalapack
