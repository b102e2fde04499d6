#pragma once

#include <functional>

#include "lusolve/types.hpp"

namespace lusolve {

struct FactorOptions {
    /// A NaN or an infinity in A throws `invalid_input`, and a zero row or column of a square A
    /// throws `singular`.
    bool precheck = true;

    /// Notes A's norm, for `Lu::rcond()`. The other scans of A note it too.
    bool measure_norm = true;

    /// Scales rows and columns by powers of two (GEEQUB) even where they are in balance, and makes
    /// `rcond` that of the scaled matrix. All else is still A's.
    bool equilibrate = false;

    /// Throws `singular` at the first zero pivot. Otherwise the factors are completed, as LAPACK
    /// does, and `Lu::info` tells.
    bool stop_at_zero_pivot = true;

    /// The block size to factor with. 0 keeps A's if it suits the back end, or else chooses one.
    Index block = 0;

    /// Told the fraction of the arithmetic that is done, on the ranks that compute.
    std::function<void(double)> progress{};

    /// With `mixed`, a copy of a square A is factored in single precision on the tensor cores, and
    /// solutions are refined against A. Where that fails, A is factored after all.
    Precision precision = Precision::native;

    /// How many are to come, if known. For many, `mixed` falls back at once.
    Index right_hand_sides = 1;

    /// The other rules are less stable than `partial`. After a zero pivot their factors are
    /// undefined, and with `none` A need not be singular.
    Pivoting pivoting = Pivoting::partial;

    /// Gives a solution whose residual is small even if few of its digits are right, as inverse
    /// iteration needs, in place of throwing `ill_conditioned`.
    bool allow_ill_conditioned = false;

    /// Without them, factors and solves are LAPACK's: A is not scaled unless that is asked for,
    /// and no result is refused.
    bool safeguards = true;

    /// For the factorization, the inverse, and solves with many right-hand sides.
    Products products = Products::automatic;
};

}  // namespace lusolve
