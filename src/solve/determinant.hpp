#pragma once

#include "solve/factors.hpp"

namespace lusolve {

/// Collective. Of A itself, whatever the scaling.
template <class T>
LogDeterminant log_determinant(Engine& engine, const Factors<T>& factors);

}  // namespace lusolve
