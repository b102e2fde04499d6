#include "io/array_reader.hpp"

#include <algorithm>
#include <vector>

namespace lusolve {
namespace {

/// A gap up to this long costs less to read through than the system call that would skip it.
constexpr Index max_gap_bytes = 4 * KiB;

/// A run of this length is worth a call of its own, straight into the tile.
constexpr Index direct_bytes = 16 * KiB;

/// Small enough to stay in the cache between being read and being decoded.
constexpr Index scratch_bytes = 256 * KiB;

/// Entries that are consecutive both in the file and in memory.
template <class T>
struct Run {
    Range entries;  ///< Counted from the file's first entry.
    T* values = nullptr;
};

/// Reads runs, given in the file's order, with few system calls. Runs that touch are joined; long
/// ones that need no conversion go straight to their place; others that lie close together are
/// read as one batch, gaps and all, and decoded from a scratch buffer.
template <class T>
class RunReader {
public:
    RunReader(const InputFile& file, const StoredArray& array) : file_(file), array_(array) {}

    void add(Run<T> run) {
        const bool touches = run.entries.begin == growing_.entries.end &&
                             run.values == growing_.values + growing_.entries.size();
        if (touches) {
            growing_.entries.end = run.entries.end;
        } else {
            dispatch(std::exchange(growing_, run));
        }
    }

    void finish() {
        dispatch(growing_);
        read_batch();
    }

private:
    Index bytes_of(Index entries) const { return entries * array_.dtype.size; }
    Index offset_of(Index entry) const { return array_.data_offset + bytes_of(entry); }
    bool is_native() const { return array_.dtype == NpyDtype::of<T>(); }

    void dispatch(Run<T> run) {
        if (is_native() && bytes_of(run.entries.size()) >= direct_bytes) return read_directly(run);
        for_each_piece(run.entries, scratch_bytes / array_.dtype.size, [&](Range piece) {
            if (!fits_batch(piece)) read_batch();
            batch_.push_back({piece, run.values + (piece.begin - run.entries.begin)});
        });
    }

    bool fits_batch(Range entries) const {
        return batch_.empty() ||
               (bytes_of(entries.begin - batch_.back().entries.end) <= max_gap_bytes &&
                bytes_of(entries.end - batch_.front().entries.begin) <= scratch_bytes);
    }

    void read_directly(Run<T> run) const {
        const std::span<T> values(run.values, run.entries.size());
        file_.read(offset_of(run.entries.begin), std::as_writable_bytes(values));
    }

    void read_batch() {
        if (batch_.size() == 1 && is_native()) {
            read_directly(batch_.front());
        } else if (!batch_.empty()) {
            read_through_scratch({batch_.front().entries.begin, batch_.back().entries.end});
        }
        batch_.clear();
    }

    void read_through_scratch(Range span) {
        scratch_.resize(bytes_of(span.size()));
        file_.read(offset_of(span.begin), scratch_);
        for (const auto& [entries, values] : batch_) {
            const std::byte* stored = &scratch_[bytes_of(entries.begin - span.begin)];
            const Index decoded = decode(array_.dtype, stored, entries.size(), values);
            if (decoded < entries.size()) throw overflow_at(entries.begin + decoded);
        }
    }

    Error overflow_at(Index entry) const {
        const MatrixHeader& matrix = array_.matrix;
        const Index row = array_.row_major ? entry / matrix.cols : entry % matrix.rows;
        const Index col = array_.row_major ? entry % matrix.cols : entry / matrix.rows;
        return overflow_error(file_, row, col, type_of<T>);
    }

    const InputFile& file_;
    const StoredArray& array_;
    Run<T> growing_;
    std::vector<Run<T>> batch_;
    std::vector<std::byte> scratch_;
};

}  // namespace

void require_readable_as(const InputFile& file, const MatrixHeader& matrix, ScalarType type) {
    if (holds_complex(matrix.type) && !holds_complex(type)) {
        throw file.error("complex values cannot be read as the real type {}; use c or z",
                         letter_of(type));
    }
}

Error overflow_error(const InputFile& file, Index row, Index col, ScalarType type) {
    return file.error("the value at row {}, column {} overflows type {}", row + 1, col + 1,
                      letter_of(type));
}

void ArrayReader::for_each_tile(const Layout& layout, Range local_cols, Index entry_bytes,
                                const TileVisitor& visit) const {
    const Range local_rows{0, layout.rows.local_size()};
    const Range lines = row_major() ? local_rows : local_cols;
    const Range along = row_major() ? local_cols : local_rows;
    const Index capacity = tile_bytes / entry_bytes;
    const Index length = std::clamp<Index>(along.size(), 1, capacity);
    for_each_piece(lines, capacity / length, [&](Range band) {
        for_each_piece(along, length, [&](Range stretch) {
            row_major() ? visit(band, stretch) : visit(stretch, band);
        });
    });
}

template <class T>
void ArrayReader::read(const Layout& layout, Range local_rows, Range local_cols,
                       View<T> tile) const {
    require_readable_as(file_, header(), type_of<T>);
    if (local_rows.empty() || local_cols.empty()) return;

    // A row-major file is the column-major file of the transpose.
    Layout stored = layout;
    if (row_major()) {
        std::swap(stored.rows, stored.cols);
        std::swap(local_rows, local_cols);
    }

    RunReader<T> runs(file_, array_);
    for (Index j = 0; j < local_cols.size(); ++j) {
        const Index top = stored.cols.global(local_cols.begin + j) * stored.rows.size;
        stored.rows.for_each_run(local_rows, [&](Range run, Index first_row) {
            const Index first = top + first_row;
            runs.add({{first, first + run.size()}, &tile(run.begin - local_rows.begin, j)});
        });
    }
    runs.finish();
}

void ArrayReader::add_to(Checksum& checksum) const {
    checksum.add(array_.dtype.descr() + (row_major() ? " by rows" : " by columns"));
    const Index bytes = header().rows * header().cols * array_.dtype.size;
    for_each_piece({0, bytes}, tile_bytes, [&](Range piece) {
        checksum.add(piece.size(), [&](std::span<std::byte> stored) {
            file_.read(array_.data_offset + piece.begin, stored);
        });
    });
}

#define INSTANTIATE(T) template void ArrayReader::read(const Layout&, Range, Range, View<T>) const;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
