#pragma once

#include <functional>
#include <memory>
#include <span>

#include "grid/layout.hpp"
#include "grid/view.hpp"
#include "io/array_reader.hpp"
#include "io/dataset.hpp"

namespace lusolve {

using TileVisitor = std::function<void(Range local_rows, Range local_cols)>;

/// Reads a dataset that only HDF5 can decode: one in chunks, say, which may be compressed. It
/// goes chunk by chunk, and skips those of which this rank holds nothing.
class ChunkReader {
public:
    /// `file` is that of the dataset, and holds its lock. `header` is in the dataset's order.
    ChunkReader(InputFile file, std::unique_ptr<Dataset> dataset, const MatrixHeader& header)
        : file_(std::move(file)), dataset_(std::move(dataset)), header_(header) {}

    const MatrixHeader& header() const { return header_; }
    const InputFile& file() const { return file_; }
    std::span<const DatasetSource> sources() const { return dataset_->sources; }

    /// Whether `read` delivers transposed tiles.
    bool row_major() const { return header_.order != StorageOrder::fortran; }

    /// Visits tiles that cover this rank's part of `local_cols`, in the order that is fastest to
    /// read.
    void for_each_tile(const Layout& layout, Range local_cols, const TileVisitor& visit) const;

    /// Fills one of those tiles, or its transpose. As for `ArrayReader` otherwise.
    template <class T>
    void read(const Layout& layout, Range local_rows, Range local_cols, View<T> tile) const;

    void add_to(Checksum& checksum) const;

private:
    InputFile file_;
    std::unique_ptr<Dataset> dataset_;
    MatrixHeader header_;
};

}  // namespace lusolve
