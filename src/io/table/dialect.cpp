#include "io/table/dialect.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "io/text.hpp"

namespace lusolve {
namespace {

constexpr Index sample_lines = 200;
constexpr Index sample_cells = 32;
constexpr Index least_sample_lines = 12;  ///< However long they are.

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
            score += std::clamp<Index>(2 * line.numbers - line.words, 0,
                                       line.flaw ? 1 : 2 * sample_cells);
            if (passed >= MiB && std::ssize(lines) >= least_sample_lines) break;
        }
    }

    /// The commonest number of them, or the least of several.
    Index labels() const {
        std::map<Index, Index> counts{{0, 0}};
        for (const LineSummary& line : lines) {
            if (line.numbers > 0 && !line.flaw) ++counts[line.leading];
        }
        const auto count_of = [](const auto& entry) { return entry.second; };
        return std::ranges::max_element(counts, {}, count_of)->first;
    }

    char separator;
    std::vector<LineSummary> lines;
    Index score = 0;
};

/// A cell that shows that the commas could all be decimal ones, in a single column.
Sighting doubt_about_commas(const Sample& by_commas, const Sample& uncut) {
    Sighting doubt;
    for (std::size_t k = 0; k < std::min(by_commas.lines.size(), uncut.lines.size()); ++k) {
        const LineSummary& cut = by_commas.lines[k];
        const LineSummary& whole = uncut.lines[k];
        if (cut.numbers == 0 && cut.width == 2) return {};  // two headings
        if (!cut.is_row(0) || cut.numbers < 2) continue;
        if (!whole.is_row(0) || whole.marks[Mark::comma_with_groups]) return {};
        for (const Mark mark : {Mark::comma, Mark::comma_or_group, Mark::point_with_groups}) {
            if (!doubt) doubt = whole.marks[mark];
        }
    }
    return doubt;
}

Sighting either(const Sighting& first, const Sighting& second) {
    return first ? first : second;
}

}  // namespace

Dialect find_dialect(const InputFile& file, const Hints& hints) {
    std::vector<Sample> samples;
    for (const char separator : {';', '\t', '|', ' ', ','}) {
        samples.emplace_back(file, separator, hints);
    }
    const Sample* best = &*std::ranges::max_element(samples, {}, &Sample::score);
    const Sample& uncut = samples.front();
    if (best->separator == ',' && !hints.is_square && hints.decimal != Decimal::point) {
        if (const Sighting doubt = doubt_about_commas(*best, uncut)) {
            if (!hints.decimal) {
                throw failure(Status::invalid_input,
                              "{}:{}: {} could be one number or two; give --decimal comma for one "
                              "column, or --decimal point for two",
                              file.label(), doubt.line, excerpt(doubt.text));
            }
            best = &uncut;
        }
    }
    return {best->separator, best->labels()};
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
