#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "io/matrix_file.hpp"

/// Tells whether an open matrix is still the one that was opened, by the stamps of its files.
namespace lusolve {

Error change_error(const std::string& name);

/// As `open_matrix`, but returns only once any further write would show in the stamps.
MatrixFile open_watched(const std::filesystem::path& path, const Hints& hints);

/// The same on all ranks that opened one version of one file.
std::size_t version_of(const MatrixFile& file);

/// Runs `read`, and throws if the matrix may have changed since it was opened. HDF5's writers are
/// kept out meanwhile, and let in afterwards.
void while_unchanged(const MatrixFile& file, const std::function<void()>& read);

}  // namespace lusolve
