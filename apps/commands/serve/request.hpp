#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "io/report.hpp"
#include "words/choices.hpp"

namespace lusolve::cli {

/// The values of `op`.
inline constexpr auto operations = std::to_array<Choice<std::string_view>>({
    {"solve", "solve"},
    {"factor", "factor"},
    {"invert", "invert"},
    {"release", "release"},
    {"gesv", "solve"},
    {"factorize", "factor"},
    {"factorise", "factor"},
    {"getrf", "factor"},
    {"inverse", "invert"},
    {"inv", "invert"},
    {"free", "release"},
});

/// One line of a job list. Of a malformed one, all that stands before the mistake.
struct Request {
    RequestLabel label;
    std::string name;                            ///< Of the factors to keep or release.
    std::map<std::string, std::string> options;  ///< By key, as on the command line.
    std::set<std::string> unquoted;              ///< The keys of options that were no strings.
    std::optional<std::string> mistake;
    std::string text;  ///< The whole line.

    /// As JSON, which is the same however the line spaces and orders its keys.
    std::string canonical;

    bool is(std::string_view op) const { return label.op == op; }

    /// What stands between the line's quotes, without the punctuation around it: the keys and the
    /// values, as well as a malformed line shows them.
    std::vector<std::string> words() const;

    /// Of a request that was refused: the words that follow anything like the key `output`.
    std::vector<std::filesystem::path> outputs_meant() const;

    /// Whether the line is a report or a warning of the service itself.
    bool is_echo() const;
};

Request parse_request(std::string_view line, Index line_number);

}  // namespace lusolve::cli
