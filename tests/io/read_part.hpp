#pragma once

#include <filesystem>
#include <vector>

#include "io/matrix_file.hpp"

namespace lusolve::test {

/// As --shape and --type give them. Without `cols`, for B.
inline Hints shaped(Index rows, std::optional<Index> cols = {}, ScalarType type = ScalarType::d) {
    return {.rows = rows, .cols = cols, .shape_is_given = true, .type = type};
}

/// This rank's entries rows x cols or, if the file is row-major, their transpose.
template <class T>
void read_tile(const ArrayReader& reader, const Layout& layout, Range rows, Range cols,
               View<T> tile) {
    const bool by_rows = reader.row_major();
    const LineShare<T> share{by_rows ? layout.cols : layout.rows, by_rows ? cols : rows, tile};
    reader.read_lines<T>(by_rows ? layout.rows : layout.cols, by_rows ? rows : cols, {&share, 1});
    reader.verify();
}

template <class T>
void read_tile(const ChunkReader& reader, const Layout& layout, Range rows, Range cols,
               View<T> tile) {
    reader.read(layout, rows, cols, tile);
}

template <class Reader, class T>
void read_block(const Reader& reader, const Layout& layout, Range rows, Range cols, View<T> part) {
    if (!reader.row_major()) return read_tile(reader, layout, rows, cols, part.block(rows, cols));
    std::vector<T> transposed(rows.size() * cols.size());
    read_tile(reader, layout, rows, cols, dense_view(transposed.data(), cols.size(), rows.size()));
    for (Index k = 0; k < std::ssize(transposed); ++k) {
        part(rows.begin + k / cols.size(), cols.begin + k % cols.size()) = transposed[k];
    }
}

/// One rank's entries of a file in any format, column by column.
template <class T>
std::vector<T> read_part(const std::filesystem::path& path, const Layout& layout,
                         const Hints& hints = {}) {
    const Index rows = layout.rows.local_size();
    const Index cols = layout.cols.local_size();
    std::vector<T> entries(rows * cols, T{-77});  // the reader must overwrite them all
    const View<T> part = dense_view(entries.data(), rows, cols);

    const auto read = [&]<class Reader>(const Reader& reader) {
        if constexpr (std::is_same_v<Reader, ArrayReader>) {
            if (!part.empty()) read_block(reader, layout, {0, rows}, {0, cols}, part);
        } else if constexpr (std::is_same_v<Reader, ChunkReader>) {
            reader.for_each_tile(layout, {0, cols},
                                 [&](Range r, Range c) { read_block(reader, layout, r, c, part); });
        } else {
            reader.read(layout, {0, cols}, part, {});
        }
    };
    std::visit(read, open_matrix(path, hints));
    return entries;
}

template <class T>
std::vector<T> read_whole(const std::filesystem::path& path, const Hints& hints = {}) {
    const MatrixHeader header = header_of(open_matrix(path, hints));
    return read_part<T>(path, Layout::whole(header.rows, header.cols), hints);
}

/// What `read_part` must give for a matrix with these entries, found the slow and obvious way.
template <class T>
std::vector<T> part_of(const std::vector<T>& whole, const Layout& layout) {
    std::vector<T> part;
    for (Index k = 0; k < std::ssize(whole); ++k) {
        if (layout.owns(k % layout.rows.size, k / layout.rows.size)) part.push_back(whole[k]);
    }
    return part;
}

}  // namespace lusolve::test
