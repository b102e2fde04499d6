#pragma once

#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

namespace lusolve {

/// How an operation ended. The values are the program's exit codes.
enum class Status : std::uint8_t {
    ok = 0,
    invalid_input = 2,
    singular = 3,
    inaccurate = 4,
    resource = 5,
    rank_lost = 6,
    interrupted = 7,
};

std::string_view name_of(Status status);

/// The one exception that lusolve throws. Its message gives the cause and the offending values.
class Error : public std::runtime_error {
public:
    template <class... Values>
    Error(Status status, fmt::format_string<Values...> format, Values&&... values)
        : std::runtime_error(fmt::format(format, std::forward<Values>(values)...)),
          status_(status) {}

    Status status() const { return status_; }

private:
    Status status_;
};

/// Any exception as an Error. Foreign ones count as `resource`.
Error to_error(const std::exception_ptr& exception);

/// A size for a message, such as "1.50 GiB". Takes a double: refused sizes may be past 2^63.
std::string format_bytes(double bytes);

}  // namespace lusolve
