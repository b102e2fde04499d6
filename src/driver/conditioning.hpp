#pragma once

#include <array>
#include <optional>

#include "driver/factorization.hpp"
#include "solve/refinement.hpp"

namespace lusolve {

/// What refinement can make of some factors and a matrix.
struct Prospect {
    bool converges = true;  ///< If not, the matrix is singular to working precision.
    double excess = 1;      ///< How many times the factors' inverse that of the matrix may be.
    Effort effort{};
};

/// What a factorization tells of A's condition. Each figure is found once, when it is first
/// needed. All is collective.
template <class T>
class Conditioning {
public:
    /// `factorization` is complete, and outlives this.
    Conditioning(Engine& engine, Factorization<T>& factorization, Index n)
        : engine_(engine), factorization_(factorization), n_(n) {}

    /// An estimate of the 1-norm of the inverse of the matrix that was factored, S.
    long double inverse_norm() { return estimate().of_s; }

    /// Of A, or of S if that was `equilibrated`, given its 1-norm (GECON). 0 if a pivot is zero or
    /// a solve overflows.
    double rcond(double one_norm) { return reciprocal(one_norm * estimate().as_reported); }

    /// Of S.
    double scaled_rcond();

    /// Local. Whether those three cost nothing any more.
    bool is_estimated() const { return norms_.has_value(); }

    /// For A itself, which the factors were made from; or else `foreign`.
    Prospect prospect(const Original<T>& A, Op op, bool foreign);

    /// Without A: about the largest error of a column of X, over its largest entry. Infinite if X
    /// is not finite.
    double error_of_substitution(const DeviceMatrix<T>& X, Op op, double enough);

    /// The same for every X that is well within range. It takes one round trip for all solves.
    double error_of_any_substitution(Op op);

private:
    struct InverseNorms {
        long double of_s;
        long double as_reported;
    };

    const InverseNorms& estimate();
    double reciprocal(long double condition) const;
    double round_trip(Op op, const std::vector<double>& profile);
    Prospect probe(const Original<T>& A, Op op);

    Engine& engine_;
    Factorization<T>& factorization_;
    Index n_;
    std::optional<InverseNorms> norms_;

    // For A, and for its transposes.
    std::array<std::optional<Prospect>, 2> prospects_;
    std::array<std::optional<double>, 2> round_trips_;
};

}  // namespace lusolve
