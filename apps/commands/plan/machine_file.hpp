#pragma once

#include <filesystem>
#include <string>

#include "plan/machine.hpp"

/// The TOML files that docs/scaling.md describes.
namespace lusolve::plan {

/// Reads the file of the machine's card too. Throws `invalid_input`, with the file, line and key.
Machine read_machine(const std::filesystem::path& path);

/// The file that a machine's file names for its card. Throws likewise.
std::filesystem::path card_file_of(const std::filesystem::path& machine);

std::string to_toml(const Card& card);

}  // namespace lusolve::plan
