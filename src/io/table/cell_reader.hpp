#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "io/line_reader.hpp"

namespace lusolve {

/// The cells of a plain or gzipped table of text, in bounded memory however long its lines are.
class CellReader {
public:
    /// A space as the separator stands for any run of blanks. `count` is told of all bytes that
    /// are passed, now and then, and may throw.
    CellReader(const InputFile& file, char separator, std::function<void(Index bytes)> count);

    /// Goes to the next line that is neither blank nor a comment. False at the end of the file.
    bool next_line();

    /// Without quotes or blanks around it, and valid until the next call. Empty at the line's end.
    std::optional<std::string_view> next_cell();

    /// A short cut for a next cell that is a number as C spells it, and not the last of its line.
    /// For any other it returns false, and moves nowhere.
    template <class R>
    bool take_plain_number(R& value) {
        const std::string_view text = lines_.peek().substr(0, 64);
        const char* const end = text.data() + text.size();
        const char* begin = text.data();
        while (begin != end && *begin == ' ') ++begin;
        const auto [stop, trouble] = std::from_chars(begin, end, value);
        if (!has_cells_ || trouble != std::errc{} || stop == end || *stop != separator_) {
            return false;
        }
        skip(stop + 1 - text.data());
        return true;
    }

    /// A short cut past up to `limit` next cells that hold nothing but digits, signs, exponents and
    /// characters of `also`, which is a literal. Returns how many it passed, which may be fewer
    /// than there are.
    Index skip_plain_cells(Index limit, std::string_view also);

    const LineReader& lines() const { return lines_; }

private:
    enum class Kind : std::uint8_t { other, plain, opening, closing, blank, separator };

    void classify(std::string_view also);
    std::string_view skip_blanks();
    void skip_line();
    void skip(std::size_t bytes);
    std::size_t end_of_brackets(std::string_view text);

    LineReader lines_;
    char separator_;
    std::function<void(Index)> count_;
    Index uncounted_ = 0;
    std::array<bool, 256> ends_cell_{};
    std::array<Kind, 256> kinds_{};
    std::string_view classified_;
    bool has_cells_ = false;
};

}  // namespace lusolve
