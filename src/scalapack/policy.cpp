#include "scalapack/policy.hpp"

#include <algorithm>

namespace lusolve::scalapack {
namespace {

// Rounded from the measurements in docs/performance.md.
constexpr double core_flops = 50e9;  ///< In double precision; twice that in single.
constexpr double share_of_peak = 0.9;
constexpr double gpu_bytes_per_second = 5e9;  ///< From or to the arrays of several ranks.
constexpr double gpu_call_seconds = 0.002;
constexpr int guessed_ranks_per_gpu = 16;

bool is_single(const Call& call) {
    return call.type == 's' || call.type == 'c';
}

bool is_complex(const Call& call) {
    return call.type == 'c' || call.type == 'z';
}

double flops(const Call& call) {
    const double small = std::min(call.A.rows, call.A.cols);
    const double large = std::max(call.A.rows, call.A.cols);
    double real_flops = 2 * small * small * call.right_sides();
    if (call.factors()) real_flops += small * small * (large - small / 3);
    if (call.routine == Routine::getri) real_flops += 4 * small * small * small / 3;
    return is_complex(call) ? 4 * real_flops : real_flops;
}

/// To the GPUs and back. Only P?GETRS leaves A as it is.
double bytes_moved(const Call& call) {
    const double trips_of_a = call.routine == Routine::getrs ? 1 : 2;
    const double entries = call.A.rows * (trips_of_a * call.A.cols + 2.0 * call.right_sides());
    return entries * (is_single(call) ? 4 : 8) * (is_complex(call) ? 2 : 1);
}

}  // namespace

Policy::Policy(int ranks) : ranks_(ranks), gpus_(std::max(1, ranks / guessed_ranks_per_gpu)) {}

bool Policy::prefers_gpus(const Call& call) {
    const double seconds = saving(call);
    if (seconds <= 0) return false;
    start_seconds_ -= seconds;
    return start_seconds_ <= 0;
}

void Policy::note_started(int gpus, double single_flops, double double_flops) {
    gpus_ = gpus;
    single_flops_ = single_flops;
    double_flops_ = double_flops;
    start_seconds_ = 0;
}

double Policy::saving(const Call& call) const {
    const double on_cores = flops(call) / (ranks_ * core_flops * (is_single(call) ? 2 : 1));
    const double gpu_flops = share_of_peak * (is_single(call) ? single_flops_ : double_flops_);
    const double on_one_gpu = flops(call) / gpu_flops + bytes_moved(call) / gpu_bytes_per_second;
    return on_cores - (gpu_call_seconds + on_one_gpu / gpus_);
}

bool runs_in_place(const Call& call, const Grid& grid) {
    if (!call.factors()) return call.routine == Routine::getrs;
    const int block = call.A.whole.row_block;
    return grid.shape == GridShape{1, 1} || (block >= 32 && block <= 512);
}

}  // namespace lusolve::scalapack
