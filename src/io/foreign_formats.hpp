#pragma once

#include <string_view>

#include "io/input_file.hpp"

/// Formats that users mistake for one of ours.
namespace lusolve {

struct ForeignFormat {
    bool (*recognizes)(std::string_view first_bytes);
    std::string_view what;
    std::string_view advice;
};

/// That of a file with these first bytes (after gunzip), or null.
const ForeignFormat* find_foreign_format(std::string_view first_bytes);

/// Throws if there is one. The message names the format and says what to do.
void refuse_foreign_format(const InputFile& file, std::string_view first_bytes);

/// Throws, for a file that was given as saved factors but does not begin as they do.
[[noreturn]] void refuse_as_factors(const InputFile& file, std::string_view first_bytes);

}  // namespace lusolve
