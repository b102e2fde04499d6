#include "io/table/dialect.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "io/text.hpp"

namespace lusolve {
namespace {

constexpr Index sample_lines = 200;
constexpr Index sample_cells = 32;
constexpr Index least_sample_lines = 12;  ///< However long they are.

bool has_flawless_numbers(const LineSummary& line) {
    return line.numbers > 0 && !line.flaw;
}

/// The first lines, as one separator cuts them.
struct Sample {
    Sample(const InputFile& file, char cut_by, const Hints& hints) : separator(cut_by) {
        Index passed = 0;
        CellReader cells(file, separator, [&](Index bytes) {
            passed += bytes;
            hints.pulse();
        });
        while (std::ssize(lines) < sample_lines && cells.next_line()) {
            const LineSummary& line = lines.emplace_back(summarize_line(cells, sample_cells));
            const Index least = has_flawless_numbers(line) ? 1 : 0;
            const Index most = line.flaw || line.doubts.spaced ? 1 : 2 * sample_cells;
            score += std::clamp(2 * line.numbers - line.words, least, most);
            if (passed >= MiB && std::ssize(lines) >= least_sample_lines) break;
        }
    }

    /// The commonest number of them, or the least of several.
    Index labels() const {
        std::map<Index, Index> counts{{0, 0}};
        for (const LineSummary& line : lines) {
            if (has_flawless_numbers(line)) ++counts[line.leading];
        }
        const auto count_of = [](const auto& entry) { return entry.second; };
        return std::ranges::max_element(counts, {}, count_of)->first;
    }

    Index remarked_width() const {
        const Index leading = labels();
        if (separator == ' ' && leading == 0) return 0;  // as in "1.5 million"
        std::map<Index, Index> counts;
        Index rows = 0;
        for (const LineSummary& line : lines) {
            if (!line.is_row(leading)) continue;
            ++rows;
            if (line.remark) ++counts[line.width];
        }
        for (const auto& [width, count] : counts) {
            if (count > 1 && 2 * count > rows) return width;
        }
        return 0;
    }

    /// Line `k`, or an empty one.
    LineSummary at(std::size_t k) const { return k < lines.size() ? lines[k] : LineSummary{}; }

