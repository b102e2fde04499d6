#pragma once

#include <cstdint>
#include <filesystem>

namespace lusolve {

enum class FileFormat : std::uint8_t { npy, matrix_market, matrix_market_gz, raw, hdf5 };

/// The format that a name asks for: .npy, .mtx, .mtx.gz, .bin, .raw, or a dataset in a .h5 or
/// .hdf5 file, in any letter case. Throws for others.
FileFormat output_format(const std::filesystem::path& path);

/// Whether the name of a file ends as one of those does.
bool has_matrix_name(const std::filesystem::path& file);

}  // namespace lusolve
