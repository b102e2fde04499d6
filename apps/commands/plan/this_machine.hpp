#pragma once

#include "cli/hardware.hpp"
#include "plan/links.hpp"
#include "plan/machine.hpp"

namespace lusolve::cli {

/// Collective. This rank's own device, timed on operands of that order.
plan::Card measure_card(const Hardware& hardware, const std::vector<ScalarType>& types,
                        Index order);

/// Collective. The same in a few seconds a type. Links that this launch has no measure of
/// are taken to be PCI Express within a host, and 200 Gb/s between hosts.
plan::Machine measure_machine(const Hardware& hardware, const std::vector<ScalarType>& types,
                              const plan::MeasuredLinks& links);

}  // namespace lusolve::cli
