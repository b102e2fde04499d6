#pragma once

#include <optional>

#include "io/dataset.hpp"

namespace lusolve {

/// A dataset as the matrix that its writer meant. The order is the one that it or `home`, its file,
/// tells, or else `given`. Throws if it matters and there is none.
StoredArray in_its_order(const Dataset& dataset, const InputFile& home, const MatrixPath& path,
                         std::optional<StorageOrder> given);

}  // namespace lusolve
