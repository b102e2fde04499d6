#pragma once

#include <functional>

#include "comm/device_matrix.hpp"
#include "plan/machine.hpp"
#include "plan/script.hpp"

namespace lusolve::plan {

/// What a stand-in pretends to be. All of it must outlive the engine.
struct Role {
    const Card& card;
    const Links& links;
    const Rates& rates;
    const Tuning& tuning;
    Script& script;

    /// Each row and column that it is given stands for this many, so that a small rehearsal has the
    /// steps and the costs of a large run.
    Index scale = 1;

    Host host{};
};

/// Collective. Runs `work` with an engine, in place of the team's own, that has no memory and
/// computes nothing. It writes what a GPU would be asked to do into a script, and every download
/// from it gives zeros.
void with_stand_in(Team& team, const ProcessGrid& grid, const Role& role,
                   const std::function<void(Engine&)>& work);

/// For such an engine: a matrix that is streamed from nowhere, through a buffer of `columns`.
template <class T>
DeviceMatrix<T> streamed_stand_in(Engine& engine, const Layout& layout, Index columns);

}  // namespace lusolve::plan
