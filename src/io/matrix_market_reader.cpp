#include "io/matrix_market_reader.hpp"

#include <algorithm>
#include <map>

#include "io/array_reader.hpp"
#include "io/foreign_formats.hpp"
#include "io/formats.hpp"
#include "io/numbers.hpp"
#include "io/text.hpp"
#include "io/triangles.hpp"

namespace lusolve {
namespace {

using Format = MatrixMarketHeader::Format;
using Field = MatrixMarketHeader::Field;
using Symmetry = MatrixMarketHeader::Symmetry;

struct Position {
    Index row = 0;
    Index col = 0;
};

template <class T>
struct Entry {
    Position at;
    T value;
};

/// Turns the data lines, in their order, into entries that agree with the header.
template <class T>
class EntryParser {
public:
    /// `is_whole` says that an array lists all its entries, whatever its symmetry.
    EntryParser(const LineReader& lines, const MatrixMarketHeader& header, bool is_whole)
        : lines_(lines), header_(header), is_whole_(is_whole), array_position_(top_of_column(0)) {}

    Entry<T> parse(std::string_view line) {
        line_ = rest_ = line;
        const Position at = header_.format == Format::array ? next_in_array() : take_position();
        const Entry<T> entry{at, take_value()};
        if (!rest_.empty()) {
            throw lines_.error("unexpected {} after a complete entry in {}", excerpt(trim(rest_)),
                               excerpt(line_));
        }
        if (header_.symmetry == Symmetry::skew_symmetric && at.row == at.col &&
            entry.value != T{0}) {
            throw lines_.error("a skew-symmetric matrix has a zero diagonal, but found {}",
                               excerpt(line_));
        }
        return entry;
    }

private:
    Position top_of_column(Index col) const {
        if (is_whole_) return {0, col};
        return {header_.symmetry == Symmetry::skew_symmetric ? col + 1 : col, col};
    }

    Position next_in_array() {
        const Position at = array_position_;
        if (++array_position_.row == header_.matrix.rows) {
            array_position_ = top_of_column(at.col + 1);
        }
        return at;
    }

    Position take_position() {
        const MatrixHeader& matrix = header_.matrix;
        const Index row = take_index("row index", matrix.rows);
        return {row, matrix.is_vector ? 0 : take_index("column index", matrix.cols)};
    }

    T take_value() {
        if (header_.field == Field::pattern) return T{1};
        if constexpr (is_complex<T>) {
            if (header_.field == Field::complex) return take_complex();
        }
        return real_in(take("value"));
    }

    /// Two numbers, or Fortran's (1.0,2.0).
    T take_complex() {
        const std::string_view pair = trim(rest_);
        const std::size_t comma = pair.find(',');
        if (pair.starts_with('(') && pair.ends_with(')') && comma != std::string_view::npos) {
            rest_ = {};
            return {real_in(trim(pair.substr(1, comma - 1))),
                    real_in(trim(pair.substr(comma + 1, pair.size() - comma - 2)))};
        }
        return {real_in(take("value")), real_in(take("imaginary part"))};
    }

    Index take_index(std::string_view role, Index size) {
        const std::string_view word = take(role);
        const std::optional<Index> index = parse_integer(word);
        if (!index) throw lines_.error("{} is not a {}", excerpt(word), role);
        if (*index < 1 || *index > size) {
            throw lines_.error("{} {} is out of range: expected 1 to {}", role, *index, size);
        }
        return *index - 1;
    }

    Real<T> real_in(std::string_view word) const {
        Real<T> value{};
        const Parsed parsed = parse_real(word, value);
        if (parsed == Parsed::malformed) throw lines_.error("{} is not a number", excerpt(word));
        if (parsed == Parsed::overflow) {
            throw lines_.error("{} overflows type {}", excerpt(word), letter_of(type_of<T>));
        }
        return value;
    }

    std::string_view take(std::string_view role) {
        const std::string_view word = take_word(rest_);
        if (word.empty()) throw lines_.error("the entry {} lacks its {}", excerpt(line_), role);
        return word;
    }

