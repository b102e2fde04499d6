#pragma once

#include "cli/options.hpp"
#include "lusolve/types.hpp"

namespace lusolve::cli {

/// How to factor a matrix.
struct FactorizationOptions {
    Pivoting pivot = Pivoting::partial;
    Precision precision = Precision::native;
    bool equilibrate = false;
    bool no_precheck = false;

    void declare(Options& declared);
};

}  // namespace lusolve::cli
