#pragma once

#include <filesystem>

#include "grid/layout.hpp"
#include "grid/view.hpp"
#include "io/input_file.hpp"
#include "io/matrix_header.hpp"
#include "io/npy_header.hpp"

namespace lusolve {

/// Reads any part of a 1-D or 2-D NumPy array without reading the rest.
class NpyReader {
public:
    /// Reads the header and checks the file's length against it.
    explicit NpyReader(const std::filesystem::path& path);

    const MatrixHeader& header() const { return npy_.matrix; }

    /// Whether `read` delivers transposed tiles. Never so for a single column.
    bool row_major() const { return npy_.row_major; }

    /// Fills `tile` with this rank's entries local_rows x local_cols or, if `row_major()`, with
    /// their transpose. NaN and Inf pass through; a finite value that overflows T is an error.
    template <class T>
    void read(const Layout& layout, Range local_rows, Range local_cols, View<T> tile) const;

private:
    InputFile file_;
    NpyHeader npy_;
};

}  // namespace lusolve
