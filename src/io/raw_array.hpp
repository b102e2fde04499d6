#pragma once

#include "io/hints.hpp"
#include "io/input_file.hpp"

namespace lusolve {

/// Whether --shape and --type are given, and the file is as long as bare entries would make it.
bool has_raw_length(const InputFile& file, const Hints& hints);

}  // namespace lusolve
