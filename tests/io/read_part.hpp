#pragma once

#include <filesystem>
#include <vector>

#include "io/matrix_file.hpp"

namespace lusolve::test {

/// One rank's entries of a file in any format, column by column.
template <class T>
std::vector<T> read_part(const std::filesystem::path& path, const Layout& layout,
                         const std::optional<RawShape>& raw = {}) {
    const Index rows = layout.rows.local_size();
    const Index cols = layout.cols.local_size();
    std::vector<T> entries(rows * cols, T{-77});  // the reader must overwrite them all
    const View<T> part = dense_view(entries.data(), rows, cols);

    MatrixFile file = open_matrix(path, raw);
    if (auto* text = std::get_if<MatrixMarketReader>(&file)) {
        text->read(layout, part, [](double) {});
    } else if (const auto* chunks = std::get_if<ChunkReader>(&file)) {
        chunks->for_each_tile(layout, [&](Range r, Range c, double) {
            std::vector<T> transposed(r.size() * c.size());
            chunks->read(layout, r, c, dense_view(transposed.data(), c.size(), r.size()));
            for (Index k = 0; k < std::ssize(transposed); ++k) {
                part(r.begin + k / c.size(), c.begin + k % c.size()) = transposed[k];
            }
        });
    } else if (const auto& array = std::get<ArrayReader>(file); !array.row_major()) {
        array.read(layout, {0, rows}, {0, cols}, part);
    } else {
        std::vector<T> transposed = entries;
        array.read(layout, {0, rows}, {0, cols}, dense_view(transposed.data(), cols, rows));
        for (Index k = 0; k < rows * cols; ++k) part(k / cols, k % cols) = transposed[k];
    }
    return entries;
}

template <class T>
std::vector<T> read_whole(const std::filesystem::path& path) {
    const MatrixHeader header = header_of(open_matrix(path));
    return read_part<T>(path, Layout::whole(header.rows, header.cols));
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
