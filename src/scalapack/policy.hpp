#pragma once

#include "scalapack/call.hpp"

namespace lusolve::scalapack {

/// Says when GPUs gain, from a model of the time that a call takes. It never reads a clock, so all
/// ranks decide alike, and a program gives the same bits in every run.
class Policy {
public:
    explicit Policy(int ranks);

    /// Starting the GPUs takes time too. So the answer is no until the calls so far, this one
    /// included, would have saved that much.
    bool prefers_gpus(const Call& call);

    /// Replaces the guess at their number, and at the peak rates of each.
    void note_started(int gpus, double single_flops, double double_flops);

private:
    double saving(const Call& call) const;

    int ranks_;
    int gpus_;
    double single_flops_ = 33e12;  ///< Hopeful, since only a card that has started can be asked.
    double double_flops_ = 33e12;
    double start_seconds_ = 0.5;  ///< Of starting the GPUs, that remain to be earned.
};

/// Whether the CPU should work in the caller's own arrays, and not on a copy in better blocks.
bool runs_in_place(const Call& call, const Grid& grid);

}  // namespace lusolve::scalapack
