#pragma once

#include <functional>
#include <memory>
#include <string>

#include "grid/layout.hpp"
#include "grid/view.hpp"
#include "io/dataset.hpp"

namespace lusolve {

/// Reads a dataset that only HDF5 can decode: one in chunks, say, which may be compressed. It
/// goes chunk by chunk, and skips those of which this rank holds nothing.
class ChunkReader {
public:
    /// The most bytes in a tile, whatever its type.
    static constexpr Index tile_bytes = 4 * MiB;

    /// `file` is that of the dataset, and holds its lock.
    ChunkReader(InputFile file, std::unique_ptr<Dataset> dataset)
        : file_(std::move(file)), dataset_(std::move(dataset)) {}

    const MatrixHeader& header() const { return dataset_->array.matrix; }

    /// Calls `visit(local_rows, local_cols, fraction_done)` on tiles that cover this rank's part,
    /// in the order that is fastest to read.
    void for_each_tile(const Layout& layout,
                       const std::function<void(Range, Range, double)>& visit) const;

    /// Fills `tile` with the transpose of one of those, as `ArrayReader` does for a row-major file.
    template <class T>
    void read(const Layout& layout, Range local_rows, Range local_cols, View<T> tile) const;

private:
    InputFile file_;
    std::unique_ptr<Dataset> dataset_;
};

}  // namespace lusolve
