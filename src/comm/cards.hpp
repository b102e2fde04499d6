#pragma once

#include <string_view>

/// What follows from a GPU's attributes.
namespace lusolve {

/// Whether a build for CMake's CUDA `architectures`, such as "80-real 90", runs on a card of
/// compute capability `capability`, such as 89. Machine code runs within its generation, from its
/// own version up, and PTX on all later cards.
bool has_code_for(std::string_view architectures, int capability);

/// In operations a second, without the tensor cores.
struct PeakFlops {
    double in_single = 0;
    double in_double = 0;
};

PeakFlops peak_flops(int capability, int multiprocessors, int kilohertz, int singles_per_double);

}  // namespace lusolve
