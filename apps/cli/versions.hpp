#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lusolve::cli {

std::string_view own_version();

/// Of lusolve and the libraries that it runs on, by name. Works before MPI_Init.
std::vector<std::pair<std::string, std::string>> versions();

}  // namespace lusolve::cli
