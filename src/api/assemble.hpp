#pragma once

#include "api/matrix_state.hpp"

namespace lusolve::detail {

/// Collective. `Matrix::assemble`.
template <class T>
void assemble(const MatrixState& matrix, const std::function<void(Assembler<T>&)>& add_blocks);

}  // namespace lusolve::detail
