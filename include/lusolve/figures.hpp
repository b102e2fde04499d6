#pragma once

#include "lusolve/types.hpp"

namespace lusolve {

/// What one rank has spent in the calls of a context.
struct Figures {
    /// `factor`, `condition`, `solve` and `check` are those of the program's report. They and the
    /// traffic stay 0 on a rank that does not compute.
    struct Seconds {
        double assemble = 0;
        double read = 0;
        double factor = 0;
        double condition = 0;
        double solve = 0;
        double check = 0;
        double multiply = 0;
        double write = 0;
    };

    /// Between the devices. A broadcast counts once for each receiver.
    struct Traffic {
        Index bytes_sent = 0;
        Index bytes_received = 0;
        Index collectives = 0;
        Index bytes_loaded = 0;  ///< Of streamed matrices, to the device and back.
        Index bytes_stored = 0;
    };

    Seconds seconds;
    Traffic factor_traffic;
    Traffic solve_traffic;  ///< With the checks.
    Index memory = 0;       ///< Bytes of the back end's memory, now and at most.
    Index peak_memory = 0;
};

}  // namespace lusolve
