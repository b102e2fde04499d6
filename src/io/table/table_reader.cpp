#include "io/table/table_reader.hpp"

#include "io/array_reader.hpp"
#include "io/table/cell_reader.hpp"
#include "io/table/cell_value.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

/// Gives the entries of a table in the order of the text.
class EntryCells {
public:
    EntryCells(const InputFile& file, const Table& table, const ReadProgress& progress)
        : table_(table),
          pacemaker_(progress, [this] { return cells_.lines().fraction_done(); }),
          cells_(file, table.separator, [this](Index bytes) { pacemaker_.count(bytes); }) {}

    /// Converts the entry at `place` in row or column `line`, which comes after the last one read.
    template <class T>
    void read(Index line, Index place, T& value) {
        if (table_.listing) {
            if (place_ < 0) begin_line();
            place_ = std::max<Index>(place_, 0);
            const MatrixHeader& matrix = table_.matrix;
            place += line * (table_.listing == StorageOrder::c ? matrix.cols : matrix.rows);
        } else {
            for (; line_ < line; ++line_, place_ = 0) begin_line();
        }
        for (; place_ < place; ++place_) {
            if (place_ + 1 < place) place_ += cells_.skip_plain_cells(place - place_ - 1, ".,ij()");
            if (Real<T> real{}; place_ + 1 == place && take_plain(real)) {
                value = real;
                ++place_;
                return;
            }
            advance();
        }
        const Parsed parsed = parse_cell(cell_, table_.decimal, value);
        if (parsed == Parsed::ok) return;
        if (parsed == Parsed::malformed) throw lines().error("{} is not a number", excerpt(cell_));
        throw lines().error("{} overflows type {}", excerpt(cell_), letter_of(type_of<T>));
    }

private:
    const LineReader& lines() const { return cells_.lines(); }

    /// Goes to the first entry of the next line that has one.
    void begin_line() {
        for (cell_ = {}; cell_.empty();) {
            if (!cells_.next_line() || lines().line_number() >= table_.lines.end) {
                throw lines().error("truncated: the matrix ends before its last entry");
            }
            if (lines().line_number() < table_.lines.begin) continue;
            for (Index k = 0; k <= table_.skipped; ++k) cell_ = cells_.next_cell().value_or("");
        }
    }

    template <class R>
    bool take_plain(R& value) {
        return table_.decimal == Decimal::point && cells_.take_plain_number(value);
    }

    void advance() {
        cell_ = cells_.next_cell().value_or("");
        if (cell_.empty() && table_.listing) begin_line();
    }

    const Table& table_;
    Pacemaker pacemaker_;
    CellReader cells_;
    std::string_view cell_;
    Index line_ = -1;
    Index place_ =
        -1;  ///< Of the last cell that was passed: in its row or, in a listing, among all entries.
};

}  // namespace

template <class T>
void TableReader::read(const Layout& layout, Range local_cols, View<T> slab,
                       const ReadProgress& progress) const {
    require_readable_as(file_, header(), type_of<T>);
    if (slab.empty()) return;
    EntryCells entries(file_, table_, progress);
    if (table_.listing == StorageOrder::fortran) {
        for (Index j = 0; j < slab.cols; ++j) {
            const Index col = layout.cols.global(local_cols.begin + j);
            for (Index i = 0; i < slab.rows; ++i) {
                entries.read(col, layout.rows.global(i), slab(i, j));
            }
        }
        return;
    }

    // A few rows at a time, since each entry of a row lies on another page of the slab.
    constexpr Index band_rows = 32;
    std::vector<T> band(std::min(band_rows, slab.rows) * slab.cols);
    for_each_piece({0, slab.rows}, band_rows, [&](Range rows) {
        for (Index i = 0; i < rows.size(); ++i) {
            const Index row = layout.rows.global(rows.begin + i);
            T* next = &band[i * slab.cols];
            layout.cols.for_each_run(local_cols, [&](Range run, Index col) {
                for (Index k = 0; k < run.size(); ++k) entries.read(row, col + k, *next++);
            });
        }
        for (Index j = 0; j < slab.cols; ++j) {
            for (Index i = 0; i < rows.size(); ++i) {
                slab(rows.begin + i, j) = band[i * slab.cols + j];
            }
        }
    });
}

void TableReader::add_to(Checksum& checksum) const {
    constexpr std::size_t piece_bytes = 64 * KiB;
    LineReader lines(file_);
    for (std::string_view text; !(text = lines.look_ahead(piece_bytes)).empty();) {
        checksum.add(text.substr(0, piece_bytes));
        lines.skip(std::min(text.size(), piece_bytes));
    }
}

#define INSTANTIATE(T) \
    template void TableReader::read(const Layout&, Range, View<T>, const ReadProgress&) const;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
