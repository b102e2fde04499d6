#pragma once

#include <vector>

#include "grid/layout.hpp"
#include "io/bytes.hpp"
#include "io/checksum.hpp"
#include "io/matrix_header.hpp"
#include "io/pacemaker.hpp"

namespace lusolve {

/// Compressed sparse columns or rows, which are its *lines*. Indices count from 0.
struct SparseArray {
    MatrixHeader matrix;
    bool by_rows = false;
    Sequence starts;               ///< Of each line among the entries, and the end of the last.
    Sequence indices;              ///< Of each entry within its line.
    std::vector<Sequence> planes;  ///< The entries, or their real and then their imaginary parts.
};

/// Reads the lines of which this rank holds a part. Duplicates are summed.
class SparseReader {
public:
    SparseReader(InputFile file, SparseArray array);

    const MatrixHeader& header() const { return array_.matrix; }
    const InputFile& file() const { return file_; }

    /// Overwrites `slab` with this rank's part of `local_cols`.
    template <class T>
    void read(const Layout& layout, Range local_cols, View<T> slab,
              const ReadProgress& progress) const;

    void add_to(Checksum& checksum) const;

private:
    InputFile file_;
    SparseArray array_;
};

}  // namespace lusolve
