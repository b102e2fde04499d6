#pragma once

#include <memory>
#include <optional>

#include "cli/options.hpp"
#include "cli/session.hpp"
#include "comm/placement.hpp"
#include "driver/memory_budget.hpp"

namespace lusolve::cli {

/// The options of every subcommand that computes.
struct HardwareOptions {
    BackendKind backend = BackendKind::automatic;
    std::optional<GridShape> grid;
    std::optional<Index> block;
    std::optional<double> memory;  ///< The most bytes that a rank may take.

    void declare(Options& declared);
};

/// The devices that a job computes on, ready for use. They stay open while any copy of this lives.
class Hardware {
public:
    /// Collective. Chooses the back end and the grid, and notes them in the report. Turns to the
    /// session's engine for them, or says why it chose so and opens one. Every rank computes.
    Hardware(Session& session, const HardwareOptions& options, Report& report);
    Hardware(Session& session, const HardwareOptions& options)
        : Hardware(session, options, session.report()) {}

    Engine& engine() const { return *engine_; }
    const Placement& placement() const { return placement_; }
    bool on_gpus() const { return options_.backend == BackendKind::cuda; }

    /// With the back end and the grid that were chosen.
    const HardwareOptions& options() const { return options_; }

    /// Collective. As the memory is now.
    MemoryBudget budget() const { return {*engine_, ranks_on_device_, options_.memory}; }

    /// Of an n x n matrix, in blocks of --block or of the default size.
    Layout layout(Index n) const;

private:
    HardwareOptions options_;
    Placement placement_;
    int ranks_on_device_ = 1;
    std::shared_ptr<Engine> engine_;
};

}  // namespace lusolve::cli
