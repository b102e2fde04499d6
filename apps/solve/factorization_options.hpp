#pragma once

#include <string_view>

#include "cli/options.hpp"

namespace lusolve::cli {

/// How to factor a matrix.
struct FactorizationOptions {
    std::string_view pivot = "partial";
    Precision precision = Precision::native;
    bool equilibrate = false;
    bool no_precheck = false;

    void declare(Options& declared);
};

}  // namespace lusolve::cli
