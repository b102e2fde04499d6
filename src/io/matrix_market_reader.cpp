#include "io/matrix_market_reader.hpp"

#include <algorithm>

#include "io/array_reader.hpp"
#include "io/numbers.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

using Format = MatrixMarketHeader::Format;
using Field = MatrixMarketHeader::Field;
using Symmetry = MatrixMarketHeader::Symmetry;
using Pulse = std::function<void(double)>;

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
    EntryParser(const LineReader& lines, const MatrixMarketHeader& header)
        : lines_(lines), header_(header), array_position_(top_of_column(0)) {}

    Entry<T> parse(std::string_view line) {
        line_ = rest_ = line;
        const Position at = header_.format == Format::array ? next_in_array() : take_position();
        const Entry<T> entry{at, take_value()};
        if (!rest_.empty()) {
            throw lines_.error("unexpected {} after a complete entry in {}", excerpt(trim(rest_)),
                               excerpt(line_));
        }
        if (header_.symmetry != Symmetry::general) check_symmetry(entry);
        return entry;
    }

private:
    Position top_of_column(Index col) const {
        if (header_.symmetry == Symmetry::general) return {0, col};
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
        const Real<T> real = take_real("value");
        if constexpr (is_complex<T>) {
            if (header_.field == Field::complex) return {real, take_real("imaginary part")};
        }
        return real;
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

    Real<T> take_real(std::string_view role) {
        const std::string_view word = take(role);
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

    void check_symmetry(const Entry<T>& entry) {
        if (entry.at.row == entry.at.col) {
            check_diagonal(entry.value);
        } else {
            check_triangle(entry.at.row > entry.at.col);
        }
    }

    void check_diagonal(T value) const {
        if (header_.symmetry == Symmetry::skew_symmetric && value != T{0}) {
            throw lines_.error("a skew-symmetric matrix has a zero diagonal, but found {}",
                               excerpt(line_));
        }
        if (header_.symmetry == Symmetry::hermitian && std::imag(value) != 0) {
            throw lines_.error("a Hermitian matrix has a real diagonal, but found {}",
                               excerpt(line_));
        }
    }

    /// Either triangle will do, but mirroring a file that lists both would double its entries.
    void check_triangle(bool below) {
        (below ? line_below_ : line_above_) = lines_.line_number();
        if (line_below_ > 0 && line_above_ > 0) {
            throw lines_.error(
                "{} lies across the diagonal from the entry on line {}, but a file with a symmetry "
                "lists one triangle only; if it lists the whole matrix, declare it 'general'",
                excerpt(line_), std::min(line_below_, line_above_));
        }
    }

    const LineReader& lines_;
    const MatrixMarketHeader& header_;
    std::string_view line_;
    std::string_view rest_;  ///< What is still unread of `line_`.
    Position array_position_;
    Index line_below_ = 0;  ///< The last line with an entry below the diagonal; 0 for none.
    Index line_above_ = 0;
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

/// Calls the pulse once for each MiB of work.
class Pacemaker {
public:
    Pacemaker(const LineReader& lines, const Pulse& pulse) : lines_(lines), pulse_(pulse) {}

    void count(Index bytes) {
        bytes_ += bytes;
        if (bytes_ < MiB) return;
        bytes_ = 0;
        if (pulse_) pulse_(lines_.fraction_done());
    }

private:
    const LineReader& lines_;
    const Pulse& pulse_;
    Index bytes_ = 0;
};

/// For a large sparse matrix this is most of the work, so it keeps the pulse too.
template <class T>
void fill_with_zeros(View<T> local, Pacemaker& pacemaker) {
    if (local.empty()) return;
    for (Index j = 0; j < local.cols; ++j) {
        std::fill_n(&local(0, j), local.rows, T{0});
        pacemaker.count(local.rows * size_of<T>);
    }
}

}  // namespace

MatrixMarketReader::MatrixMarketReader(InputFile file) : file_(std::move(file)) {
    LineReader lines(file_);
    header_ = read_matrix_market_header(lines);
}

template <class T>
void MatrixMarketReader::read(const Layout& layout, Range local_cols, View<T> slab,
                              const Pulse& pulse) const {
    require_readable_as(file_, header(), type_of<T>);
    LineReader lines(file_);
    read_matrix_market_header(lines);

    const auto keep_if_mine = [&](const Entry<T>& entry) {
        const auto [row, col] = entry.at;
        if (!layout.owns(row, col)) return;
        const Index local_col = layout.cols.local(col);
        if (!local_cols.contains(local_col)) return;
        T& place = slab(layout.rows.local(row), local_col - local_cols.begin);
        if (header_.format == Format::array) {
            place = entry.value;  // adding to zero would lose the sign of -0
        } else {
            accumulate(lines, entry, place);
        }
    };

    Pacemaker pacemaker(lines, pulse);
    fill_with_zeros(slab, pacemaker);

    EntryParser<T> parser(lines, header_);
    Index entries = 0;
    while (const auto next = lines.next()) {
        pacemaker.count(std::ssize(*next) + 1);
        const std::string_view line = trim(*next);
        if (!holds_data(line)) continue;
        if (++entries > header_.entries) {
            throw lines.error("extra data {} after the {} entries that the header promises",
                              excerpt(line), header_.entries);
        }
        const Entry<T> entry = parser.parse(line);
        keep_if_mine(entry);
        if (header_.symmetry != Symmetry::general && entry.at.row != entry.at.col) {
            keep_if_mine(mirror(entry, header_.symmetry));
        }
    }
    if (entries < header_.entries) {
        throw lines.error("truncated: the file ends after {} of its {} entries", entries,
                          header_.entries);
    }
}

void MatrixMarketReader::add_to(Checksum& checksum) const {
    LineReader lines(file_);
    while (const auto line = lines.next()) checksum.add(*line);
}

#define INSTANTIATE(T) \
    template void MatrixMarketReader::read(const Layout&, Range, View<T>, const Pulse&) const;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