    const LineReader& lines_;
    const MatrixMarketHeader& header_;
    bool is_whole_;
    std::string_view line_;
    std::string_view rest_;  ///< What is still unread of `line_`.
    Position array_position_;
};

/// The entry that a symmetry implies across the diagonal.
template <class T>
Entry<T> mirror(Entry<T> entry, Symmetry symmetry) {
    std::swap(entry.at.row, entry.at.col);
    if (symmetry == Symmetry::skew_symmetric) entry.value = -entry.value;
    if constexpr (is_complex<T>) {
        if (symmetry == Symmetry::hermitian) entry.value = std::conj(entry.value);
    }
    return entry;
}

/// Adds an entry to what earlier lines gave for its position.
template <class T>
void accumulate(const LineReader& lines, const Entry<T>& entry, T& sum) {
    const bool terms_are_finite = is_finite(sum) && is_finite(entry.value);
    sum += entry.value;
    if (terms_are_finite && !is_finite(sum)) {
        throw lines.error("the sum of the entries for row {}, column {} overflows type {}",
                          entry.at.row + 1, entry.at.col + 1, letter_of(type_of<T>));
    }
}

/// One rank's reading of a file, which may take several passes.
template <class T>
class Reading {
public:
    Reading(const InputFile& file, const MatrixMarketHeader& header, const Layout& layout,
            Range local_cols, View<T> slab, const ReadProgress& pulse)
        : file_(file),
          header_(header),
          layout_(layout),
          local_cols_(local_cols),
          slab_(slab),
          pulse_(pulse),
          entries_(header.entries) {}

    /// Mirroring a file that lists both triangles would double its entries. That shows only
    /// while it is read, which then begins again.
    void read() {
        if (header_.symmetry == Symmetry::general) {
            is_whole_ = true;
        } else if (read_one_triangle()) {
            return;
        }
        TriangleBalance balance;
        pass([&](const LineReader& lines, const Entry<T>& entry) {
            keep_if_mine(lines, entry);
            if (header_.symmetry != Symmetry::general) add(balance, entry);
            return true;
        });
        if (const auto group = balance.unbalanced_group()) refuse_difference(*group);
    }

private:
    /// Calls `visit(lines, entry)` on each, and returns false as soon as that does.
    template <class Visit>
    bool pass(const Visit& visit) {
        LineReader lines(file_);
        read_matrix_market_header(lines);
        Pacemaker pacemaker(pulse_, [&] { return lines.fraction_done(); });
        pacemaker.fill_with_zeros(slab_);
        const auto next_entry = [&] {
            for (auto line = lines.next(); line; line = lines.next()) {
                pacemaker.count(std::ssize(*line) + 1);
                if (holds_data(trim(*line))) return trim(*line);
            }
            return std::string_view{};
        };

        EntryParser<T> parser(lines, header_, is_whole_);
        for (Index count = 0; count < entries_; ++count) {
            const std::string_view line = next_entry();
            if (line.empty()) {
                throw lines.error("truncated: the file ends after {} of its {} entries", count,
                                  entries_);
            }
            if (!visit(lines, parser.parse(line))) return false;
        }
        const std::string extra(next_entry());
        if (extra.empty()) return true;
        const Index extra_line = lines.line_number();
        if (header_.format == Format::array && !is_whole_) {
            for (++entries_; !next_entry().empty();) ++entries_;
            is_whole_ = entries_ == header_.matrix.rows * header_.matrix.cols;
            if (is_whole_) return false;
        }
        throw lines.error_at(extra_line,
                             "extra data {} after the {} entries that the header promises",
                             excerpt(extra), header_.entries);
    }

    /// False if the file turns out to list both.
    bool read_one_triangle() {
        bool has_lower = false;
        bool has_upper = false;
        return pass([&](const LineReader& lines, const Entry<T>& entry) {
            keep_if_mine(lines, entry);
            if (entry.at.row == entry.at.col) return true;
            keep_if_mine(lines, mirror(entry, header_.symmetry));
            (entry.at.row > entry.at.col ? has_lower : has_upper) = true;
            return !has_lower || !has_upper;
        });
    }

