#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "grid/error.hpp"
#include "grid/index.hpp"
#include "io/input_file.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's

namespace lusolve {

/// The lines of a plain or gzipped text file, in bounded memory.
class LineReader {
public:
    static constexpr Index max_line_bytes = MiB;

    /// Begins at the top. A file may have one of these at a time, and must outlive it.
    explicit LineReader(const InputFile& file);

    /// The text ahead, as far as it is buffered: at first, the beginning of the file.
    std::string_view peek() const { return {buffer_.data() + taken_, buffer_.size() - taken_}; }

    /// `peek`, with at least `bytes` unless the file ends sooner.
    std::string_view look_ahead(std::size_t bytes) {
        while (buffer_.size() - taken_ < bytes && !has_ended_) has_ended_ = !refill();
        return peek();
    }

    /// For those who find the ends of lines themselves. Skipped text stays valid until more is
    /// read.
    void skip(std::size_t bytes) { taken_ += bytes; }
    void count_lines(Index lines) { line_number_ += lines; }

    /// Whether the file is gzipped.
    bool is_compressed() const;

    /// The next line without its '\n', valid until the next call. Empty at the end of the file.
    std::optional<std::string_view> next();

    /// The number of the line that `next` last gave, from 1.
    Index line_number() const { return line_number_; }

    double fraction_done() const;
    const InputFile& file() const { return file_; }

    /// An `invalid_input` error that reads "path:line: cause".
    template <class... Values>
    Error error_at(Index line, fmt::format_string<Values...> cause, Values&&... values) const {
        return failure(Status::invalid_input, "{}:{}: {}", file_.label(), line,
                       fmt::format(cause, std::forward<Values>(values)...));
    }

    /// The same, on the current line.
    template <class... Values>
    Error error(fmt::format_string<Values...> cause, Values&&... values) const {
        return error_at(line_number_, cause, std::forward<Values>(values)...);
    }

private:
    struct Close {
        void operator()(gzFile_s* stream) const;
    };

    /// Drops the lines already taken and appends more text. False at the end of the file.
    bool refill();

    const InputFile& file_;
    std::unique_ptr<gzFile_s, Close> stream_;
    std::string buffer_;
    std::size_t taken_ = 0;
    bool has_ended_ = false;
    Index line_number_ = 0;
};

}  // namespace lusolve
