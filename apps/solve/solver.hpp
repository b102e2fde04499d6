#pragma once

#include <filesystem>

#include "cli/hardware.hpp"
#include "cli/session.hpp"
#include "io/store.hpp"
#include "solve/system.hpp"

namespace lusolve::cli {

struct SolverOptions {
    bool no_precheck = false;
    std::filesystem::path trace;
};

/// Collective. Reads, factors, solves and checks a system, and fills the session's report in on
/// the way. Writes X to `output`, unless that is null; the caller commits it.
void solve_system(Session& session, const Hardware& hardware, const System& system,
                  const SolverOptions& options, MatrixOutput* output);

}  // namespace lusolve::cli
