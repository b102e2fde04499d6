#pragma once

#include "comm/engine.hpp"
#include "plan/rates.hpp"

/// Times the kernels of each rank's device. The functions are collective.
namespace lusolve::plan {

/// The work is sized by `order`, which should be large enough to fill the device. The largest array
/// has order x order entries.
Rates measure_rates(Engine& engine, ScalarType type, Index order);

/// In bytes a second.
double measure_copying(Engine& engine, Index order);

/// Likewise, from page-locked host memory to the device.
double measure_host_link(Engine& engine);

}  // namespace lusolve::plan
