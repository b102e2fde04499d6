#pragma once

#include "cli/command.hpp"

namespace lusolve::cli {

std::unique_ptr<Command> make_info();

/// Collective. Prints the versions and each rank's place, and warns of traps.
void describe_launch(Session& session);

}  // namespace lusolve::cli
