#pragma once

#include <string>
#include <string_view>

#include "io/array_reader.hpp"
#include "io/slice.hpp"

namespace lusolve {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// The error for a sound array of something other than the numbers that can be read.
struct UnreadableDtype : Error {
    explicit UnreadableDtype(const Error& error) : Error(error) {}
};

/// A .npy file, on its own or within an archive.
struct NpyArray {
    Shape shape;
    StorageOrder order = StorageOrder::c;
    Sequence entries;

    /// `selector` is as for `choose_slice`.
    ArrayReader reader(const InputFile& file, std::string_view selector) const;
};

/// Reads the header, and checks that `place` in `bytes` is exactly as long as that promises.
NpyArray read_npy_header(const InputFile& file, const std::shared_ptr<Bytes>& bytes, Range place);

/// The bytes that begin a file of this matrix, in its own type and in Fortran order.
std::string format_npy_header(const MatrixHeader& matrix);

}  // namespace lusolve
