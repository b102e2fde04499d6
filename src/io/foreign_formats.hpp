#pragma once

#include <string_view>

#include "io/input_file.hpp"

namespace lusolve {

/// Throws if `first_bytes` (after gunzip) are those of a format that users mistake for one of
/// ours, or of any other binary file. The message names the format and says what to do.
void refuse_foreign_format(const InputFile& file, std::string_view first_bytes);

/// Throws, for a file that was given as saved factors but does not begin as they do.
[[noreturn]] void refuse_as_factors(const InputFile& file, std::string_view first_bytes);

}  // namespace lusolve
