#pragma once

#include <memory>
#include <span>
#include <string>

#include "grid/index.hpp"
#include "io/atomic_file.hpp"
#include "io/file_format.hpp"

namespace lusolve {

class GzipEncoder;

/// Streams a matrix into a file, on one rank, so that reading it as T gives the same values.
template <class T>
class MatrixWriter {
public:
    /// A vector (cols = 1) becomes a 1-D array in .npy, and a one-column matrix in text.
    MatrixWriter(AtomicFile& file, FileFormat format, Index rows, Index cols, bool is_vector);
    ~MatrixWriter();

    /// Takes the next entries, in pieces of any length: column by column, or in a dataset's order.
    void append(std::span<const T> entries);

    /// Hands the last bytes to the file, which the caller then finishes and commits.
    /// Throws unless exactly rows * cols entries were appended.
    void finish();

private:
    void flush();

    AtomicFile& file_;
    FileFormat format_;
    Index expected_;
    Index appended_ = 0;
    std::string pending_;
    std::unique_ptr<GzipEncoder> gzip_;
};

}  // namespace lusolve
