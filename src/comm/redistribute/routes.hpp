#pragma once

#include <span>
#include <vector>

#include "comm/redistribute/spread.hpp"

/// Which of a rank's rows and columns go to, or come from, each process of another distribution.
/// Local indices count within what the rank holds of the stretch.
namespace lusolve {

/// Bytes of a column that lie together at both ends of a copy.
struct Run {
    Index from;
    Index to;
    Index bytes;
};

using Runs = std::vector<Run>;

Index bytes_in(const Runs& runs);

/// For each process of `theirs`: from this rank's rows that it shares, to a column without gaps.
std::vector<Runs> packing_runs(const Stretch& mine, const Stretch& theirs, Index entry_bytes);

/// The way back: from a column without gaps, to this rank's rows.
std::vector<Runs> unpacking_runs(const Stretch& mine, const Stretch& theirs, Index entry_bytes);

/// From rows to rows, for those that this rank holds in both.
Runs staying_runs(const Stretch& from, const Stretch& to, Index entry_bytes);

/// For each process of `theirs`: this rank's columns that it shares.
std::vector<std::vector<Index>> shared_columns(const Stretch& mine, const Stretch& theirs);

}  // namespace lusolve
