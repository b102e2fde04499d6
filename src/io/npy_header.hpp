#pragma once

#include <string>
#include <string_view>

#include "io/input_file.hpp"
#include "io/matrix_header.hpp"
#include "io/npy_dtype.hpp"

namespace lusolve {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// All that precedes the numbers in a .npy file.
struct NpyHeader {
    MatrixHeader matrix;
    NpyDtype dtype;
    bool row_major = false;
    Index data_offset = 0;
};

/// Reads the header and checks that the file is exactly as long as it promises.
NpyHeader read_npy_header(const InputFile& file);

/// The bytes that begin a file of this matrix, in its own type and in Fortran order.
std::string format_npy_header(const MatrixHeader& matrix);

}  // namespace lusolve
