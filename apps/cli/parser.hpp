#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/options.hpp"

namespace lusolve::cli {

/// Finds the options' texts on a command line. After an error, what was found stays in them.
void parse_arguments(Options& options, std::string_view program, std::span<char* const> arguments);

std::string help_for(Options& options, std::string_view program, std::string_view summary);

}  // namespace lusolve::cli
