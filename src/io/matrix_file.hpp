#pragma once

#include <filesystem>
#include <optional>
#include <variant>

#include "io/array_reader.hpp"
#include "io/chunk_reader.hpp"
#include "io/file_format.hpp"
#include "io/matrix_header.hpp"
#include "io/matrix_market_reader.hpp"
#include "io/raw_array.hpp"

namespace lusolve {

using MatrixFile = std::variant<ArrayReader, ChunkReader, MatrixMarketReader>;

/// Opens a file or a dataset, and reads its header. The first bytes tell the format, whatever the
/// name. Given `raw`, a file that does not describe itself is raw binary. `order` is for a
/// dataset that does not tell its own.
MatrixFile open_matrix(const std::filesystem::path& path, const std::optional<RawShape>& raw = {},
                       std::optional<StorageOrder> order = {});

const InputFile& file_of(const MatrixFile& file);
const MatrixHeader& header_of(const MatrixFile& file);

}  // namespace lusolve
