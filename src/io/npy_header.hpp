#pragma once

#include <string>
#include <string_view>

#include "io/input_file.hpp"
#include "io/stored_array.hpp"

namespace lusolve {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// Reads the header and checks that the file is exactly as long as it promises.
StoredArray read_npy_header(const InputFile& file);

/// The bytes that begin a file of this matrix, in its own type and in Fortran order.
std::string format_npy_header(const MatrixHeader& matrix);

}  // namespace lusolve
