#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "grid/index.hpp"

/// The formats of output.
namespace lusolve {

enum class FileFormat : std::uint8_t { npy, matrix_market, matrix_market_gz, csv, raw, mat, hdf5 };

constexpr bool is_text(FileFormat format) {
    return format == FileFormat::matrix_market || format == FileFormat::matrix_market_gz ||
           format == FileFormat::csv;
}

/// The format that the ending of a name asks for, in any letter case. Throws for other names.
FileFormat output_format(const std::filesystem::path& path);

/// For factors, reports and traces, which must not replace a file of matrices.
void refuse_matrix_name(const std::filesystem::path& output);

/// ".npy, .mtx, ..."
std::string output_endings();

/// Where the entries go in a binary file.
struct EntryPlace {
    Index offset = 0;
    Index imaginary_offset = 0;  ///< Not 0 if the imaginary parts lie apart from the real ones.
    Index file_bytes = 0;        ///< Or 0 if the file has its full length already.
};

}  // namespace lusolve
