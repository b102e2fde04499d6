#pragma once

#include <numeric>

#include "grid/index.hpp"

namespace lusolve {

/// The last number with a property that `first` has, and `beyond` lacks.
template <class Holds>
Index last_that(const Holds& holds, Index first, Index beyond) {
    while (beyond - first > 1) {
        const Index middle = std::midpoint(first, beyond);
        (holds(middle) ? first : beyond) = middle;
    }
    return first;
}

}  // namespace lusolve
