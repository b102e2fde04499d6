// Finds the matrix among the titles, headings and labels of a table of text.

#include <algorithm>
#include <deque>

#include "io/foreign_formats.hpp"
#include "io/formats.hpp"
#include "io/slice.hpp"
#include "io/table/dialect.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

constexpr std::size_t max_headings = 8;

/// A run of rows.
struct Rows {
    void add(const LineSummary& row) {
        if (count == 0) first = row;
        if (row.numbers != first.numbers && !uneven) uneven = row;
        are_numbered = count == 0
                           ? row.integers[0] == 0 || row.integers[0] == 1
                           : are_numbered && row.integers[0] == first.integers[0] + double(count);
        begin_with_integers = begin_with_integers && row.integers[0] >= 0;
        last_line = row.line;
        numbers += row.numbers;
        is_complex = is_complex || row.is_complex;
        has_fractions = has_fractions || row.has_fractions;
        marks.merge(row.marks);
        doubts.merge(row.doubts);
        ++count;
    }

    Index count = 0;
    Index numbers = 0;
    Index last_line = 0;
    LineSummary first;
    std::optional<LineSummary> uneven;  ///< The first that is not as long as `first`.
    bool are_numbered = false;          ///< They begin with 0, 1, 2, ... or 1, 2, 3, ...
    bool begin_with_integers = true;
    bool is_complex = false;
    bool has_fractions = false;
    MarkSightings marks;
    Doubts doubts;
};

/// Reads the text through once. A line that is taken for a heading or a note leaves the matrix a
/// row short if it was none, so a mistake in it cannot pass for another system.
class TableFinder {
public:
    explicit TableFinder(const Probe& probe)
        : probe_(probe),
          hints_(probe.hints),
          dialect_(find_dialect(probe.file, hints_)),
          cells_(probe.file, dialect_.separator, [this](Index) { hints_.pulse(); }) {}

    Table find() && {
        read_lines();
        refuse_doubtful_complex();
        if (is_listing()) return listing();
        if (begins_with_heading()) {
            headings_.push_back(rows_.first);
            rows_ = later_rows_;
            if (!headings_.back().counts_up && is_listing()) return listing();
        }
        if (const auto& uneven = rows_.uneven) {
            const LineSummary& shorter =
                uneven->numbers < rows_.first.numbers ? *uneven : rows_.first;
            if (shorter.remark) throw not_a_row(shorter);
            throw lines().error_at(
                uneven->line, "this row has {} numbers, but that on line {} has {}{}",
                uneven->numbers, rows_.first.line, rows_.first.numbers,
                dialect_.separator == ' ' ? "; if the rows wrap, give --shape" : "");
        }
        const Index index_columns = has_index() ? 1 : 0;
        Table table = describe(rows_.count, rows_.first.numbers - index_columns);
        table.skipped += index_columns;
        if (!probe_.path.slice.empty()) return select(table);
        if (index_columns == 0) {
            refuse_doubtful_groups();
            refuse_doubtful_index();
        }
        explain_missing_row(table.matrix);
        if (table.matrix.rows == 1 && table.matrix.cols > 1 && hints_.rows == table.matrix.cols) {
            std::swap(table.matrix.rows, table.matrix.cols);  // a vector on one line
            table.matrix.is_vector = true;
            table.listing = StorageOrder::c;
        }
        if (table.matrix.rows > 1 && table.matrix.cols > 1) table.matrix.order = StorageOrder::c;
        return table;
    }

private:
    const LineReader& lines() const { return cells_.lines(); }

    Sighting flaw_in(const LineSummary& line) const {
        if (line.flaw || line.remark) return line.flaw ? line.flaw : line.remark;
        return line.leading > dialect_.labels ? line.label : Sighting{};
    }

    /// Words may follow the numbers if they are fewer, have a heading, or do so in most rows.
    bool is_row(const LineSummary& line) const {
        const bool has_heading = !headings_.empty() && headings_.back().width == line.width;
        return line.is_row(dialect_.labels) &&
               (!line.remark || line.numbers > line.words || has_heading ||
                line.width == dialect_.remarked_width);
    }

    bool is_meant_as_row(const LineSummary& line) const {
        return line.numbers > line.words || line.numbers >= rows_.first.numbers ||
               (line.leading == dialect_.labels && line.width == rows_.first.width);
    }

