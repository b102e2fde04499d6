#pragma once

#include <algorithm>
#include <limits>

#include "factor/survey.hpp"

/// Doubles that were rounded to single precision. A few entries that underflow do no harm, but all
/// those of a row or a column do.
namespace lusolve {

inline bool is_tiny(const Sizes& line) {
    return line.largest < std::numeric_limits<float>::min();
}

/// Throws `invalid_input` for the first of the `lines` of `name` that is tiny, but not zero.
inline void require_normal_lines(std::string_view name, ScalarType type, std::string_view noun,
                                 const std::vector<Sizes>& lines,
                                 std::string_view symptom = "is subnormal") {
    const auto lost = std::ranges::find_if(
        lines, [](const Sizes& line) { return line.largest > 0 && is_tiny(line); });
    if (lost == lines.end()) return;
    throw failure(Status::invalid_input,
                  "{}: {} {} {} once it is rounded to type {}; use double precision", name, noun,
                  lost - lines.begin() + 1, symptom, letter_of(type));
}

}  // namespace lusolve
