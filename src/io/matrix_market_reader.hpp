#pragma once

#include <filesystem>
#include <functional>

#include "grid/layout.hpp"
#include "grid/view.hpp"
#include "io/line_reader.hpp"
#include "io/matrix_header.hpp"
#include "io/matrix_market_header.hpp"

namespace lusolve {

/// Reads a Matrix Market file, plain or gzipped. Text cannot be entered in the middle, so every
/// rank streams all of it and keeps its own entries.
class MatrixMarketReader {
public:
    /// Reads the header only.
    explicit MatrixMarketReader(const std::filesystem::path& path);

    const MatrixHeader& header() const { return header_.matrix; }

    /// Overwrites `local`, this rank's whole array. Calls `pulse`, which may throw, after about
    /// every MiB of work. A reader reads once.
    template <class T>
    void read(const Layout& layout, View<T> local,
              const std::function<void(double fraction_done)>& pulse);

private:
    LineReader lines_;
    MatrixMarketHeader header_;
};

}  // namespace lusolve