    Error not_a_row(const LineSummary& line) const {
        if (const Sighting flaw = flaw_in(line)) {
            return lines().error_at(line.line, "{}", flaw.complaint());
        }
        return lines().error_at(line.line, "the rows above have a label and numbers, but not this");
    }

    void read_lines() {
        while (cells_.next_line()) {
            LineSummary line = summarize_line(cells_);
            if (line.width == 0) continue;
            if (is_row(line)) {
                if (note_) throw not_a_row(*note_);
                if (rows_.count > 0) later_rows_.add(line);
                rows_.add(line);
            } else if (rows_.count == 0) {
                if (headings_.size() == max_headings) headings_.pop_front();
                headings_.push_back(std::move(line));
            } else if (is_meant_as_row(line)) {
                throw not_a_row(line);
            } else if (!note_) {
                note_ = std::move(line);
            }
        }
        if (rows_.count > 0) return;
        if (headings_.empty()) throw probe_.file.error("the file holds no numbers");
        if (const LineSummary& last = headings_.back();
            dialect_.separator == ' ' && last.is_complex &&
            (last.flaw.text == "+" || last.flaw.text == "-")) {
            throw lines().error_at(last.line,
                                   "blanks lie both within and between complex numbers; write "
                                   "them as 1+2i, or put semicolons between them");
        }
        throw lines().error_at(headings_.back().line,
                               "unknown format: no line is a row of numbers, and here {}; lusolve "
                               "reads {}",
                               flaw_in(headings_.back()).complaint(), names_of_input_formats());
    }

    void refuse_doubtful_complex() const {
        const Doubts& doubts = rows_.doubts;
        if (doubts.detached && dialect_.separator == ' ') {
            throw lines().error_at(doubts.detached.line,
                                   "{} could be a number, or the imaginary part of the one before; "
                                   "write each as 1+2i, or put semicolons between them",
                                   excerpt(doubts.detached.text));
        }
        const bool has_commas = rows_.marks[Mark::comma] || rows_.marks[Mark::comma_with_groups] ||
                                rows_.marks[Mark::comma_or_group];
        const Sighting& enclosed =
            has_commas && !doubts.enclosed_groups ? doubts.enclosed : doubts.enclosed_groups;
        if (!enclosed || doubts.is_surely_complex) return;
        throw lines().error_at(
            enclosed.line,
            "{} could be negative or complex; write it with a minus sign, or as 1+2i",
            excerpt(enclosed.text));
    }

    Table describe(Index rows, Index cols) const {
        const char separator = rows_.first.width > 1 ? dialect_.separator : ' ';
        return {{rows, cols, scalar_type(rows_.is_complex, false), cols == 1},
                dialect_.separator,
                find_decimal(lines(), rows_.marks, separator, hints_.decimal),
                {rows_.first.line, rows_.last_line + 1},
                dialect_.labels};
    }

    /// Whether --shape accounts for the numbers, though the lines are not its rows.
    bool is_listing() const {
        const Index height = hints_.rows.value_or(0);
        if (!hints_.shape_is_given || height == 0 || !probe_.path.slice.empty()) return false;
        if (rows_.numbers % height != 0 || !hints_.fit(height, rows_.numbers / height)) {
            return false;
        }
        if (rows_.uneven) return !begins_with_heading();
        if (hints_.cols && hints_.order == StorageOrder::fortran && dialect_.labels == 0) {
            return true;
        }
        return rows_.count != height &&
               (hints_.cols || rows_.count == 1 || rows_.numbers == height);
    }

    Table listing() const {
        Table table = describe(hints_.rows.value(), rows_.numbers / hints_.rows.value());
        table.listing = table.matrix.cols == 1 ? StorageOrder::c : hints_.order;
        if (table.listing) return table;
        throw probe_.file.error(
            "the lines are not the rows of a {}x{} matrix; give --order fortran if they list it "
            "column by column, as Fortran's `print *, A` does, or else --order c",
            table.matrix.rows, table.matrix.cols);
    }

