#pragma once

#include <array>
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

    const LineReader& lines() const { return lines_; }

private:
    std::string_view skip_blanks();
    void skip_line();
    void skip(std::size_t bytes);
    std::size_t end_of_brackets(std::string_view text);

    LineReader lines_;
    char separator_;
    std::function<void(Index)> count_;
    Index uncounted_ = 0;
    std::array<bool, 256> ends_cell_{};
    bool has_cells_ = false;
};

}  // namespace lusolve
