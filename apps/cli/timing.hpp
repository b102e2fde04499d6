#pragma once

#include <algorithm>

#include "comm/protocol/gather.hpp"
#include "grid/scalar.hpp"

namespace lusolve::cli {

/// Collective. Runs collective `work`, and returns the seconds that the slowest rank took.
template <class Work>
double timed(Team& team, const Work& work) {
    const Stopwatch clock;
    work();
    const double mine = clock.seconds();
    return team.call(Signature("comparing times"),
                     [&] { return std::ranges::max(all_gather(team, mine)); });
}

/// The rate of a factorization: 2 n^3 / 3 operations, each worth four real ones if complex.
inline double lu_tflops(Index n, ScalarType type, double seconds) {
    const double operations = 2.0 / 3 * double(n) * double(n) * double(n);
    return (holds_complex(type) ? 4 : 1) * operations / seconds / 1e12;
}

}  // namespace lusolve::cli
