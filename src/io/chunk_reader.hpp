#pragma once

#include <memory>
#include <span>

#include "grid/layout.hpp"
#include "grid/view.hpp"
#include "io/array_reader.hpp"
#include "io/dataset.hpp"

namespace lusolve {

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

    // As for `ArrayReader`, but `read` takes only these tiles.
    bool row_major() const { return header_.order != StorageOrder::fortran; }
    void for_each_tile(const Layout& layout, Range local_cols, Index entry_bytes,
                       const TileVisitor& visit) const;
    template <class T>
    void read(const Layout& layout, Range local_rows, Range local_cols, View<T> tile) const;
    void add_to(Checksum& checksum) const;

private:
    InputFile file_;
    std::unique_ptr<Dataset> dataset_;
    MatrixHeader header_;
};

}  // namespace lusolve
