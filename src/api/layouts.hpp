#pragma once

#include "api/matrix_state.hpp"

/// The layouts in which the algorithms get the caller's matrices.
namespace lusolve::detail {

/// For A and its factors: A's own if that suits the back end, or else a good one. A `block` that is
/// not 0 is the block size. `spare_a_copy` says that A need not be copied if it fits the result.
Layout factoring_layout(const MatrixState& A, Index block, bool spare_a_copy);

/// For right-hand sides of a matrix with layout `A`: their own columns, if they then fit.
Layout solving_layout(const Layout& A, const MatrixState& B);

/// The same for rows: for a B whose columns must be laid out like those of `C`.
Layout layout_above(const Layout& C, const MatrixState& B);

}  // namespace lusolve::detail
