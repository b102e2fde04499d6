#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "lusolve/types.hpp"

namespace lusolve {

std::string_view name_of(Status status);

/// An Error with a formatted message.
template <class... Values>
Error failure(Status status, fmt::format_string<Values...> format, Values&&... values) {
    return {status, fmt::format(format, std::forward<Values>(values)...)};
}

/// Any exception as an Error. Foreign ones count as `resource`.
Error to_error(const std::exception_ptr& exception);

/// A size for a message, such as "1.50 GiB". Takes a double: refused sizes may be past 2^63.
std::string format_bytes(double bytes);

}  // namespace lusolve
