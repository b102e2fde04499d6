#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lusolve/matrix.hpp"
#include "lusolve/options.hpp"

namespace lusolve {

namespace detail {
template <class T>
class LuState;
}

/// P A = L U, for an m x n matrix A. All that uses the factors needs m = n.
///
/// These solves have no A to check with, so they promise less than `lusolve::solve`.
template <class T>
class LUSOLVE_API Lu {
public:
    /// Collective. Factors a copy of A (GETRF), and never writes to A.
    explicit Lu(const Matrix<T>& A, const FactorOptions& options = {});

    /// Collective. Overwrites A with L and U, and makes no copy if A's distribution and location
    /// suit the back end. A failed pre-check or a lack of device memory leaves A as it was. So does
    /// mixed precision, until it falls back. A must not change while the result is in use.
    static Lu in_place(Matrix<T>& A, const FactorOptions& options = {});

    /// Collective. Takes factors from elsewhere, which must not change while the result is in use.
    /// A rank may give -1 for any pivot that another rank gives. Of the options,
    /// `allow_ill_conditioned` and `safeguards` apply.
    static Lu adopt(const Matrix<T>& factors, const std::vector<Index>& pivots,
                    const FactorOptions& options = {});

    /// Collective. Factors that `save` or the program wrote, on any grid. Real ones serve a complex
    /// T too. Of the options, `block` applies, and those that `adopt` takes.
    static Lu load(Context& context, const std::string& path, const FactorOptions& options = {});

    /// Collective. Whether the devices lack the room for A's factors now, so that they would be
    /// streamed from host memory: from a copy, or after `in_place` from A's own host arrays.
    static bool would_stream(const Matrix<T>& A);

    Lu(Lu&& other) noexcept;
    Lu& operator=(Lu&& other) noexcept;
    ~Lu();

    /// Collective. Factors another A of the same shape, with the same options but `progress`, where
    /// the old factors are. That may be A itself, if they were made in place. In native precision
    /// the first call keeps its workspace, and later ones allocate nothing on the devices, unless
    /// they stream. After a failure, other than a bad argument, there are no factors until it
    /// succeeds. Not for factors that were adopted.
    void refactor(const Matrix<T>& A);

    /// Collective. Writes the program's file of factors, whole or not at all. Mixed factors that
    /// need A fall back first.
    void save(const std::string& path) const;

    /// Of A.
    Index rows() const;

    /// Row i was swapped with row `pivots()[i]`, for i = 0, 1, ... in turn. Every rank has them
    /// all. There are none while the factors are mixed, or if those of A itself are beyond the
    /// range of T, so that only those of a scaled A exist.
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
    /// Mixed factors fall back first. Throws `invalid_input` if there are then no `pivots`.
    void copy_factors(Matrix<T>& to) const;

    /// Collective. Overwrites B with the solution of op(A) X = B (GETRS). Throws `singular` if a
    /// pivot is zero, as `refine` and `invert` do. Like `invert`, throws `inaccurate` for an X that
    /// is not finite or is ruined by pivot growth, and `ill_conditioned` for one that may have no
    /// right digit. B then stays as it was, unless X is beyond the range of T.
    void solve(Matrix<T>& B, Op op = Op::none) const;

    /// Collective. Improves a solution X with residuals in doubled precision, and bounds the error
    /// of each of its columns (GERFSX). A is the matrix as it was before it was factored.
    std::vector<ErrorBounds> refine(const Matrix<T>& A, Matrix<T>& X, const Matrix<T>& B,
                                    Op op = Op::none) const;

    /// Collective. Overwrites X with the inverse of A (GETRI). X may be the matrix that was
    /// factored in place or adopted, which ends the use of this object.
    void invert(Matrix<T>& X) const;

    /// Collective. Estimates the reciprocal of the condition number in the 1-norm (GECON). Below
    /// epsilon, a solution may have no correct digit however small its residual is. Factors that
    /// were adopted, or made without a scan of A, need to be given its 1-norm.
    double rcond() const;
    double rcond(double one_norm) const;

    /// Collective. The largest entry of U over that of the matrix that was factored. The backward
    /// error grows with it. It needs a scan of A.
    double pivot_growth() const;

    /// Collective.
    LogDeterminant log_determinant() const;

private:
    friend struct detail::Access;
    explicit Lu(std::unique_ptr<detail::LuState<T>> state);

    std::unique_ptr<detail::LuState<T>> state_;
};

/// Collective. The type of the factors in a file, by LAPACK's letter: s, d, c or z.
LUSOLVE_API char type_of_factors(Context& context, const std::string& path);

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
