#include "io/array_reader.hpp"

#include <algorithm>
#include <cstring>

namespace lusolve {
namespace {

/// A gap up to this long costs less to read through than the system call that would skip it.
constexpr Index max_gap_bytes = 4 * KiB;

/// Enough for a tile whose entries are stored twice as wide as they are read.
constexpr Index max_batch_bytes = 2 * tile_bytes;

/// Entries that are neighbours both in a line of the array and in memory.
template <class T>
struct Run {
    Index first = 0;  ///< Counted from the first entry of the plane.
    Index count = 0;
    T* values = nullptr;
};

/// Reads runs, given in the file's order, with few system calls. Those that lie close together are
/// read as one batch: straight to their places if they can be, and otherwise through a buffer,
/// gaps and all.
template <class T>
class RunReader {
public:
    RunReader(const InputFile& file, const StoredArray& array, const Sequence& plane,
              bool is_imaginary)
        : file_(file), array_(array), plane_(plane), is_imaginary_(is_imaginary) {}

    void add(Run<T> run) {
        const Index spacing = bytes_of(array_.step);
        const Index longest = spacing > max_gap_bytes ? 1 : max_batch_bytes / spacing;
        for_each_piece({0, run.count}, longest, [&](Range piece) {
            append({run.first + piece.begin * array_.step, piece.size(), run.values + piece.begin});
        });
    }

    void finish() {
        if (batch_.empty()) return;
        const bool is_native = plane_.dtype == NpyDtype::of<T>() && array_.step == 1;
        is_native && !has_gaps_ ? read_directly() : read_through_buffer();
        batch_.clear();
        has_gaps_ = false;
    }

private:
    Index bytes_of(Index entries) const { return entries * plane_.dtype.size; }
    Index end_of(const Run<T>& run) const { return run.first + (run.count - 1) * array_.step + 1; }

    void append(const Run<T>& run) {
        if (!batch_.empty() && (bytes_of(run.first - end_of(batch_.back())) > max_gap_bytes ||
                                bytes_of(end_of(run) - batch_.front().first) > max_batch_bytes)) {
            finish();
        }
        if (batch_.empty()) return batch_.push_back(run);
        Run<T>& last = batch_.back();
        const bool follows = run.first == last.first + last.count * array_.step;
        has_gaps_ = has_gaps_ || !follows;
        if (follows && run.values == last.values + last.count) {
            last.count += run.count;
        } else {
            batch_.push_back(run);
        }
    }

    void read_directly() const {
        std::vector<std::span<std::byte>> places;
        places.reserve(batch_.size());
        for (const Run<T>& run : batch_) {
            places.push_back(std::as_writable_bytes(std::span(run.values, run.count)));
        }
        plane_.bytes->scatter(plane_.offset_of(batch_.front().first), places);
    }

    void read_through_buffer() {
        const Index first = batch_.front().first;
        const Index bytes = bytes_of(end_of(batch_.back()) - first);
        // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would be cleared first
        const auto buffer = std::make_unique_for_overwrite<std::byte[]>(bytes);
        plane_.bytes->read(plane_.offset_of(first), std::span(buffer.get(), bytes));
        for (const Run<T>& run : batch_) {
            std::byte* const stored = &buffer[bytes_of(run.first - first)];
            for (Index k = 1; array_.step > 1 && k < run.count; ++k) {
                std::memcpy(stored + bytes_of(k), stored + bytes_of(k * array_.step), bytes_of(1));
            }
            const Index decoded =
                is_imaginary_ ? decode_imaginary(plane_.dtype, stored, run.count, run.values)
                              : decode(plane_.dtype, stored, run.count, run.values);
            if (decoded < run.count) throw overflow_at(run.first + decoded * array_.step);
        }
    }

    Error overflow_at(Index entry) const {
        const Index line = (entry - array_.first) / array_.line_step();
        const Index place = (entry - array_.first) % array_.line_step() / array_.step;
        return array_.row_major ? overflow_error(file_, line, place, type_of<T>)
                                : overflow_error(file_, place, line, type_of<T>);
    }

    const InputFile& file_;
    const StoredArray& array_;
    const Sequence& plane_;
    bool is_imaginary_;
    std::vector<Run<T>> batch_;
    bool has_gaps_ = false;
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

void add_numbers(Checksum& checksum, const Sequence& numbers, Range which) {
    checksum.add(numbers.dtype.descr());
    const Range bytes{numbers.offset_of(which.begin), numbers.offset_of(which.end)};
    for_each_piece(bytes, tile_bytes, [&](Range piece) {
        checksum.add(piece.size(),
                     [&](std::span<std::byte> into) { numbers.bytes->read(piece.begin, into); });
    });
}

ArrayReader::ArrayReader(InputFile file, const StoredArray& array, Index offset,
                         std::shared_ptr<Bytes> bytes)
    : file_(std::move(file)),
      array_(array),
      planes_{{bytes ? std::move(bytes) : plain_bytes(file_), array.dtype, offset,
               array.extent().end}} {}

template <class T>
void ArrayReader::read_lines(const Axis& lines, Range locals,
                             std::span<const LineShare<T>> shares) const {
    require_readable_as(file_, header(), type_of<T>);
    if (locals.empty()) return;

    struct Stretch {
        Index first;
        Range locals;
        const LineShare<T>* share;
    };
    std::vector<Stretch> stretches;
    for (const LineShare<T>& share : shares) {
        share.axis.for_each_run(share.locals, [&](Range run, Index first) {
            stretches.push_back({first, run, &share});
        });
    }
    std::ranges::sort(stretches, {}, &Stretch::first);

    for (const Sequence& plane : planes_) {
        RunReader<T> runs(file_, array_, plane, &plane != &planes_.front());
        for (Index j = 0; j < locals.size(); ++j) {
            const Index start = array_.first + lines.global(locals.begin + j) * array_.line_step();
            for (const auto& [first, run, share] : stretches) {
                runs.add({start + first * array_.step, run.size(),
                          &share->tile(run.begin - share->locals.begin, j)});
            }
        }
        runs.finish();
    }
}

void ArrayReader::add_to(Checksum& checksum) const {
    checksum.add(row_major() ? "by rows" : "by columns");
    for (const Sequence& plane : planes_) add_numbers(checksum, plane, array_.extent());
}

#define INSTANTIATE(T) \
    template void ArrayReader::read_lines(const Axis&, Range, std::span<const LineShare<T>>) const;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
