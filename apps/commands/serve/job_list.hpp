#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "grid/index.hpp"
#include "io/descriptor.hpp"

namespace lusolve::cli {

/// What some editors put before a text.
inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// Called several times a second during a wait, which it may end by throwing.
using Pulse = std::function<void()>;

/// Sleeps until `descriptor` has one of poll's `events`, or an error.
void await_descriptor(int descriptor, short events, const Pulse& pulse);

/// The lines of a file, a FIFO or stdin, as they come, in bounded memory.
class JobList {
public:
    static constexpr std::size_t max_line_bytes = 65536;

    /// An empty path, or "-", is stdin. A FIFO need not have a writer yet.
    explicit JobList(const std::filesystem::path& path);

    /// Whether the list was named, and is a regular file. If not, its writer may await each report.
    bool is_file() const { return is_file_; }

    /// The next line that is neither blank nor a comment, trimmed. Empty at the end. A line past
    /// the limit comes as soon as it is, cut off a byte later.
    std::string next(const Pulse& pulse);

    /// Of the line that `next` last gave, from 1.
    Index line_number() const { return line_number_; }

private:
    /// These return false at the end.
    bool take_line(std::string& line, const Pulse& pulse);
    bool read_more(const Pulse& pulse);

    std::string name_;
    Descriptor descriptor_;
    bool is_file_ = false;
    std::string pending_;
    bool in_overlong_line_ = false;
    bool at_end_ = false;
    Index line_number_ = 0;
};

}  // namespace lusolve::cli
