#pragma once

#include <filesystem>
#include <vector>

#include "comm/engine.hpp"
#include "factor/lu_method.hpp"
#include "faults/injector.hpp"

namespace lusolve::testing {

/// A whole solve, from the files A.npy and B.mtx to the file X.npy.
struct Job {
    std::filesystem::path folder;
    Index n = 12;
    Index block = 4;
    UpdateMethod update{};
    Streaming streaming{};  ///< Of A and its factors.

    std::filesystem::path output() const { return folder / "X.npy"; }

    /// On one rank.
    void write_inputs() const;

    /// Collective. Reads, surveys, plans, factors, solves for one and for many right-hand sides,
    /// checks the residual and writes. Returns this rank's part of both solutions.
    std::vector<double> run(Engine& engine, Injector& injector) const;

    /// Collective over a world of four. `run` from start-up to teardown, on a faulty back end.
    std::vector<double> run_from_scratch(const TeamOptions& options, Injector& injector) const;
};

/// The timeout for tests that wait for it: well above what a loaded machine can keep a
/// thread waiting. LUSOLVE_TEST_TIMEOUT overrides it.
double short_timeout();

}  // namespace lusolve::testing
