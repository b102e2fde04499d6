#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "grid/index.hpp"

namespace lusolve {

enum class Parsed : std::uint8_t { ok, malformed, overflow };

/// Reads all of `word` as a float or a double, correctly rounded, whatever the locale. Takes C's
/// decimal spellings, nan and inf among them, and Fortran's 1.5D+02 and 1.5-300. Underflow is ok.
template <class R>
Parsed parse_real(std::string_view word, R& value);

/// Reads all of `word` as a whole number, which may be spelled as a real: 3, +3, 3.0 or 3e0.
std::optional<Index> parse_integer(std::string_view word);

}  // namespace lusolve
