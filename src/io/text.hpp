#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lusolve {

/// A file's text for a message: in quotes, shortened, with all but printable ASCII escaped.
std::string excerpt(std::string_view text);

/// With its control characters escaped.
std::string printable(std::string_view text);

/// Other than blanks and line ends.
bool has_control_characters(std::string_view text);

/// ASCII letters only, whatever the locale.
std::string lowercase(std::string_view text);

constexpr bool is_space(char c) {
    return c == ' ' || ('\t' <= c && c <= '\r');
}

constexpr std::string_view trim(std::string_view text) {
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    return text;
}

/// Removes the first word from `text` and returns it. Empty if there is none.
constexpr std::string_view take_word(std::string_view& text) {
    std::size_t begin = 0;
    while (begin < text.size() && is_space(text[begin])) ++begin;
    std::size_t end = begin;
    while (end < text.size() && !is_space(text[end])) ++end;
    const std::string_view word = text.substr(begin, end - begin);
    text.remove_prefix(end);
    return word;
}

/// Whether a trimmed line is neither blank nor a Matrix Market comment.
constexpr bool holds_data(std::string_view line) {
    return !line.empty() && line.front() != '%';
}

}  // namespace lusolve
