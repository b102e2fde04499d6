#include "io/table/cell_reader.hpp"

#include <algorithm>

#include "io/text.hpp"

namespace lusolve {
namespace {

constexpr std::size_t max_cell_bytes = 4 * KiB;

constexpr bool ends_line(char c) {
    return c == '\n' || c == '\r';
}

bool is_comment(std::string_view line) {
    for (const char* error : {"#DIV/0!", "#N/A", "#NAME?", "#NUM!", "#REF!", "#VALUE!"}) {
        if (line.starts_with(error)) return false;  // a spreadsheet's
    }
    return line.starts_with('#') || line.starts_with('%') || line.starts_with('!') ||
           line.starts_with("//");
}

}  // namespace

CellReader::CellReader(const InputFile& file, char separator, std::function<void(Index)> count)
    : lines_(file), separator_(separator), count_(std::move(count)) {
    for (const char c : {'\n', '\r', '#', separator, separator == ' ' ? '\t' : separator}) {
        ends_cell_.at(static_cast<unsigned char>(c)) = true;
    }
    classify("");
}

void CellReader::classify(std::string_view also) {
    const auto give = [&](Kind kind, std::string_view characters) {
        for (const char c : characters) kinds_.at(static_cast<unsigned char>(c)) = kind;
    };
    classified_ = also;
    kinds_.fill(Kind::other);
    give(Kind::plain, "0123456789+-eEdD");
    give(Kind::plain, also);
    if (also.find('(') != std::string_view::npos) {
        give(Kind::opening, "(");
        give(Kind::closing, ")");
    }
    give(separator_ == ' ' ? Kind::separator : Kind::blank, " \t");
    give(Kind::separator, {&separator_, 1});
}

Index CellReader::skip_plain_cells(Index limit, std::string_view also) {
    if (!has_cells_) return 0;
    if (also != classified_) classify(also);
    const std::string_view text = lines_.peek();
    const bool allows_runs = separator_ == ' ';
    Index cells = 0;
    std::size_t passed = 0;
    bool is_in_cell = false;
    bool is_enclosed = false;
    for (std::size_t at = 0; at < text.size() && cells < limit; ++at) {
        const Kind kind = kinds_[static_cast<unsigned char>(text[at])];
        const bool separates = kind == Kind::separator;
        if (kind != Kind::plain && !separates) [[unlikely]] {
            if (kind == Kind::other || (kind == Kind::blank && is_in_cell)) break;
            if (kind == Kind::blank) continue;
            is_enclosed = kind == Kind::opening;
        }
        // In arithmetic, since the lengths of cells would defeat a guess at each branch.
        const int ends = int{separates} * int{is_in_cell};
        if (int{separates} * int{is_enclosed} + (int{separates} - ends) * int{!allows_runs} > 0) {
            break;
        }
        cells += ends;
        passed = std::max(passed, (at + 1) * ends);
        is_in_cell = !separates;
    }
    skip(passed);
    return cells;
}

bool CellReader::next_line() {
    for (;;) {
        if (lines_.line_number() > 0) skip_line();
        const std::string_view text = skip_blanks();
        if (text.empty()) return has_cells_ = false;
        lines_.count_lines(1);
        if (!ends_line(text.front()) && !is_comment(text)) return has_cells_ = true;
    }
}

std::optional<std::string_view> CellReader::next_cell() {
    if (!has_cells_) return std::nullopt;
    const std::string_view text = skip_blanks().substr(0, max_cell_bytes);
    if (text.empty() || ends_line(text.front()) || text.starts_with("# ")) {
        has_cells_ = false;
        return std::nullopt;
    }

    // A cell may begin with '#', as a spreadsheet's #N/A does. Later in one it begins a comment.
    std::size_t end = text.front() == '#' ? 1 : end_of_brackets(text);
    while (end < text.size() && !ends_cell_[static_cast<unsigned char>(text[end])]) ++end;
    if (end == max_cell_bytes) {
        has_cells_ = false;
        return "(a cell of 4 KiB or more)";
    }
    has_cells_ = end < text.size() && text[end] != '#' && !ends_line(text[end]);
    skip(has_cells_ ? end + 1 : end);

    const std::string_view cell = trim(text.substr(0, end));
    const bool is_quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
    return is_quoted ? trim(cell.substr(1, cell.size() - 2)) : cell;
}

/// Quotes may hold separators and line ends, and the parentheses of a complex number separators.
std::size_t CellReader::end_of_brackets(std::string_view text) {
    if (text.front() == '(') {
        const auto stops = [](char c) { return c == ')' || ends_line(c); };
        const auto* const end = std::ranges::find_if(text, stops);
        return end != text.end() && *end == ')' ? end - text.begin() : 0;
    }
    std::size_t end = 0;
    while (text.substr(end).starts_with('"')) {  // again after a doubled quote
        const std::size_t closing = text.find('"', end + 1);
        if (closing == std::string_view::npos) break;
        end = closing + 1;
    }
    if (end > 0) lines_.count_lines(std::ranges::count(text.substr(0, end), '\n'));
    return end;
}

/// Returns the text after them, with room for a whole cell unless the file ends.
std::string_view CellReader::skip_blanks() {
    for (;;) {
        const std::string_view text = lines_.look_ahead(max_cell_bytes);
        std::size_t end = 0;
        while (end < text.size() &&
               (text[end] == ' ' || (text[end] == '\t' && separator_ != '\t'))) {
            ++end;
        }
        if (end == 0) return text;
        skip(end);
    }
}

/// A line ends in LF, CRLF or CR.
void CellReader::skip_line() {
    for (std::string_view text; !(text = lines_.look_ahead(2).substr(0, max_cell_bytes)).empty();) {
        const std::size_t feed = std::min(text.find('\n'), text.size());
        const std::size_t end = std::min(text.substr(0, feed).find('\r'), feed);
        skip(end);
        if (end < text.size()) return skip(lines_.look_ahead(2).starts_with("\r\n") ? 2 : 1);
    }
}

void CellReader::skip(std::size_t bytes) {
    lines_.skip(bytes);
    uncounted_ += Index(bytes);
    if (uncounted_ >= MiB) count_(std::exchange(uncounted_, 0));
}

}  // namespace lusolve
