#pragma once

#include <optional>

#include "grid/layout.hpp"
#include "io/checksum.hpp"
#include "io/hints.hpp"
#include "io/input_file.hpp"
#include "io/pacemaker.hpp"

namespace lusolve {

/// Where a matrix stands in a table of text.
struct Table {
    MatrixHeader matrix;
    char separator = ' ';
    Decimal decimal = Decimal::point;
    Range lines;        ///< Their numbers, from the first row to the last.
    Index skipped = 0;  ///< The cells before the first entry of each line.

    /// If the lines are not its rows, the order in which they list its entries.
    std::optional<StorageOrder> listing{};
};

/// Every rank goes through all of the text, and converts its own entries.
class TableReader {
public:
    TableReader(InputFile file, const Table& table) : file_(std::move(file)), table_(table) {}

    const MatrixHeader& header() const { return table_.matrix; }
    const InputFile& file() const { return file_; }

    /// Overwrites `slab` with this rank's part of `local_cols`.
    template <class T>
    void read(const Layout& layout, Range local_cols, View<T> slab,
              const ReadProgress& progress) const;

    /// Adds all the text, so that it does not matter when or how it was compressed.
    void add_to(Checksum& checksum) const;

private:
    InputFile file_;
    Table table_;
};

}  // namespace lusolve
