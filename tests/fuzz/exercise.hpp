#pragma once

#include <string_view>

namespace lusolve::test {

/// Reads `contents` as a matrix file, whole and as one rank's part, in the type and layout that
/// `choice` picks. Aborts if the two disagree, or if a refusal is anything but one printable line
/// that begins with the file's name.
void exercise_readers(std::string_view contents, unsigned choice);

/// The same for a file that follows two bytes, which choose its hints, its array and its slice.
void exercise_with_options(std::string_view input);

}  // namespace lusolve::test
