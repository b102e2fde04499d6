#pragma once

#include "io/matrix_header.hpp"
#include "io/npy_dtype.hpp"

namespace lusolve {

/// A matrix whose entries lie at regular distances: in a .npy file, a raw one, or most HDF5
/// datasets. Its *lines* are its rows if it is row-major, or else its columns.
struct StoredArray {
    MatrixHeader matrix;
    NpyDtype dtype;
    bool row_major = false;

    /// For a slice of a larger array, in entries: where it begins, the distance between the
    /// neighbours in a line, and what lies between two lines beyond that.
    Index first = 0;
    Index step = 1;
    Index line_gap = 0;

    Index lines() const { return row_major ? matrix.rows : matrix.cols; }
    Index line_length() const { return row_major ? matrix.cols : matrix.rows; }
    Index line_step() const { return line_length() * step + line_gap; }

    /// From the first entry to the last.
    Range extent() const {
        if (lines() == 0 || line_length() == 0) return {};
        return {first, first + (lines() - 1) * line_step() + (line_length() - 1) * step + 1};
    }
};

}  // namespace lusolve
