#pragma once

#include <cstdint>
#include <optional>

namespace lusolve {

/// Row by row, or column by column. HDF5 shows the second as the transpose.
enum class StorageOrder : std::uint8_t { c, fortran };

/// What sets off the fraction of a number in text. The other mark may group thousands.
enum class Decimal : std::uint8_t { point, comma };

/// For files that leave these open. They are the program's --order and --decimal.
struct FileOptions {
    std::optional<StorageOrder> order{};  ///< A dataset is saved in `c` order by default.
    std::optional<Decimal> decimal{};
};

}  // namespace lusolve
