#pragma once

#include "api/matrix_state.hpp"

/// The functions of a Matrix that have the caller compute its entries. All are collective.
namespace lusolve::detail {

template <class T>
void fill_entries(const MatrixState& matrix, const std::function<T(Index, Index)>& entry);

template <class T>
void fill_blocks(const MatrixState& matrix, const BlockFunction<T>& fill, FillOptions options);

/// The block's indices count from `first`.
template <class T>
void fill_on_device(const MatrixState& matrix, const DeviceFunction<T>& fill, Index first);

}  // namespace lusolve::detail