    char separator;
    std::vector<LineSummary> lines;
    Index score = 0;
};

Sighting either(const Sighting& first, const Sighting& second) {
    return first ? first : second;
}

/// A number with a comma that could as well lie between two cells.
Sighting comma_in(const LineSummary& line) {
    return either(line.marks[Mark::comma],
                  either(line.marks[Mark::comma_or_group], line.marks[Mark::point_with_groups]));
}

/// Whether the blanks or commas that `loose` cuts at lie within the labels and numbers of `firm`.
bool overrules(const InputFile& file, const Sample& firm, const Sample& loose) {
    Index rows = 0;
    Index firm_rows = 0;
    Sighting doubt;
    bool differs = false;
    for (std::size_t k = 0; k < loose.lines.size(); ++k) {
        const LineSummary& cut = loose.lines[k];
        const LineSummary whole = firm.at(k);
        if (cut.numbers == 0) continue;
        ++rows;
        if (!has_flawless_numbers(whole) || whole.width < 2 || cut.words == 0 ||
            whole.label.text.ends_with(',')) {
            continue;
        }
        ++firm_rows;
        differs = differs || loose.separator == ',' || cut.flaw || cut.numbers != whole.numbers;
        const bool hides_fraction = firm.separator == '\t' && loose.separator == ' ' && !cut.flaw &&
                                    cut.numbers > whole.numbers && cut.integers[0] < 0 &&
                                    !whole.doubts.spaced;
        if (hides_fraction && !doubt) doubt = whole.label;
    }
    if (!differs || 2 * firm_rows <= rows) return false;
    if (!doubt) return true;
    throw failure(Status::invalid_input,
                  "{}:{}: {} could be a label, or hold numbers; put labels in double quotes, or a "
                  "tab before each number",
                  file.label(), doubt.line, excerpt(doubt.text));
}

/// A number that shows that the rows could all be cut at blanks or at commas, as "Node 1,25" can.
Sighting doubt_about_labels(const Sample& by_blanks, const Sample& by_commas) {
    Sighting doubt;
    for (std::size_t k = 0; k < by_blanks.lines.size(); ++k) {
        const LineSummary& first = by_blanks.lines[k];
        const LineSummary second = by_commas.at(k);
        if (first.remark || second.remark) continue;
        const std::string& label = second.label.text;
        const bool has_label = !label.empty() && label.find_first_of("0123456789+-") != 0;
        const bool is_first_row = has_flawless_numbers(first);
        const bool is_second_row = has_flawless_numbers(second);
        if (is_first_row && is_second_row && has_label) {
            doubt = either(doubt, comma_in(first));
        } else if (doubt && (is_first_row || is_second_row)) {
            return {};
        }
    }
    return doubt;
}

bool blanks_rather_than_commas(const InputFile& file, const Sighting& doubt, const Hints& hints,
                               const Sample& by_blanks) {
    const auto shows = [&](Mark mark) {
        return std::ranges::any_of(by_blanks.lines,
                                   [&](const LineSummary& line) { return bool(line.marks[mark]); });
    };
    const bool may_group = !shows(Mark::comma);
    const bool may_be_decimal = !shows(Mark::point_with_groups);
    if (!may_group && (!may_be_decimal || hints.decimal == Decimal::point)) return false;
    if (may_be_decimal && hints.decimal == Decimal::comma) return true;
    throw failure(Status::invalid_input,
                  "{}:{}: {} could be one number, or the end of a label and a number; {}",
                  file.label(), doubt.line, excerpt(doubt.text),
                  may_group
                      ? "put semicolons between the cells"
                      : "give --decimal comma for the first, or --decimal point for the second");
}

/// Cells that show that the commas could all lie within the numbers of a single column.
struct CommaDoubts {
    Sighting decimal;
    Sighting grouped;
};

CommaDoubts doubts_about_commas(const Sample& by_commas, const Sample& uncut, const Hints& hints) {
    Sighting doubt;
    MarkSightings marks;
    for (std::size_t k = 0; k < by_commas.lines.size(); ++k) {
        const LineSummary& cut = by_commas.lines[k];
        const LineSummary whole = uncut.at(k);

        // "x,y" is two headings, but "Load, kN" may be one.
        if (cut.numbers == 0 && cut.width == 2 && hints.decimal != Decimal::comma &&
            whole.label.text.find(", ") == std::string::npos) {
            return {};
        }
        if (!cut.is_row(0) || cut.numbers < 2) continue;
        if (!whole.is_row(0) || whole.marks[Mark::comma_with_groups]) return {};
        if (!doubt) doubt = comma_in(whole);
        marks.merge(whole.marks);
    }
    return {marks[Mark::point_with_groups] ? Sighting{} : doubt,
            marks[Mark::comma] ? Sighting{} : doubt};
}

/// A number that shows that each row could have thousands that are set off by spaces.
Sighting doubt_about_spaces(const Sample& by_blanks, const Sample& by_tabs) {
    Sighting doubt;
    for (std::size_t k = 0; k < by_blanks.lines.size(); ++k) {
        if (!has_flawless_numbers(by_blanks.lines[k]) || by_blanks.lines[k].remark) continue;
        const LineSummary whole = by_tabs.at(k);
        if (by_blanks.lines[k].doubts.spaced) return {};  // in quotes
        if (doubt && (whole.flaw || !whole.doubts.spaced)) return {};
        if (!doubt && !whole.flaw) doubt = whole.doubts.spaced;
    }
    return doubt;
}

Dialect dialect_of(const Sample& sample, const Sighting& grouped = {}) {
    return {sample.separator, sample.labels(), sample.remarked_width(), grouped};
}

}  // namespace

Dialect find_dialect(const InputFile& file, const Hints& hints) {
    std::vector<Sample> samples;
    for (const char separator : {';', '\t', '|', ' ', ','}) {
        samples.emplace_back(file, separator, hints);
    }
    const Sample& uncut = samples[0];
    const Sample& by_tabs = samples[1];
    const Sample& by_blanks = samples[3];
    const Sample& by_commas = samples[4];
    const Sample& best = *std::ranges::max_element(samples, {}, &Sample::score);
    if (&best != &by_blanks && &best != &by_commas) return dialect_of(best);
    for (const Sample& firm : std::span(samples).first(3)) {
        if (overrules(file, firm, best)) return dialect_of(firm);
    }
    if (const Sighting doubt = doubt_about_labels(by_blanks, by_commas)) {
        const bool takes_blanks = blanks_rather_than_commas(file, doubt, hints, by_blanks);
        return dialect_of(takes_blanks ? by_blanks : by_commas);
    }
    if (hints.is_square) return dialect_of(best);
    if (&best == &by_blanks) return dialect_of(best, doubt_about_spaces(by_blanks, by_tabs));

    const CommaDoubts doubts = doubts_about_commas(by_commas, uncut, hints);
    if (!doubts.decimal || hints.decimal == Decimal::point) return dialect_of(best, doubts.grouped);
    if (hints.decimal) return dialect_of(uncut);
    throw failure(Status::invalid_input,
                  "{}:{}: {} could be one number or two; give --decimal comma for one "
                  "column, or --decimal point for two",
                  file.label(), doubts.decimal.line, excerpt(doubts.decimal.text));
}

Decimal find_decimal(const LineReader& lines, const MarkSightings& marks, char separator,
                     std::optional<Decimal> given) {
    const Sighting point = either(marks[Mark::point], marks[Mark::point_with_groups]);
    const Sighting comma = either(marks[Mark::comma], marks[Mark::comma_with_groups]);
    if (point && comma) {
        throw lines.error_at(comma.line,
                             "{} has a decimal comma, but {} on line {} has a decimal point",
                             excerpt(comma.text), excerpt(point.text), point.line);
    }
    const Sighting& may_be_comma = marks[Mark::comma_or_group];
    const Sighting& may_be_point = marks[Mark::point_or_group];
    if (!point && !comma) {
        // Semicolons are the separator of those who group thousands with points.
        const bool is_plain = !may_be_comma && (!may_be_point || separator == ',');
        if (is_plain || (!given && !may_be_comma && separator != ';')) return Decimal::point;
        if (given) return *given;
        const Sighting doubt = either(may_be_comma, may_be_point);
        throw lines.error_at(doubt.line,
                             "{} could have a fraction or thousands; give --decimal point or "
                             "--decimal comma",
                             excerpt(doubt.text));
    }
    const Decimal shown = point ? Decimal::point : Decimal::comma;
    const Sighting& grouped = point ? may_be_comma : may_be_point;
    if (!grouped || given == shown || marks[Mark::point_with_groups] ||
        marks[Mark::comma_with_groups]) {
        return shown;
    }
    const Sighting sure = either(point, comma);
    throw lines.error_at(grouped.line,
                         "{} has another mark than {} on line {}; if that sets off thousands, give "
                         "--decimal {}",
                         excerpt(grouped.text), excerpt(sure.text), sure.line,
                         decimal_marks.at(std::size_t(shown)).first);
}

}  // namespace lusolve
