#pragma once

#include <vector>

#include "comm/protocol/team.hpp"

namespace lusolve::detail {

/// Collective, for bodies. All the pivots of an m x n matrix, from lists in which each rank has -1
/// for those that it does not know. Throws `invalid_input` if one is wrong, disputed or missing.
std::vector<Index> merge_pivots(Team& team, std::vector<Index> mine, Index m, Index n);

}  // namespace lusolve::detail
