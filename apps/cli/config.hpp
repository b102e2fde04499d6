#pragma once

#include <filesystem>

#include "cli/options.hpp"

namespace lusolve::cli {

/// Finds the options' texts in a TOML file. Options that have a text already keep it.
void parse_config(Options& options, const std::filesystem::path& path);

}  // namespace lusolve::cli
