#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "cli/options.hpp"

/// Finds the options' texts, with CLI11. After an error, what was found stays in the options.
namespace lusolve::cli {

void parse_arguments(Options& options, std::string_view program, std::span<char* const> arguments);

/// Reads a TOML file. Options that have a text already keep it.
void parse_config(Options& options, const std::filesystem::path& path);

std::string help_for(Options& options, std::string_view program, std::string_view summary);

}  // namespace lusolve::cli
