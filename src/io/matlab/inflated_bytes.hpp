#pragma once

#include "io/bytes.hpp"

namespace lusolve {

/// What the zlib stream at `place` in the file holds.
std::shared_ptr<Bytes> inflated_bytes(const InputFile& file, Range place,
                                      const std::function<void()>& pulse);

}  // namespace lusolve
