#pragma once

#include "lusolve/matrix.hpp"
#include "lusolve/options.hpp"

namespace lusolve {

/// How far a solution can be trusted. Errors are those of its worst column.
struct SolveReport {
    int digits = 0;             ///< That are right, counted from a column's largest entry.
    double forward_error = 0;   ///< An estimated bound on max |x - exact x| / max |x|.
    double backward_error = 0;  ///< The least relative change of entries that makes x exact.
    double residual = 0;        ///< HPL's figure, as in `Accuracy`.
    double rcond = 0;           ///< As `Lu::rcond` gives it.
    double pivot_growth = 0;
    int steps = 0;                            ///< Of refinement.
    Precision precision = Precision::native;  ///< Of the factors that gave the solution.
    double emulated_share = 0;                ///< Of their arithmetic, on the tensor cores.
};

/// Collective. Overwrites B with the solution of op(A) X = B, right to at least three digits, or
/// throws `singular`, `inaccurate` or `ill_conditioned` and leaves B as it was. It scales, refines
/// and recovers from pivot growth as far as the checks call for that (GESVXX). A is only read, so
/// its factors need room beside it. `safeguards` cannot be turned off.
template <class T>
LUSOLVE_API SolveReport solve(const Matrix<T>& A, Matrix<T>& B, Op op = Op::none,
                              const FactorOptions& options = {});

}  // namespace lusolve
