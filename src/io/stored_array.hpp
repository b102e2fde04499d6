#pragma once

#include "io/matrix_header.hpp"
#include "io/npy_dtype.hpp"

namespace lusolve {

/// A matrix whose entries lie in a file one after the other: in a .npy file, a raw one, or most
/// HDF5 datasets.
struct StoredArray {
    MatrixHeader matrix;
    NpyDtype dtype;
    bool row_major = false;
    Index data_offset = 0;
};

}  // namespace lusolve
