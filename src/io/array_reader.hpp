#pragma once

#include <functional>
#include <utility>

#include "grid/layout.hpp"
#include "grid/view.hpp"
#include "io/checksum.hpp"
#include "io/input_file.hpp"
#include "io/stored_array.hpp"

namespace lusolve {

/// The most bytes in a tile of a reader's choice.
constexpr Index tile_bytes = 4 * MiB;

using TileVisitor = std::function<void(Range local_rows, Range local_cols)>;

/// Reads any part of a stored array without reading the rest.
class ArrayReader {
public:
    ArrayReader(InputFile file, const StoredArray& array) : file_(std::move(file)), array_(array) {}

    const MatrixHeader& header() const { return array_.matrix; }
    const InputFile& file() const { return file_; }

    /// Whether `read` delivers transposed tiles. Never so for a single column.
    bool row_major() const { return array_.row_major; }

    /// Visits tiles that cover this rank's part of `local_cols`, in the order that is fastest to
    /// read.
    void for_each_tile(const Layout& layout, Range local_cols, Index entry_bytes,
                       const TileVisitor& visit) const;

    /// Fills `tile` with this rank's entries local_rows x local_cols or, if `row_major()`, with
    /// their transpose. NaN and Inf pass through; a finite value that overflows T is an error.
    template <class T>
    void read(const Layout& layout, Range local_rows, Range local_cols, View<T> tile) const;

    /// Adds all the entries as they are stored, and what gives those bytes their meaning.
    void add_to(Checksum& checksum) const;

private:
    InputFile file_;
    StoredArray array_;
};

/// Throws if reading the matrix as `type` would drop imaginary parts.
void require_readable_as(const InputFile& file, const MatrixHeader& matrix, ScalarType type);

/// For a finite entry that is too large for `type`.
Error overflow_error(const InputFile& file, Index row, Index col, ScalarType type);

}  // namespace lusolve
