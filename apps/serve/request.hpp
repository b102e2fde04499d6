#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "io/report.hpp"

namespace lusolve::cli {

/// One line of a job list. Of a malformed one, all that stands before the mistake.
struct Request {
    RequestLabel label;
    std::string name;                            ///< Of the factors to keep or release.
    std::map<std::string, std::string> options;  ///< By key, as on the command line.
    std::optional<std::string> mistake;

    /// As JSON, which is the same however the line spaces and orders its keys.
    std::string canonical;

    bool is(std::string_view op) const { return label.op == op; }
};

Request parse_request(std::string_view line, Index line_number);

}  // namespace lusolve::cli
