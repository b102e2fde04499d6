#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/stored_array.hpp"

/// One matrix or vector out of an array with any number of dimensions.
namespace lusolve {

using Shape = std::vector<Index>;

/// "3x4x5", or "scalar".
std::string text_of_shape(const Shape& shape);

/// Empty if they would take 2^63 bytes or more as complex doubles.
std::optional<Index> count_entries(const Shape& shape);

struct Slice {
    Shape first;                    ///< The index on each axis; 0 on those that it spans.
    std::vector<std::size_t> axes;  ///< The one or two that it spans, in ascending order.
};

/// Which axes a short selector such as [3] fixes.
enum class Stacked : std::uint8_t { first, last };

/// `selector` is what the user wrote after the name, such as "[3]" or "[:,:,3]", or empty. Throws,
/// about `subject`, unless it leaves one or two axes.
Slice choose_slice(std::string_view subject, const Shape& shape, std::string_view selector,
                   Stacked stacked);

/// Where the slice lies in an array that is stored whole, in `order`.
StoredArray locate_slice(const Shape& shape, StorageOrder order, NpyDtype dtype,
                         const Slice& slice);

}  // namespace lusolve
