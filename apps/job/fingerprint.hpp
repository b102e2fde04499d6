#pragma once

#include <cstdint>

#include "comm/device_matrix.hpp"
#include "grid/factor_details.hpp"

/// Checksums that tell whether two runs saw the same bits, whatever their grids, blocks and back
/// ends, and whatever became of the file's name or time.
namespace lusolve::cli {

/// Collective. All entries pass through the host.
template <class T>
std::uint64_t fingerprint(Engine& engine, const DeviceMatrix<T>& A);

/// Of the pivots and the scaling.
std::uint64_t fingerprint(const FactorDetails& details);

}  // namespace lusolve::cli
