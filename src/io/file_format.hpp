#pragma once

#include <cstdint>
#include <filesystem>

namespace lusolve {

enum class FileFormat : std::uint8_t { npy, matrix_market, matrix_market_gz };

/// The format that a name asks for: .npy, .mtx or .mtx.gz, in any letter case. Throws for others.
FileFormat output_format(const std::filesystem::path& path);

}  // namespace lusolve
