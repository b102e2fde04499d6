#pragma once

#include "comm/device_matrix.hpp"
#include "comm/protocol/gather.hpp"
#include "comm/staging.hpp"

/// Small facts that the computing ranks work out together. All is collective over them, for bodies.
namespace lusolve::detail {

/// Every rank's value.
template <class Value>
std::vector<std::vector<Value>> from_members(Engine& engine, Value mine) {
    return all_gather(engine.team(), engine.grid().members(), std::vector{mine});
}

/// How long the slowest takes from a common start.
inline double time_of(Engine& engine, const std::function<void()>& work) {
    from_members(engine, 0.0);
    const Stopwatch clock;
    work();
    return std::ranges::max(from_members(engine, clock.seconds())).front();
}

/// LAPACK's `info` for these factors.
template <class T>
Index first_zero_pivot(Engine& engine, const DeviceMatrix<T>& LU) {
    const Index none = std::min(LU.rows(), LU.cols());
    Index first = none;
    for_each_piece({0, none}, LU.layout().rows.block, [&](Range step) {
        const View<const T> block = LU.part(step, step);
        if (block.empty() || first != none) return;
        const std::vector<T> diagonal = download(engine, Lane::lead, block.diagonal());
        const auto zero = std::ranges::find(diagonal, T{0});
        if (zero != diagonal.end()) first = step.begin + (zero - diagonal.begin());
    });
    first = std::ranges::min(from_members(engine, first)).front();
    return first == none ? 0 : first + 1;
}

}  // namespace lusolve::detail
