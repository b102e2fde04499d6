#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "grid/layout.hpp"
#include "grid/view.hpp"
#include "io/bytes.hpp"
#include "io/checksum.hpp"
#include "io/input_file.hpp"
#include "io/stored_array.hpp"

namespace lusolve {

/// The most bytes in a tile of a reader's choice.
constexpr Index tile_bytes = 4 * MiB;

/// What one rank wants of some lines of a stored array.
template <class T>
struct LineShare {
    Axis axis;     ///< Along the lines, as that rank sees it.
    Range locals;  ///< On that axis.
    View<T> tile;  ///< Takes a line in each column.
};

/// Reads any part of a stored array. Unless that is compressed, it does not read the rest.
class ArrayReader {
public:
    /// The array begins at `offset` in `bytes`, or in the file itself if they are null.
    ArrayReader(InputFile file, const StoredArray& array, Index offset,
                std::shared_ptr<Bytes> bytes = nullptr);

    /// `planes` are the entries, or their real parts and then their imaginary parts.
    ArrayReader(InputFile file, const StoredArray& array, std::vector<Sequence> planes)
        : file_(std::move(file)), array_(array), planes_(std::move(planes)) {}

    const MatrixHeader& header() const { return array_.matrix; }
    const InputFile& file() const { return file_; }

    /// Whether the lines are rows. Never so for a single column.
    bool row_major() const { return array_.row_major; }

    /// Whether reading a part costs as much as reading all before it too.
    bool is_sequential() const { return planes_.front().bytes->is_sequential(); }

    /// Reads these of this rank's lines, each once, and fills the shares, which do not overlap.
    /// NaN and Inf pass through; a finite value that overflows T is an error.
    template <class T>
    void read_lines(const Axis& lines, Range locals, std::span<const LineShare<T>> shares) const;

    /// Throws if the format has a checksum, and that fails. Comes after the reads.
    void verify() const { planes_.back().bytes->verify(); }

    /// Adds all the entries as they are stored, and what gives those bytes their meaning.
    void add_to(Checksum& checksum) const;

private:
    InputFile file_;
    StoredArray array_;
    std::vector<Sequence> planes_;
};

/// Throws if reading the matrix as `type` would drop imaginary parts.
void require_readable_as(const InputFile& file, const MatrixHeader& matrix, ScalarType type);

/// For a finite entry that is too large for `type`.
Error overflow_error(const InputFile& file, Index row, Index col, ScalarType type);

/// Adds these of the numbers, as they are stored.
void add_numbers(Checksum& checksum, const Sequence& numbers, Range which);

}  // namespace lusolve
