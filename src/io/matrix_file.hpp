#pragma once

#include <filesystem>
#include <variant>

#include "io/array_reader.hpp"
#include "io/chunk_reader.hpp"
#include "io/hints.hpp"
#include "io/matrix_header.hpp"
#include "io/matrix_market_reader.hpp"
#include "io/sparse_reader.hpp"
#include "io/table/table_reader.hpp"

namespace lusolve {

using MatrixFile =
    std::variant<ArrayReader, ChunkReader, SparseReader, MatrixMarketReader, TableReader>;

/// Opens the matrix that a name stands for, and finds its shape and type. The contents tell the
/// format.
MatrixFile open_matrix(const std::filesystem::path& path, const Hints& hints = {});

const InputFile& file_of(const MatrixFile& file);
const MatrixHeader& header_of(const MatrixFile& file);

}  // namespace lusolve
