#pragma once

#include "cli/options.hpp"
#include "lusolve/types.hpp"

namespace lusolve::cli {

/// How to factor a matrix, and what to accept.
struct FactorizationOptions {
    Pivoting pivot = Pivoting::partial;
    Precision precision = Precision::native;
    Products products = Products::automatic;
    bool equilibrate = false;
    bool no_precheck = false;
    bool allow_ill_conditioned = false;

    void declare(Options& declared);
};

}  // namespace lusolve::cli
