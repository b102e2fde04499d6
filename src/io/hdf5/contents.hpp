#pragma once

#include "io/dataset.hpp"
#include "io/hdf5/library.hpp"

/// What a file holds.
namespace lusolve::hdf5 {

/// As HDF5 shows it. A size of 2^63 or more is negative.
Shape shape_of(hid_t dataset);

/// If the path names no dataset, the error lists those that there are.
Id find_dataset(const Library& library, hid_t file, const MatrixPath& path);

}  // namespace lusolve::hdf5
