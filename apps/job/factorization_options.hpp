#pragma once

#include "cli/options.hpp"
#include "lusolve/types.hpp"

namespace lusolve::cli {

/// How to factor a matrix, and what to accept.
struct FactorizationOptions {
    std::optional<Pivoting> pivot;  ///< Partial, unless only a tournament fits.
    Precision precision = Precision::native;
    Products products = Products::automatic;
    bool equilibrate = false;
    bool no_precheck = false;
    bool allow_ill_conditioned = false;

    void declare(Options& declared);

    Pivoting pivoting() const { return pivot.value_or(Pivoting::partial); }
};

}  // namespace lusolve::cli
