#pragma once

#include "io/hdf5/library.hpp"
#include "io/matrix_header.hpp"

/// What the attributes of a dataset say of its entries.
namespace lusolve::hdf5 {

/// Sets `order` and `writer`, as far as they tell.
void read_order(const Library& library, hid_t dataset, MatrixHeader& matrix);

void write_order(const Library& library, hid_t dataset, StorageOrder order);

/// Throws if the stored numbers stand for something else.
void require_literal_numbers(const Library& library, hid_t dataset);

}  // namespace lusolve::hdf5
