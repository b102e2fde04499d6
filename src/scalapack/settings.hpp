#pragma once

#include "lusolve/context.hpp"

namespace lusolve::scalapack {

/// What the environment says, since ScaLAPACK's interface has no room for options.
struct Settings {
    BackendKind backend = BackendKind::automatic;  ///< LUSOLVE_BACKEND
    double timeout = 0;                            ///< LUSOLVE_TIMEOUT
    LogLevel log = LogLevel::warning;              ///< LUSOLVE_LOG
    bool share_gpus = false;                       ///< LUSOLVE_SHARE_GPUS
    Precision precision = Precision::native;       ///< LUSOLVE_PRECISION
    Products products = Products::automatic;       ///< LUSOLVE_PRODUCTS
    std::optional<int> gpu{};                      ///< LUSOLVE_GPU
    double memory = 0;                             ///< LUSOLVE_MEMORY
};

/// Throws `invalid_input` for a value that it does not know. An empty variable counts as unset.
Settings read_settings();

/// Whether LUSOLVE_LOG is `info`. It refuses nothing, so it may run before the program starts.
bool is_asked_to_log();

}  // namespace lusolve::scalapack
