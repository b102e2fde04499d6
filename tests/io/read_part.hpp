#pragma once

#include <filesystem>
#include <vector>

#include "io/matrix_file.hpp"

namespace lusolve::test {

template <class Reader, class T>
void read_tiles(const Reader& reader, const Layout& layout, View<T> part) {
    reader.for_each_tile(layout, {0, part.cols}, size_of<T>, [&](Range rows, Range cols) {
        if (!reader.row_major()) return reader.read(layout, rows, cols, part.block(rows, cols));
        std::vector<T> transposed(rows.size() * cols.size());
        reader.read(layout, rows, cols, dense_view(transposed.data(), cols.size(), rows.size()));
        for (Index k = 0; k < std::ssize(transposed); ++k) {
            part(rows.begin + k / cols.size(), cols.begin + k % cols.size()) = transposed[k];
        }
    });
}

/// One rank's entries of a file in any format, column by column.
template <class T>
std::vector<T> read_part(const std::filesystem::path& path, const Layout& layout,
                         const std::optional<RawShape>& raw = {},
                         std::optional<StorageOrder> order = {}) {
    const Index rows = layout.rows.local_size();
    const Index cols = layout.cols.local_size();
    std::vector<T> entries(rows * cols, T{-77});  // the reader must overwrite them all
    const View<T> part = dense_view(entries.data(), rows, cols);

    const auto read = [&]<class Reader>(const Reader& reader) {
        if constexpr (std::is_same_v<Reader, MatrixMarketReader>) {
            reader.read(layout, {0, cols}, part, {});
        } else {
            read_tiles(reader, layout, part);
        }
    };
    std::visit(read, open_matrix(path, raw, order));
    return entries;
}

template <class T>
std::vector<T> read_whole(const std::filesystem::path& path,
                          std::optional<StorageOrder> order = {}) {
    const MatrixHeader header = header_of(open_matrix(path, {}, order));
    return read_part<T>(path, Layout::whole(header.rows, header.cols), {}, order);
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
