#pragma once

#include "grid/layout.hpp"
#include "grid/view.hpp"
#include "io/checksum.hpp"
#include "io/input_file.hpp"
#include "io/matrix_header.hpp"
#include "io/matrix_market_header.hpp"
#include "io/pacemaker.hpp"

namespace lusolve {

/// Reads a Matrix Market file, plain or gzipped. Text cannot be entered in the middle, so every
/// rank streams all of it and keeps its own entries.
class MatrixMarketReader {
public:
    /// Reads the header only.
    explicit MatrixMarketReader(InputFile file);

    const MatrixHeader& header() const { return header_.matrix; }
    const InputFile& file() const { return file_; }

    /// Overwrites `slab` with this rank's part of `local_cols`. Calls `pulse`, which may throw,
    /// after about every MiB of work. A file that lists both triangles is read twice.
    template <class T>
    void read(const Layout& layout, Range local_cols, View<T> slab,
              const ReadProgress& pulse) const;

    /// Adds all the lines, so that it does not matter when or how they were compressed.
    void add_to(Checksum& checksum) const;

private:
    InputFile file_;
    MatrixMarketHeader header_;
};

}  // namespace lusolve
