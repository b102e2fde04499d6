#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "solve/residual.hpp"

namespace lusolve {

/// The error that leaves three right digits.
constexpr double three_digits = 1e-3;

/// What the checks found of a solution, the same on every rank.
struct Findings {
    /// A bound on max |x - exact x| / max |x| in the worst column; without A, an estimate.
    double error = 0;

    bool is_finite = true;
    bool converges = true;             ///< False if A is singular to working precision.
    std::optional<Residual> residual;  ///< If there is an A.
    std::vector<ErrorBounds> bounds;   ///< By column, if X was refined.

    /// Why the solution must not be used.
    std::optional<Error> refusal;

    int digits() const;
    double backward_error() const;  ///< Of the worst column.
    int steps() const;

    void require() const {
        if (refusal) throw Error(*refusal);
    }
};

/// What a refusal needs to know to name the likely cause.
struct Circumstances {
    std::string_view name;       ///< Of A.
    std::string_view allowance;  ///< How the caller spells `allow_ill_conditioned`.
    std::string_view give_a;     ///< How it can have X checked against A.
    bool is_single;
    bool is_foreign;  ///< Whether the factors may be those of another matrix than A.
    bool has_finite_input;
    Pivoting pivoting;
    std::optional<double> ruinous_growth;
    double scaled_rcond;
};

/// The refusal of a solution that is not finite, or does not solve its system.
Error inaccurate(const Findings& findings, const Circumstances& circumstances);

/// The refusal of one that does, but has too few right digits.
Error ill_conditioned(const Findings& findings, const Circumstances& circumstances);

}  // namespace lusolve
