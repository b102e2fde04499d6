#pragma once

#include <optional>

#include "io/input_file.hpp"
#include "io/stored_array.hpp"

namespace lusolve {

/// What the user says of a file that holds nothing but entries, column by column.
struct RawShape {
    Index rows = 0;
    std::optional<Index> cols;  ///< If not given, as many as the file holds.
    ScalarType type = ScalarType::d;
};

/// Checks the file against the shape. Where they differ, the error says what would explain it.
StoredArray describe_raw(const InputFile& file, const RawShape& shape);

}  // namespace lusolve
