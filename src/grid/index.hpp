#pragma once

#include "lusolve/types.hpp"

/// Marks a function that GPU kernels call too.
#ifdef __CUDACC__
#define LUSOLVE_PORTABLE __host__ __device__
#else
#define LUSOLVE_PORTABLE
#endif

namespace lusolve {

constexpr Index KiB = Index{1} << 10;
constexpr Index MiB = Index{1} << 20;
constexpr Index GiB = Index{1} << 30;

template <class T>
constexpr Index size_of = static_cast<Index>(sizeof(T));

/// The indices begin, ..., end - 1.
struct Range {
    Index begin = 0;
    Index end = 0;

    constexpr Index size() const { return end - begin; }
    constexpr bool empty() const { return end <= begin; }
    constexpr bool contains(Index i) const { return begin <= i && i < end; }
    constexpr bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
    friend constexpr bool operator==(Range, Range) = default;
};

LUSOLVE_PORTABLE constexpr Index ceil_div(Index a, Index b) {
    return a / b + (a % b != 0 ? 1 : 0);
}

constexpr Index round_up(Index a, Index multiple) {
    return ceil_div(a, multiple) * multiple;
}

/// The length of the fewest equal pieces of `whole` that each fit `room`, in multiples of `unit`.
constexpr Index even_piece(Index whole, Index room, Index unit) {
    const Index pieces = ceil_div(whole, room / unit * unit);
    return round_up(ceil_div(whole, pieces), unit);
}

/// Calls `visit(Range)` on consecutive pieces of `whole`, each at most `limit` long.
template <class Visit>
void for_each_piece(Range whole, Index limit, Visit&& visit) {
    for (Index at = whole.begin; at < whole.end;) {
        const Index end = whole.end - at > limit ? at + limit : whole.end;
        visit(Range{at, end});
        at = end;
    }
}

/// The only way from an Index to a vendor library's `int`. Throws if the value does not fit.
int narrow(Index value);

}  // namespace lusolve
