#pragma once

#include "grid/index.hpp"
#include "grid/scalar.hpp"

namespace lusolve {

/// What a matrix file says of itself. rows * cols fits an Index; the size in bytes may not.
struct MatrixHeader {
    Index rows = 0;
    Index cols = 0;
    ScalarType type = ScalarType::d;  ///< The natural type: double precision for text and integers.
    bool is_vector = false;           ///< A 1-D array or a `vector` object, seen as rows x 1.
    bool is_dataset = false;
};

}  // namespace lusolve