    /// Whether the first line of numbers gives the sizes or numbers the columns, and cannot be a
    /// row.
    bool begins_with_heading() const {
        const Rows& rest = later_rows_;
        if (rest.count == 0 || rest.uneven) return false;
        const LineSummary& first = rows_.first;
        const Index cols = rest.first.numbers;
        if (!rows_.uneven && hints_.fit(rows_.count, cols)) return false;
        const bool gives_sizes =
            first.integers[0] == double(rest.count) &&
            (first.numbers == 1 || (first.numbers == 2 && first.integers[1] == double(cols)));
        if (gives_sizes) return hints_.fit(rest.count, cols);
        if (!first.counts_up || (cols == 1 && !rest.has_fractions)) return false;
        return (first.numbers == cols || (first.numbers == cols - 1 && rest.are_numbered)) &&
               hints_.fit(rest.count, first.numbers);
    }

    /// Whether the first number of each row is its label, as pandas and R write them.
    bool has_index() const {
        const Index cols = rows_.first.numbers;
        if (dialect_.labels > 0 || cols < 2) return false;
        if (rows_.are_numbered && hints_.is_square && rows_.count == cols - 1 && rows_.count > 2) {
            return true;
        }
        return is_headed_as_index() &&
               (rows_.begin_with_integers || hints_.is_square || hints_.cols);
    }

    /// Whether a heading names all columns but the first.
    bool is_headed_as_index() const {
        const Index cols = rows_.first.numbers;
        if (dialect_.labels > 0 || cols < 2) return false;
        return std::ranges::any_of(headings_, [&](const LineSummary& heading) {
            if (heading.numbers + heading.words != cols - 1) return false;
            if (heading.width == cols - 1) {
                return rows_.are_numbered && heading.counts_up && heading.words == 0;
            }
            // Or else it could be a row that lacks its first entry.
            const bool is_heading = heading.numbers == 0 || hints_.rows == rows_.count ||
                                    (heading.counts_up && rows_.are_numbered);
            return heading.width == cols && heading.begins_empty && is_heading;
        });
    }

    void refuse_doubtful_groups() const {
        const Sighting& grouped = dialect_.grouped;
        if (!grouped || hints_.rows != rows_.count || hints_.cols) return;
        throw lines().error_at(grouped.line,
                               "{} could be one number with thousands, or several; put it and its "
                               "like in double quotes, or end the name in [:,:] for several",
                               excerpt(grouped.text));
    }

    /// Where the width is free, numbered rows could as well be one more right-hand side.
    void refuse_doubtful_index() const {
        if (!hints_.rows || hints_.is_square || hints_.cols || rows_.first.numbers < 2) return;
        if ((!rows_.are_numbered || rows_.count < 3) && !is_headed_as_index()) return;
        throw lines().error_at(rows_.first.line,
                               "the first column could be data, or number the rows; end the name "
                               "in [:,:] for all columns, or in [:,1] for the second alone");
    }

    void explain_missing_row(const MatrixHeader& matrix) const {
        if (hints_.fit(matrix.rows, matrix.cols) || !hints_.fit(matrix.rows + 1, matrix.cols)) {
            return;
        }
        const auto suspect = [&](const LineSummary& line, std::string_view role) {
            if (line.width != rows_.first.width || !flaw_in(line)) return;
            throw lines().error_at(line.line, "{}, so this line is {}, which leaves {} of {} rows",
                                   flaw_in(line).complaint(), role, matrix.rows, matrix.rows + 1);
        };
        if (note_) suspect(*note_, "a note");
        if (!headings_.empty()) suspect(headings_.back(), "a heading");
    }

    Table select(Table table) const {
        const Slice slice = choose_slice(probe_.path.text(), {table.matrix.rows, table.matrix.cols},
                                         probe_.path.slice, Stacked::first);
        if (slice.axes.front() != 0) {
            throw probe_.file.error("of text, only a column can be chosen, as in [:,0]");
        }
        if (slice.axes.size() == 2) return table;
        table.skipped += slice.first[1];
        table.matrix.cols = 1;
        table.matrix.is_vector = true;
        return table;
    }

    const Probe& probe_;
    const Hints& hints_;
    Dialect dialect_;
    CellReader cells_;
    std::deque<LineSummary> headings_;  ///< The last lines before the rows.
    std::optional<LineSummary> note_;   ///< The first line after them.
    Rows rows_;
    Rows later_rows_;  ///< All but the first.
};

}  // namespace

bool is_table(const Probe& probe) {
    return !has_control_characters(probe.text()) && find_foreign_format(probe.text()) == nullptr;
}

MatrixFile open_table(const Probe& probe) {
    return TableReader(probe.file, TableFinder(probe).find());
}

}  // namespace lusolve
