#pragma once

#include "api/matrix_state.hpp"

namespace lusolve::detail {

/// Collective over `over`. `lusolve::copy_between`, for any type.
void copy_between(const std::shared_ptr<ContextState>& over, const MatrixState* from,
                  const MatrixState* to);

}  // namespace lusolve::detail
