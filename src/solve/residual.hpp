#pragma once

#include <optional>
#include <string_view>

#include "comm/device_matrix.hpp"

namespace lusolve {

/// How well X solves A X = B, in its worst column. Infinite if anything is not finite.
struct Residual {
    double backward_error = 0;  ///< |b - A x| / (|A| |x| + |b|), in the infinity norm.
    double scaled = 0;          ///< HPL's figure: the backward error over n epsilon.

    /// The most that `backward_error` may be: min(16 n epsilon, 0.001). HPL's 16 alone would let
    /// a random x pass for a large n in single precision.
    double limit = 0;

    bool acceptable() const { return backward_error <= limit; }
};

/// Collective. The infinity norm of op(A). Infinite if an entry is not finite, and only then.
template <class T>
double operator_norm(Engine& engine, const DeviceMatrix<T>& A, Op op);

/// Collective. `A` is the original matrix. Overwrites B with B - op(A) X. Knowing the
/// `operator_norm` saves one of two passes over A.
template <class T>
Residual measure_residual(Engine& engine, const DeviceMatrix<T>& A, const DeviceMatrix<T>& X,
                          DeviceMatrix<T>& B, Op op = Op::none,
                          std::optional<double> known_norm = {});

inline constexpr std::string_view usual_remedy = "rescale the system or use a wider type";

/// Throws `inaccurate`, with `remedy` at the end of its message, unless the residual is acceptable.
void require_accurate(const Residual& residual, std::string_view remedy = usual_remedy);

}  // namespace lusolve
