#pragma once

#include <vector>

#include "scalapack/call.hpp"

/// IPIV has an entry for each local row of the whole array: the row of the whole array, from 1,
/// that it was swapped with. lusolve counts rows from 0 within the sub-matrix. Only the entries for
/// the sub-matrix's pivot rows are touched, so IPIV needs no room beyond LOCr(M_A).
namespace lusolve::scalapack {

/// Whether this rank's entries all name rows of the sub-matrix.
bool pivots_are_in_range(const Call& call, const Grid& grid);

/// All the pivots, with -1 for those that other process rows hold.
std::vector<Index> read_pivots(const Call& call, const Grid& grid);

void write_pivots(const Call& call, const Grid& grid, const std::vector<Index>& pivots);

}  // namespace lusolve::scalapack
