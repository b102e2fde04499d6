#pragma once

#include "job/factoring_command.hpp"

namespace lusolve::cli {

std::unique_ptr<FactoringCommand> make_invert();

}  // namespace lusolve::cli
