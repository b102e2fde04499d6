#pragma once

#include "io/dataset.hpp"
#include "io/hdf5/library.hpp"
#include "io/matrix_header.hpp"

/// What the attributes of a dataset say of its entries.
namespace lusolve::hdf5 {

/// Sets `order` and `writer`, as far as they tell.
void read_order(const Library& library, hid_t dataset, MatrixHeader& matrix);

void write_order(const Library& library, hid_t dataset, StorageOrder order);

/// Marks it as a MATLAB variable of that precision.
void write_matlab_class(const Library& library, hid_t dataset, ScalarType type);

bool is_from_matlab(const Library& library, hid_t dataset);

/// The height of the MATLAB sparse matrix that a group holds, if it does.
std::optional<Index> matlab_sparse_rows(const Library& library, hid_t group);

/// Empty if it may be a matrix. Otherwise what it is: "text".
std::string kind_of(const Library& library, hid_t dataset);

/// Throws if it is a MATLAB variable whose numbers are not its entries.
void require_matlab_numbers(const Library& library, hid_t dataset);

/// Whether its last axis holds real and imaginary parts, as PETSc marks it.
bool has_axis_of_parts(const Library& library, hid_t dataset);

/// `creation` is its list of properties.
Packing read_packing(const Library& library, hid_t dataset, hid_t creation, NpyDtype dtype);

}  // namespace lusolve::hdf5
