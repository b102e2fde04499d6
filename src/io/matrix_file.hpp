#pragma once

#include <filesystem>
#include <variant>

#include "io/file_format.hpp"
#include "io/matrix_header.hpp"
#include "io/matrix_market_reader.hpp"
#include "io/npy_reader.hpp"

namespace lusolve {

using MatrixFile = std::variant<NpyReader, MatrixMarketReader>;

/// Opens a matrix and reads its header. The first bytes tell the format, whatever the name.
MatrixFile open_matrix(const std::filesystem::path& path);

const MatrixHeader& header_of(const MatrixFile& file);

}  // namespace lusolve
