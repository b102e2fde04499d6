#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cli/catalog.hpp"
#include "cli/options.hpp"

namespace lusolve::cli {

/// Finds the options' texts on a command line. Returns any mistake; what was found stays in them.
std::optional<Error> parse_arguments(Options& options, const Catalog& catalog,
                                     std::string_view program, std::span<char* const> arguments);

std::string help_for(Options& options, std::string_view program, std::string_view summary);

}  // namespace lusolve::cli
