#pragma once

#include <filesystem>
#include <functional>

#include "comm/device_matrix.hpp"
#include "io/matrix_header.hpp"
#include "io/raw_array.hpp"

namespace lusolve {

/// Collective. The header of a matrix file or dataset. Every rank must find the file, with the same
/// header and length. `raw` is as for `open_matrix`.
MatrixHeader load_header(Team& team, const std::filesystem::path& path,
                         const std::optional<RawShape>& raw = {});

/// Collective. Fills A from a file of its shape; each rank keeps only its own part. `progress`
/// is told the fraction that is done, from the body's thread.
template <class T>
void load(Engine& engine, const std::filesystem::path& path, DeviceMatrix<T>& A,
          const std::function<void(double)>& progress = {},
          const std::optional<RawShape>& raw = {});

}  // namespace lusolve
