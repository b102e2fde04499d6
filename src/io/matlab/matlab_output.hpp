#pragma once

#include <string>

#include "io/atomic_file.hpp"
#include "io/file_format.hpp"
#include "io/matrix_header.hpp"
#include "io/matrix_path.hpp"

/// A .mat file of one variable.
namespace lusolve {

/// The name in the path, or else "X".
std::string matlab_name(const MatrixPath& path);

/// Throws unless MATLAB takes the name. A name could be meant to add a variable to a file, so with
/// one it also throws if the file holds any other.
void check_matlab_place(const MatrixPath& path);

/// Whether MATLAB loads a variable of this size from a file older than version 7.3.
bool fits_matlab_5(const MatrixHeader& matrix);

/// Each writes all but the entries to an empty file. The second needs HDF5.
EntryPlace begin_matlab_5(AtomicFile& file, const MatrixPath& path, const MatrixHeader& matrix);
EntryPlace begin_matlab_73(AtomicFile& file, const MatrixPath& path, const MatrixHeader& matrix);

}  // namespace lusolve
