#pragma once

#include "lusolve/context.hpp"

namespace lusolve::scalapack {

/// What the environment says, since ScaLAPACK's interface has no room for options.
struct Settings {
    BackendKind backend = BackendKind::automatic;  ///< LUSOLVE_BACKEND
    double timeout = 0;                            ///< LUSOLVE_TIMEOUT
    bool logs_calls = false;                       ///< LUSOLVE_LOG
    bool share_gpus = false;                       ///< LUSOLVE_SHARE_GPUS
    bool mixed = false;                            ///< LUSOLVE_PRECISION
    Products products = Products::automatic;       ///< LUSOLVE_PRODUCTS
    std::optional<int> gpu{};                      ///< LUSOLVE_GPU
};

/// Throws `invalid_input` for a value that it does not know. An empty variable counts as unset.
Settings read_settings();

}  // namespace lusolve::scalapack