    void keep_if_mine(const LineReader& lines, const Entry<T>& entry) const {
        const auto [row, col] = entry.at;
        if (!layout_.owns(row, col)) return;
        const Index local_col = layout_.cols.local(col);
        if (!local_cols_.contains(local_col)) return;
        T& place = slab_(layout_.rows.local(row), local_col - local_cols_.begin);
        if (header_.format == Format::array) {
            place = entry.value;  // adding to zero would lose the sign of -0
        } else {
            accumulate(lines, entry, place);
        }
    }

    Entry<T> in_lower_triangle(const Entry<T>& entry) const {
        return entry.at.row < entry.at.col ? mirror(entry, header_.symmetry) : entry;
    }

    void add(TriangleBalance& balance, const Entry<T>& entry) const {
        balance.add(entry.at.row, entry.at.col, in_lower_triangle(entry).value);
    }

    /// Names a place in the group at which the triangles differ.
    [[noreturn]] void refuse_difference(std::size_t group) {
        struct Pair {
            std::uint64_t balance = 0;
            std::array<Index, 2> lines{};  ///< Below the diagonal and above it; 0 for none.
        };
        std::map<std::pair<Index, Index>, Pair> pairs;
        pass([&](const LineReader& lines, const Entry<T>& entry) {
            const auto [row, col] = entry.at;
            if (TriangleBalance::group_of(row, col) != group) return true;
            Pair& pair = pairs[{std::max(row, col), std::min(row, col)}];
            pair.balance += TriangleBalance::weight(row, col, in_lower_triangle(entry).value);
            pair.lines.at(row > col ? 0 : 1) = lines.line_number();
            return true;
        });
        for (const auto& [at, pair] : pairs) {
            if (pair.balance == 0) continue;
            const auto [first, last] = std::ranges::minmax(pair.lines);
            throw failure(
                Status::invalid_input,
                "{}:{}: the file has a symmetry and lists both triangles, but they "
                "differ at row {}, column {}{}; if it lists the whole matrix, declare it "
                "'general'",
                file_.label(), last, at.first + 1, at.second + 1,
                first > 0 ? fmt::format(" (see line {})", first) : ", which only one has");
        }
        throw file_.error("the file changed while it was read");
    }

    const InputFile& file_;
    const MatrixMarketHeader& header_;
    const Layout& layout_;
    Range local_cols_;
    View<T> slab_;
    const ReadProgress& pulse_;
    Index entries_;
    bool is_whole_ = false;
};

}  // namespace

bool is_matrix_market(const Probe& probe) {
    const std::string text = lowercase(probe.text());
    const bool is_sound =
        trim(text).starts_with('%') ||
        (!has_control_characters(text) && find_foreign_format(probe.text()) == nullptr);
    const bool has_banner = text.find("%matrixmarket") != std::string::npos;
    return is_sound && (has_banner || probe.is_named(".mtx") || probe.is_named(".mtx.gz"));
}

MatrixFile open_matrix_market(const Probe& probe) {
    return MatrixMarketReader(probe.file);
}

MatrixMarketReader::MatrixMarketReader(InputFile file) : file_(std::move(file)) {
    LineReader lines(file_);
    header_ = read_matrix_market_header(lines);
}

template <class T>
void MatrixMarketReader::read(const Layout& layout, Range local_cols, View<T> slab,
                              const ReadProgress& pulse) const {
    require_readable_as(file_, header(), type_of<T>);
    Reading<T>(file_, header_, layout, local_cols, slab, pulse).read();
}

void MatrixMarketReader::add_to(Checksum& checksum) const {
    LineReader lines(file_);
    while (const auto line = lines.next()) checksum.add(*line);
}

#define INSTANTIATE(T)                                                                         \
    template void MatrixMarketReader::read(const Layout&, Range, View<T>, const ReadProgress&) \
        const;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
