#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lusolve/matrix.hpp"

namespace lusolve {

namespace detail {
template <class T>
class LuState;
}

struct FactorOptions {
    /// Scans A first. A NaN or an infinity throws `invalid_input`, and a zero row or column of a
    /// square A throws `singular`.
    bool precheck = true;

    /// Notes A's norm in the same scan, for `Lu::rcond()`.
    bool measure_norm = true;

    /// Factors R A C, where R and C scale rows and columns by powers of two (GEEQUB). Solutions,
    /// the inverse and the determinant are still A's; the factors and `rcond` are those of R A C.
    bool equilibrate = false;

    /// Throws `singular` at the first zero pivot. Otherwise the factors are completed, as LAPACK
    /// does, and `Lu::info` tells.
    bool stop_at_zero_pivot = true;

    /// The block size to factor with. 0 keeps A's if it suits the back end, or else chooses one.
    Index block = 0;

    /// Told the fraction of the arithmetic that is done, on the ranks that compute.
    std::function<void(double)> progress{};

    /// With `mixed`, a square A is equilibrated and factored in single precision, on the tensor
    /// cores. For double types those are factors of a copy: A stays as it is, `solve` refines to
    /// the accuracy of native factors, and if it cannot, or another function needs native factors,
    /// A is factored after all.
    Precision precision = Precision::native;

    /// How many are to come, if known. For many, `mixed` falls back at once.
    Index right_hand_sides = 1;

    /// The other rules are less stable than `partial`, so check the solution. After a zero pivot
    /// their factors are undefined, and with `none` A need not be singular.
    Pivoting pivoting = Pivoting::partial;
};

/// P A = L U, for an m x n matrix A. All that uses the factors needs m = n.
template <class T>
class LUSOLVE_API Lu {
public:
    /// Collective. Factors a copy of A (GETRF), and never writes to A.
    explicit Lu(const Matrix<T>& A, const FactorOptions& options = {});

    /// Collective. Overwrites A with L and U, and makes no copy if A's distribution and location
    /// suit the back end. A failed pre-check leaves A as it was, and so does a lack of device
    /// memory, unless A is being equilibrated. A must not change while the result is in use.
    static Lu in_place(Matrix<T>& A, const FactorOptions& options = {});

    /// Collective. Takes factors from elsewhere, which must not change while the result is in use.
    /// A rank may give -1 for any pivot that another rank gives.
    static Lu adopt(const Matrix<T>& factors, const std::vector<Index>& pivots);

    Lu(Lu&& other) noexcept;
    Lu& operator=(Lu&& other) noexcept;
    ~Lu();

    /// Row i was swapped with row `pivots()[i]`, for i = 0, 1, ... in turn. Every rank has them
    /// all.
    const std::vector<Index>& pivots() const;

    /// The first column with a zero pivot, from 1; 0 if there is none.
    Index info() const;

    /// What the elimination alone took on the slowest rank, without moving, scanning or scaling A.
    /// For mixed precision it includes the scaling and the conversion.
    double seconds() const;

    /// Of the factors as they are now. Mixed ones give a rough `rcond`, and no determinant.
    Precision precision() const;

    /// Why mixed precision was given up. Empty if it was not.
    const std::string& fallback() const;

    /// Of GMRES, in the last solve that tried mixed factors.
    int iterations() const;

    /// Collective. Writes L below the diagonal of `to` and U on and above it, as LAPACK does.
    void copy_factors(Matrix<T>& to) const;

    /// Collective. Overwrites B with the solution of op(A) X = B (GETRS). Throws `singular` if a
    /// pivot is zero, as `refine` and `invert` do.
    void solve(Matrix<T>& B, Op op = Op::none) const;

    /// Collective. Improves a solution X, and bounds the error of each of its columns (GERFS). A is
    /// the matrix as it was before it was factored.
    std::vector<ErrorBounds> refine(const Matrix<T>& A, Matrix<T>& X, const Matrix<T>& B,
                                    Op op = Op::none) const;

    /// Collective. Overwrites X with the inverse of A (GETRI). X may be the matrix that was
    /// factored in place or adopted, which ends the use of this object.
    void invert(Matrix<T>& X) const;

    /// Collective. Estimates the reciprocal of the condition number in the 1-norm (GECON). Below
    /// epsilon, a solution may have no correct digit however small its residual is. Factors that
    /// were adopted, or made without `measure_norm`, need to be given A's 1-norm.
    double rcond() const;
    double rcond(double one_norm) const;

    /// Collective. The largest entry of U over that of the matrix that was factored. The backward
    /// error grows with it. It needs `measure_norm`.
    double pivot_growth() const;

    /// Collective.
    LogDeterminant log_determinant() const;

private:
    friend struct detail::Access;
    explicit Lu(std::unique_ptr<detail::LuState<T>> state);

    std::unique_ptr<detail::LuState<T>> state_;
};

/// How well X solves op(A) X = B, in its worst column. Infinite if anything is not finite.
struct Accuracy {
    double backward_error = 0;  ///< |b - op(A) x| / (|op(A)| |x| + |b|), in the infinity norm.
    double residual = 0;        ///< HPL's figure: the backward error over n epsilon.
    bool acceptable = true;     ///< Whether the backward error is at most `limit`.
    double limit = 0;           ///< min(16 n epsilon, 0.001).
};

/// Collective. A is the matrix as it was before it was factored.
template <class T>
LUSOLVE_API Accuracy check_solution(const Matrix<T>& A, const Matrix<T>& X, const Matrix<T>& B,
                                    Op op = Op::none);

}  // namespace lusolve
