#include "io/matrix_market_header.hpp"

#include <initializer_list>
#include <limits>

#include "io/bytes.hpp"
#include "io/numbers.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

using Format = MatrixMarketHeader::Format;
using Field = MatrixMarketHeader::Field;
using Symmetry = MatrixMarketHeader::Symmetry;

/// Finds the banner, before any data, and returns what follows its first word.
std::string_view find_banner(LineReader& lines) {
    Index first_line = 0;
    std::string found = "only blank lines";
    while (const auto next = lines.next()) {
        const std::string_view line = trim(*next);
        std::string_view rest = line;
        const std::string word = lowercase(take_word(rest));
        if (word == "%%matrixmarket" || word == "%matrixmarket") return rest;
        if (first_line == 0 && !line.empty()) {
            first_line = lines.line_number();
            found = excerpt(line);
        }
        if (holds_data(line)) break;
    }
    throw lines.error_at(first_line > 0 ? first_line : 1,
                         "unknown format: expected a banner such as "
                         "'%%MatrixMarket matrix array real general', found {}",
                         found);
}

/// Takes the banner's next word, which must be one of `choices`, and returns its meaning.
template <class Meaning>
Meaning take_keyword(const LineReader& lines, std::string_view& banner, std::string_view role,
                     std::initializer_list<std::pair<std::string_view, Meaning>> choices) {
    const std::string_view word = take_word(banner);
    std::string names;
    for (const auto& [name, meaning] : choices) {
        if (lowercase(word) == name) return meaning;
        names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
    }
    if (word.empty()) throw lines.error("the banner lacks the {} (one of {})", role, names);
    throw lines.error("unknown {} {} in the banner (expected one of {})", role, excerpt(word),
                      names);
}

MatrixMarketHeader read_banner(LineReader& lines) {
    std::string_view banner = find_banner(lines);
    if (banner.find('\r') != std::string_view::npos) {
        throw lines.error("lines end in a lone CR; save the file with LF or CRLF line ends");
    }
    MatrixMarketHeader header;
    header.matrix.is_vector =
        take_keyword<bool>(lines, banner, "object", {{"matrix", false}, {"vector", true}});
    header.format = take_keyword<Format>(
        lines, banner, "format", {{"array", Format::array}, {"coordinate", Format::coordinate}});
    header.field = take_keyword<Field>(lines, banner, "field",
                                       {{"real", Field::real},
                                        {"double", Field::real},
                                        {"complex", Field::complex},
                                        {"integer", Field::real},
                                        {"unsigned-integer", Field::real},  // SciPy writes this
                                        {"pattern", Field::pattern}});
    header.symmetry = take_keyword<Symmetry>(lines, banner, "symmetry",
                                             {{"general", Symmetry::general},
                                              {"symmetric", Symmetry::symmetric},
                                              {"skew-symmetric", Symmetry::skew_symmetric},
                                              {"hermitian", Symmetry::hermitian}});
    header.matrix.type = header.field == Field::complex ? ScalarType::z : ScalarType::d;

    if (!trim(banner).empty()) {
        throw lines.error("unexpected {} at the end of the banner", excerpt(trim(banner)));
    }
    if (header.format == Format::array && header.field == Field::pattern) {
        throw lines.error("a pattern needs the coordinate format, not array");
    }
    return header;
}

std::string_view find_size_line(LineReader& lines) {
    while (const auto line = lines.next()) {
        if (holds_data(trim(*line))) return trim(*line);
    }
    throw lines.error("truncated: the file ends before the size line");
}

void read_sizes(LineReader& lines, MatrixMarketHeader& header) {
    const std::string_view line = find_size_line(lines);
    std::string_view rest = line;
    const auto take_count = [&](std::string_view what) {
        const std::string_view word = take_word(rest);
        if (word.empty()) {
            throw lines.error("the size line {} lacks the number of {}", excerpt(line), what);
        }
        const std::optional<Index> count = parse_integer(word);
        if (count && *count >= 0) return *count;
        throw lines.error("the number of {} must be a whole number from 0 to 2^63 - 1, not {}",
                          what, excerpt(word));
    };

    header.matrix.rows = take_count("rows");
    header.matrix.cols = header.matrix.is_vector ? 1 : take_count("columns");
    if (header.format == Format::coordinate) header.entries = take_count("entries");
    if (!rest.empty()) {
        throw lines.error("unexpected {} at the end of the size line {}; is the banner right?",
                          excerpt(trim(rest)), excerpt(line));
    }
}

/// An array lists all its entries, or the lower triangle, or that without its zero diagonal.
Index count_array_entries(Index rows, Index cols, Symmetry symmetry) {
    if (symmetry == Symmetry::general) return rows * cols;
    const Index below_diagonal = rows * (rows - 1) / 2;
    return symmetry == Symmetry::skew_symmetric ? below_diagonal : below_diagonal + rows;
}

}  // namespace

MatrixMarketHeader read_matrix_market_header(LineReader& lines) {
    MatrixMarketHeader header = read_banner(lines);
    read_sizes(lines, header);

    const Index rows = header.matrix.rows;
    const Index cols = header.matrix.cols;
    if (cols > 0 && rows > std::numeric_limits<Index>::max() / cols) {
        throw lines.error("a {} x {} matrix is too large: it has 2^63 entries or more", rows, cols);
    }
    if (header.symmetry != Symmetry::general && rows != cols) {
        throw lines.error("the banner declares a symmetry, but {} x {} is not square", rows, cols);
    }
    if (header.format == Format::array) {
        header.entries = count_array_entries(rows, cols, header.symmetry);
        const Index room = lines.file().size() * (lines.is_compressed() ? max_inflation : 1);
        if (header.entries > room) {
            throw lines.error("truncated: a file of {} bytes cannot hold {} entries",
                              lines.file().size(), header.entries);
        }
    }
    return header;
}

}  // namespace lusolve
