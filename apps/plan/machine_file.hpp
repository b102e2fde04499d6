#pragma once

#include <filesystem>
#include <string>

#include "plan/machine.hpp"

/// The TOML files that docs/scaling.md describes.
namespace lusolve::plan {

/// Reads the file of the machine's card too. Throws `invalid_input`, with the file, line and key.
Machine read_machine(const std::filesystem::path& path);

std::string to_toml(const Card& card);

}  // namespace lusolve::plan
