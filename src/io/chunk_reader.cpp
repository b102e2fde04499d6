#include "io/chunk_reader.hpp"

#include <algorithm>
#include <vector>

namespace lusolve {
namespace {

/// A tile must hold them both as they are stored and as they are read.
constexpr Index tile_entries = tile_bytes / size_of<std::complex<double>>;

/// HDF5 takes time and memory for each chunk that one read touches.
constexpr Index max_chunks_in_tile = 1024;

/// Whole chunks, as many as fill a tile, and as nearly square as may be: the squarer a tile, the
/// less of it belongs to other ranks. A chunk that is larger than a tile stays as it is.
std::array<Index, 2> group_chunks(std::array<Index, 2> chunk, const MatrixHeader& matrix) {
    Index rows = std::min(chunk[0], matrix.rows);
    Index cols = std::min(chunk[1], matrix.cols);
    for (Index chunks = 1; chunks < max_chunks_in_tile && 2 * rows * cols <= tile_entries;
         chunks *= 2) {
        const bool widens = cols < matrix.cols && (cols <= rows || rows >= matrix.rows);
        (widens ? cols : rows) *= 2;
    }
    return {rows, cols};
}

/// Calls `visit(rows, cols)` on blocks that cover the dataset, a group of chunks after the other.
template <class Visit>
void for_each_block(const Dataset& dataset, const Visit& visit) {
    const auto visit_group = [&](Range rows, Range cols) {
        for_each_piece(rows, std::max<Index>(tile_entries / cols.size(), 1), [&](Range band) {
            for_each_piece(cols, tile_entries, [&](Range stretch) { visit(band, stretch); });
        });
    };
    const MatrixHeader& matrix = dataset.array.matrix;
    if (matrix.rows * matrix.cols == 0) return;
    const std::array<Index, 2> group = group_chunks(dataset.chunk, matrix);
    for_each_piece({0, matrix.rows}, group[0], [&](Range rows) {
        for_each_piece({0, matrix.cols}, group[1], [&](Range cols) { visit_group(rows, cols); });
    });
}

/// From the first to the last of these local indices, in global ones.
Range span_of(const Axis& axis, Range locals) {
    return {axis.global(locals.begin), axis.global(locals.end - 1) + 1};
}

/// Stops at a number that marks a missing entry, and returns how many came before it.
Index unpack(const Packing& packing, std::span<double> numbers) {
    for (Index k = 0; k < std::ssize(numbers); ++k) {
        if (std::ranges::count(packing.missing, numbers[k]) > 0) return k;
        if (packing.scales()) numbers[k] = numbers[k] * packing.scale + packing.offset;
    }
    return std::ssize(numbers);
}

}  // namespace

void ChunkReader::for_each_tile(const Layout& layout, Range local_cols,
                                const TileVisitor& visit) const {
    for_each_block(*dataset_, [&](Range rows, Range cols) {
        if (!row_major()) std::swap(rows, cols);
        const Range my_rows = layout.rows.local(rows);
        const Range my_cols{std::max(layout.cols.local(cols.begin), local_cols.begin),
                            std::min(layout.cols.local(cols.end), local_cols.end)};
        if (!my_rows.empty() && !my_cols.empty()) visit(my_rows, my_cols);
    });
}

template <class T>
void ChunkReader::read(const Layout& layout, Range local_rows, Range local_cols,
                       View<T> tile) const {
    require_readable_as(file_, header(), type_of<T>);

    // From here on, rows and columns are those that HDF5 shows.
    Layout shown = layout;
    if (!row_major()) {
        std::swap(shown.rows, shown.cols);
        std::swap(local_rows, local_cols);
    }
    const auto missing_at = [&](Index row, Index col, double mark) {
        if (!row_major()) std::swap(row, col);
        return file_.error(
            "the entry at row {}, column {} is missing: it holds {}, which is the "
            "_FillValue or a missing_value",
            row + 1, col + 1, mark);
    };
    const auto overflow_at = [&](Index row, Index col) {
        if (!row_major()) std::swap(row, col);
        return overflow_error(file_, row, col, type_of<T>);
    };

    const NpyDtype dtype = dataset_->array.dtype;
    const Packing& packing = dataset_->packing;
    const Range rows = span_of(shown.rows, local_rows);
    const Range cols = span_of(shown.cols, local_cols);
    std::vector<std::byte> stored(rows.size() * cols.size() * dtype.size);
    dataset_->read(rows, cols, stored.data());

    std::vector<double> unpacked;
    for (Index i = 0; i < local_rows.size(); ++i) {
        const Index row = shown.rows.global(local_rows.begin + i);
        shown.cols.for_each_run(local_cols, [&](Range run, Index col) {
            const Index entry = (row - rows.begin) * cols.size() + (col - cols.begin);
            const std::byte* numbers = &stored[entry * dtype.size];
            if (packing.applies()) {
                unpacked.resize(run.size());
                decode(dtype, numbers, run.size(), unpacked.data());
                const Index sound = unpack(packing, unpacked);
                if (sound < run.size()) throw missing_at(row, col + sound, unpacked[sound]);
                numbers = reinterpret_cast<const std::byte*>(unpacked.data());
            }
            const Index decoded =
                decode(packing.applies() ? NpyDtype::of<double>() : dtype, numbers, run.size(),
                       &tile(run.begin - local_cols.begin, i));
            if (decoded < run.size()) throw overflow_at(row, col + decoded);
        });
    }
}

void ChunkReader::add_to(Checksum& checksum) const {
    checksum.add(fmt::format("{} {} {}", dataset_->array.dtype.descr(), dataset_->packing.scale,
                             dataset_->packing.offset));
    for_each_block(*dataset_, [&](Range rows, Range cols) {
        checksum.add(rows.size() * cols.size() * dataset_->array.dtype.size,
                     [&](std::span<std::byte> block) { dataset_->read(rows, cols, block.data()); });
    });
}

#define INSTANTIATE(T) template void ChunkReader::read(const Layout&, Range, Range, View<T>) const;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
