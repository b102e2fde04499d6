#pragma once

#include <algorithm>

#include "comm/replicate.hpp"

namespace lusolve {

/// Collective. Runs collective `work` from a common start, and returns the seconds that the slowest
/// rank took.
template <class Work>
double timed(Engine& engine, const Work& work) {
    const auto longest = [&](double mine) {
        return engine.call(Signature("comparing times"),
                           [&] { return std::ranges::max(from_members(engine, mine)); });
    };
    longest(0);
    const Stopwatch clock;
    work();
    return longest(clock.seconds());
}

/// The rate of a factorization: 2 n^3 / 3 operations, each worth four real ones if complex.
inline double lu_tflops(Index n, ScalarType type, double seconds) {
    const double operations = 2.0 / 3 * double(n) * double(n) * double(n);
    return (holds_complex(type) ? 4 : 1) * operations / seconds / 1e12;
}

}  // namespace lusolve
