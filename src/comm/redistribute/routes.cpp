#include "comm/redistribute/routes.hpp"

#include <algorithm>

namespace lusolve {
namespace {

/// Calls `visit(local, their process, their local, count)` on the stretches of this rank's indices
/// that lie within a block on both sides.
template <class Visit>
void for_each_overlap(const Stretch& mine, const Stretch& theirs, const Visit& visit) {
    const Range held = mine.held();
    mine.axis.for_each_run(held, [&](Range run, Index global) {
        Index at = global - mine.range.begin + theirs.range.begin;
        for (Index local = run.begin; local < run.end;) {
            const Index count = std::min(run.end - local, theirs.axis.rest_of_block(at).size());
            const Axis owner = theirs.axis.seen_by(theirs.axis.owner(at));
            visit(local - held.begin, owner.me, owner.local({theirs.range.begin, at}).size(),
                  count);
            local += count;
            at += count;
        }
    });
}

void append(Runs& runs, Run run) {
    if (!runs.empty()) {
        Run& last = runs.back();
        if (last.from + last.bytes == run.from && last.to + last.bytes == run.to) {
            last.bytes += run.bytes;
            return;
        }
    }
    runs.push_back(run);
}

}  // namespace

Index bytes_in(const Runs& runs) {
    Index bytes = 0;
    for (const Run& run : runs) bytes += run.bytes;
    return bytes;
}

std::vector<Runs> packing_runs(const Stretch& mine, const Stretch& theirs, Index entry_bytes) {
    std::vector<Runs> runs(theirs.axis.procs);
    for_each_overlap(mine, theirs, [&](Index local, int proc, Index /*their_local*/, Index count) {
        const Index packed =
            runs[proc].empty() ? 0 : runs[proc].back().to + runs[proc].back().bytes;
        append(runs[proc], {local * entry_bytes, packed, count * entry_bytes});
    });
    return runs;
}

std::vector<Runs> unpacking_runs(const Stretch& mine, const Stretch& theirs, Index entry_bytes) {
    std::vector<Runs> runs = packing_runs(mine, theirs, entry_bytes);
    for (Runs& of_one : runs) {
        for (Run& run : of_one) std::swap(run.from, run.to);
    }
    return runs;
}

Runs staying_runs(const Stretch& from, const Stretch& to, Index entry_bytes) {
    Runs runs;
    for_each_overlap(from, to, [&](Index local, int proc, Index their_local, Index count) {
        if (proc != to.axis.me) return;
        append(runs, {local * entry_bytes, their_local * entry_bytes, count * entry_bytes});
    });
    return runs;
}

std::vector<std::vector<Index>> shared_columns(const Stretch& mine, const Stretch& theirs) {
    std::vector<std::vector<Index>> columns(theirs.axis.procs);
    for_each_overlap(mine, theirs, [&](Index local, int proc, Index /*their_local*/, Index count) {
        for (Index j = local; j < local + count; ++j) columns[proc].push_back(j);
    });
    return columns;
}

}  // namespace lusolve
