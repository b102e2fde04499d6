// What Octave's `save` writes by default: comments that describe each variable, and then its rows.

#include <algorithm>

#include "io/formats.hpp"
#include "io/line_reader.hpp"
#include "io/members.hpp"
#include "io/numbers.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

struct OctaveVariable {
    std::string name;
    std::string type;
    Shape shape;
    Range lines;         ///< Of its rows.
    Index rows = 0;      ///< As many as there are.
    Index odd_line = 0;  ///< The first row of another width than the stated one.

    bool has_line_of_sizes = false;

    bool is_table() const {
        constexpr std::array types{"matrix", "complex matrix", "float matrix",
                                   "float complex matrix"};
        return std::ranges::count(types, type) > 0 && shape.size() == 2 && !has_line_of_sizes;
    }

    /// Other matrices count too, so that none of them is passed over for want of a name.
    Member member() const {
        if (is_table()) return {name, shape};
        if (type.ends_with("matrix") && !shape.empty()) return {name, shape};
        return {name, {}, type.empty() ? "of no type" : type};
    }

    void describe(std::string_view key, std::string_view value) {
        if (key == "type:" && type.empty()) {
            type = value.substr(value.starts_with("global ") ? 7 : 0);
        }
        if (key == "ndims:") has_line_of_sizes = true;
        if (key == (shape.empty() ? "rows:" : "columns:") && rows == 0) {
            shape.push_back(parse_integer(value).value_or(-1));
        }
    }

    void add_line(std::string_view row, Index line) {
        if (has_line_of_sizes && shape.empty()) {
            while (!row.empty()) shape.push_back(parse_integer(take_word(row)).value_or(-1));
        }
        if (!is_table()) return;
        lines = {rows++ == 0 ? line : lines.begin, line + 1};
        Index width = 0;
        while (!take_word(row).empty()) ++width;
        if (width != shape[1] && odd_line == 0) odd_line = line;
    }
};

std::vector<OctaveVariable> octave_variables(LineReader& lines, const Hints& hints) {
    std::vector<OctaveVariable> variables;
    const ReadProgress pulse = [&](double) { hints.pulse(); };
    Pacemaker pacemaker(pulse, [] { return 0.0; });
    while (const auto next = lines.next()) {
        pacemaker.count(std::ssize(*next) + 1);
        std::string_view line = trim(*next);
        if (line.starts_with("# ")) {
            line.remove_prefix(2);
            const std::string_view key = take_word(line);
            if (key == "name:") variables.push_back({std::string(trim(line))});
            if (!variables.empty()) variables.back().describe(key, trim(line));
        } else if (!line.empty() && !variables.empty()) {
            variables.back().add_line(line, lines.line_number());
        }
    }
    return variables;
}

}  // namespace

bool is_octave_text(const Probe& probe) {
    const std::string& text = probe.text();
    const std::size_t name = text.starts_with("# name: ") ? 0 : text.find("\n# name: ");
    if (!text.starts_with('#') || name == std::string::npos) return false;
    const std::size_t next = text.find('\n', name + 1);
    return next != std::string::npos && text.substr(next, 9) == "\n# type: ";
}

MatrixFile open_octave_text(const Probe& probe) {
    LineReader lines(probe.file);
    const std::vector<OctaveVariable> variables = octave_variables(lines, probe.hints);
    std::vector<Member> members;
    members.reserve(variables.size());
    for (const OctaveVariable& variable : variables) members.push_back(variable.member());
    const OctaveVariable& chosen =
        variables[choose_member(probe.file, members, probe.path.member())];

    if (!chosen.is_table()) {
        throw probe.file.error(
            "this is Octave's {}, and from its text only full 2-D matrices of floats are read; "
            "use `save -v7`",
            excerpt(chosen.type));
    }
    const Index rows = chosen.shape[0];
    const Index cols = chosen.shape[1];
    if (chosen.odd_line > 0) {
        throw lines.error_at(chosen.odd_line, "this row does not have the {} stated columns", cols);
    }
    if (chosen.rows != rows || rows == 0) {
        throw probe.file.error("truncated or empty: a {}x{} matrix has {} rows", rows, cols,
                               chosen.rows);
    }
    const ScalarType type = scalar_type(chosen.type.find("complex") != std::string::npos,
                                        chosen.type.starts_with("float"));
    return TableReader(probe.file,
                       {.matrix = {rows, cols, type, cols == 1}, .lines = chosen.lines});
}

}  // namespace lusolve
