#pragma once

#include <optional>

#include "cli/options.hpp"
#include "cli/session.hpp"
#include "comm/engine.hpp"
#include "comm/placement.hpp"

namespace lusolve::cli {

/// The options of every subcommand that computes.
struct HardwareOptions {
    BackendKind backend = BackendKind::automatic;
    std::optional<GridShape> grid;
    std::optional<Index> block;
    std::optional<double> memory;  ///< The most bytes that a rank may take.

    void declare(Options& declared);
};

/// The devices that a run computes on, ready for use.
class Hardware {
public:
    /// Collective. Chooses the back end and the grid, says why, and opens the session's context,
    /// in which every rank computes.
    Hardware(Session& session, const HardwareOptions& options);

    Context& context() const { return context_; }
    Engine& engine() const { return engine_; }
    const Placement& placement() const { return placement_; }
    const HardwareOptions& options() const { return options_; }
    bool on_gpus() const { return on_gpus_; }

    /// How many ranks, this one included, draw on the memory of this rank's device.
    int ranks_on_device() const;

    /// Of an n x n matrix, in blocks of --block or of the default size.
    Layout layout(Index n) const;

private:
    HardwareOptions options_;
    Placement placement_;
    bool on_gpus_;
    Context& context_;
    Engine& engine_;
};

}  // namespace lusolve::cli
