#include "io/table/line_summary.hpp"

#include <utility>

#include "io/text.hpp"

namespace lusolve {
namespace {

void add_number(LineSummary& line, const CellValue& value) {
    if (line.remark) line.flaw = std::exchange(line.remark, {});
    const double integer = value.is_integer ? value.real : -1;
    if (line.numbers < 2) line.integers.at(line.numbers) = integer;
    line.counts_up = line.numbers == 0
                         ? integer == 0 || integer == 1
                         : line.counts_up && integer == line.integers[0] + double(line.numbers);
    line.is_complex = line.is_complex || value.is_complex;
    line.has_fractions = line.has_fractions || value.mark != Mark::none;
    ++line.numbers;
}

/// Where a number belongs among the doubts, if anywhere.
Sighting* doubt_about(const CellValue& value, bool follows_real, Doubts& doubts) {
    if (value.is_spaced) return &doubts.spaced;
    if (value.is_signed_imaginary && follows_real) return &doubts.detached;
    if (value.enclosed_mark == Mark::none) return nullptr;
    return value.enclosed_mark == Mark::comma ? &doubts.enclosed : &doubts.enclosed_groups;
}

void add_doubt(LineSummary& line, std::string_view cell, const CellValue& value,
               bool follows_real) {
    if (value.is_complex && value.enclosed_mark == Mark::none) line.doubts.is_surely_complex = true;
    Sighting* const doubt = doubt_about(value, follows_real, line.doubts);
    if (doubt != nullptr && !*doubt) *doubt = {line.line, line.width, std::string(cell)};
}

/// The characters of numbers that could tell nothing new of the line.
std::string_view settled_by(const LineSummary& line) {
    if (line.marks[Mark::point]) return line.is_complex ? ".ij()" : ".";
    if (line.marks[Mark::comma]) return line.is_complex ? ",ij()" : ",";
    return "";
}

/// Whether a cell that is no number may have been meant as one.
bool may_be_number(std::string_view cell) {
    return cell.find_first_of("0123456789+-.,(#$") == 0;
}

void add_other(LineSummary& line, Index column, std::string_view cell) {
    const auto sighting = [&] { return Sighting{line.line, column, std::string(cell)}; };
    if (!cell.empty()) ++line.words;
    if (line.numbers == 0) {
        ++line.leading;
        if (!cell.empty() || !line.label) line.label = sighting();
    } else if (!cell.empty() && !line.flaw && !line.remark) {
        (may_be_number(cell) ? line.flaw : line.remark) = sighting();
    }
}

/// For a cell that is not empty.
void extend(LineSummary& line, Index column) {
    const bool follows_gap = line.numbers > 0 && line.width < column - 1;
    if (follows_gap && !line.flaw && !line.remark) line.flaw = {line.line, line.width + 1};
    line.width = column;
}

}  // namespace

std::string Sighting::complaint() const {
    if (text.empty()) return fmt::format("the cell in column {} is empty", column);
    return fmt::format("{} in column {} is not a number", excerpt(text), column);
}

void MarkSightings::merge(const MarkSightings& later) {
    for (std::size_t k = 0; k < first.size(); ++k) {
        if (!first.at(k) && later.first.at(k)) first.at(k) = later.first.at(k);
    }
}

void Doubts::merge(const Doubts& later) {
    if (!spaced) spaced = later.spaced;
    if (!detached) detached = later.detached;
    if (!enclosed) enclosed = later.enclosed;
    if (!enclosed_groups) enclosed_groups = later.enclosed_groups;
    is_surely_complex = is_surely_complex || later.is_surely_complex;
}

LineSummary summarize_line(CellReader& cells, Index max_cells) {
    LineSummary line{.line = cells.lines().line_number()};
    bool follows_real = false;
    for (Index column = 1; column <= max_cells; ++column) {
        const std::optional<std::string_view> cell = cells.next_cell();
        if (!cell) break;
        if (column == 1) line.begins_empty = cell->empty();
        if (!cell->empty()) extend(line, column);
        const auto value = cell->empty() ? std::nullopt : examine_cell(*cell);
        if (!value) {
            add_other(line, column, *cell);
            continue;
        }
        add_number(line, *value);
        add_doubt(line, *cell, *value, std::exchange(follows_real, !value->is_complex));
        if (Sighting& mark = line.marks[value->mark]; !mark) {
            mark = {line.line, column, std::string(*cell)};
        }
        if (line.numbers >= 8 && !line.counts_up && !line.flaw) {
            // The reader will find any of these that is no number.
            const Index more = cells.skip_plain_cells(max_cells - column, settled_by(line));
            line.numbers += more;
            line.width = column += more;
        }
    }
    return line;
}

}  // namespace lusolve
