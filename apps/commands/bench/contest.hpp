#pragma once

#include <optional>
#include <vector>

#include "cli/hardware.hpp"
#include "commands/bench/results.hpp"
#include "grid/generator.hpp"
#include "job/system.hpp"

namespace lusolve::bench {

struct Rules {
    Generator generator;
    std::optional<cli::Source> file;  ///< Of A, which is generated otherwise.
    std::vector<Index> nrhs{1};       ///< Each is one solve.
    Index repeats = 5;
    Precision precision = Precision::native;
    Products products = Products::automatic;
    bool no_peer = false;
    bool irs = false;  ///< The peer on a GPU is cuSOLVER's own mixed-precision solver.

    cli::Source source() const {
        return file.value_or(cli::Source{"the generated matrix", generator});
    }
};

/// Collective. Times lusolve and its peer on one matrix, in turns, after one untimed run each.
/// The peer is cuSOLVER on one GPU, and ScaLAPACK at its best grid and block on CPUs.
Result hold_contest(const cli::Hardware& hardware, const Rules& rules, ScalarType type, Index n);

}  // namespace lusolve::bench
