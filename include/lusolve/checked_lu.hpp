#pragma once

#include <memory>

#include "lusolve/solve.hpp"

namespace lusolve {

/// `solve` in two steps, for right-hand sides that come one after the other. Unlike an `Lu`, it
/// keeps A beside the factors, and so promises all that `solve` does.
template <class T>
class LUSOLVE_API CheckedLu {
public:
    /// Collective. A is only read, and must not change while this is in use.
    explicit CheckedLu(const Matrix<T>& A, const FactorOptions& options = {});

    CheckedLu(CheckedLu&& other) noexcept;
    CheckedLu& operator=(CheckedLu&& other) noexcept;
    ~CheckedLu();

    /// Collective. Overwrites B with the solution of op(A) X = B, or throws and leaves it.
    SolveReport solve(Matrix<T>& B, Op op = Op::none) const;

private:
    friend struct detail::Access;
    struct State;

    std::unique_ptr<State> state_;
};

}  // namespace lusolve
