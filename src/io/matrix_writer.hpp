#pragma once

#include <memory>
#include <span>
#include <string>

#include "grid/index.hpp"
#include "io/atomic_file.hpp"
#include "io/file_format.hpp"

namespace lusolve {

class GzipEncoder;

/// Writes entries to their place in a binary file. `first` counts from the matrix's first.
template <class T>
void write_entries(AtomicFile& file, const EntryPlace& place, Index first,
                   std::span<const T> entries);

/// Streams a matrix into a file, on one rank, so that reading it as T gives the same values.
template <class T>
class MatrixWriter {
public:
    /// Begins an empty file in any format but HDF5. A vector (cols = 1) becomes a 1-D array in
    /// .npy, and a one-column matrix elsewhere.
    MatrixWriter(AtomicFile& file, FileFormat format, Index rows, Index cols, bool is_vector,
                 const std::filesystem::path& name = {});

    /// For a binary file that has all but its entries.
    MatrixWriter(AtomicFile& file, const EntryPlace& place, Index rows, Index cols);
    ~MatrixWriter();

    /// Of a binary file.
    const EntryPlace& place() const { return place_; }

    /// Takes the next entries, in pieces of any length: column by column, but for CSV row by row,
    /// and for a dataset in its order.
    void append(std::span<const T> entries);

    /// Hands the last bytes to the file, which the caller then finishes and commits.
    /// Throws unless exactly rows * cols entries were appended.
    void finish();

private:
    void append_text(T entry);
    void flush();

    AtomicFile& file_;
    FileFormat format_;
    EntryPlace place_;
    Index cols_;
    Index expected_;
    Index appended_ = 0;
    std::string pending_;
    std::unique_ptr<GzipEncoder> gzip_;
};

}  // namespace lusolve
