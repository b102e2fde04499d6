#pragma once

#include <optional>
#include <string>

#include "factor/update.hpp"
#include "lusolve/options.hpp"
#include "solve/equilibrate.hpp"
#include "solve/original.hpp"
#include "solve/preconditioner.hpp"

namespace lusolve {

/// Why a method cannot serve, the same on every rank. Empty if it does.
using Fallback = std::optional<std::string>;

/// What a method is given to factor.
template <class T>
struct Request {
    const Original<T>& A;
    const std::optional<Survey>& survey;  ///< Of A, unless nothing needs one.
    const FactorOptions& options;
    bool shuffles_columns = false;
};

/// What is known of factors beside their entries. S is the matrix that was factored.
struct FactorFigures {
    bool equilibrated = false;       ///< Whether `one_norm` is that of S, not of A.
    std::optional<double> one_norm;  ///< For rcond.
    std::optional<double> one_norm_of_s;
    Scaling undone;  ///< The inverse of an equilibration that `unscale` has taken out of S.
    std::optional<double> largest_of_s;
    std::optional<double> largest_of_u;
    std::optional<double> growth;          ///< The largest entry of U over that of S.
    double seconds = 0;                    ///< Of the elimination alone.
    std::optional<double> emulated_share;  ///< Of its arithmetic.
    int iterations = 0;                    ///< In the last solve, if the method iterates.

    /// If the method has found by itself that A is regular: how many times the inverse of the
    /// factors that of S may be.
    std::optional<double> excess;

    /// Random matrices stay far below this, and orthogonal ones below n.
    bool has_grown(Index n) const {
        return growth && !(*growth <= 4 * double(std::max<Index>(n, 1)));
    }
};

/// One method of factoring A, and of solving with the factors. All is collective.
template <class T>
class Factorization {
public:
    virtual ~Factorization() = default;

    virtual Precision precision() const = 0;

    /// After a reason against them, the factors are complete as far as the pivots say.
    virtual Fallback factor(const Request<T>& request) = 0;

    /// Until then, `factor` may be called again, and allocates only lists.
    virtual void release_workspace() = 0;

    /// Overwrites B with a solution of op(A) X = B that is as good as substitution gives in native
    /// precision, or leaves it alone and says why.
    virtual Fallback solve(DeviceMatrix<T>& B, Op op, UpdateMethod update) = 0;

    /// Of R A C, as `scaling` gives them.
    virtual Preconditioner<Double<T>> preconditioner() = 0;
    virtual const Scaling& scaling() const = 0;
    virtual const Pivots& pivots() const = 0;

    /// Null if they are of no use without A.
    virtual Factors<T>* factors() = 0;

    FactorFigures figures;

protected:
    /// The scaling that the request calls for, if the factors are in the precision of F, and the
    /// columns that it gives. `A` holds the request's matrix. Notes their sizes in the figures.
    template <class F>
    Equilibration equilibrate(Engine& engine, const DeviceMatrix<T>& A, const Request<T>& request);

    template <class F>
    void measure_growth(Engine& engine, const DeviceMatrix<F>& LU) {
        const double of_s = figures.largest_of_s.value();
        figures.largest_of_u = largest_of_u(engine, LU);
        figures.growth = of_s == 0 ? 1 : *figures.largest_of_u / of_s;
    }
};

}  // namespace lusolve
