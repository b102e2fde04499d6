#pragma once

#include <any>
#include <cstdint>
#include <string>

#include "cli/hardware.hpp"
#include "job/factorization_options.hpp"

namespace lusolve::cli {

/// Factors that stay in memory after the job that made them.
struct KeptFactors {
    std::string name;
    Index n;
    ScalarType type;
    bool has_original;          ///< Whether A is kept with them.
    std::uint64_t fingerprint;  ///< Of A and any saved factors, or 0 if none was taken.
    FactorizationOptions options;
    Hardware hardware;
    std::any state;  ///< For a `SystemSolver` of that type.
};

}  // namespace lusolve::cli
