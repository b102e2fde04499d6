#pragma once

#include <span>

#include "cli/command.hpp"

namespace lusolve::cli {

/// All of `main`. The first subcommand is the default. Returns the exit code.
int run_program(std::span<const Subcommand> subcommands, int argc, char** argv) noexcept;

}  // namespace lusolve::cli
