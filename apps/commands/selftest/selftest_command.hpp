#pragma once

#include "cli/command.hpp"

namespace lusolve::cli {

std::unique_ptr<Command> make_selftest();

}  // namespace lusolve::cli
