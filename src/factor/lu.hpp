#pragma once

#include <functional>
#include <memory>

#include "comm/device_matrix.hpp"
#include "factor/lu_method.hpp"
#include "factor/pivots.hpp"

namespace lusolve {

struct EliminationOptions {
    /// Stops at the first panel with a zero pivot, on all ranks, and leaves A undefined.
    /// Otherwise the factors are completed, as LAPACK does.
    bool stop_at_zero_pivot = false;

    /// Told the fraction of the arithmetic that is done, from the body's thread.
    std::function<void(double)> progress;

    /// For a rehearsal, on a device that computes nothing: stands for the pivots that it would
    /// find.
    const Pivots* assumed_pivots = nullptr;
};

/// LU (GETRF) for matrices of one layout, whose blocks must be square.
template <class T>
class LuPlan {
public:
    /// Collective. Allocates all the workspace, so that a lack of memory leaves A untouched.
    LuPlan(Engine& engine, const Layout& layout, LuMethod method = {});
    LuPlan(const LuPlan&) = delete;
    LuPlan& operator=(const LuPlan&) = delete;
    ~LuPlan();

    /// Collective. Overwrites A with L and U such that P A = L U, as LAPACK stores them. A is
    /// streamed if the method says so.
    Pivots factor(DeviceMatrix<T>& A, const EliminationOptions& options = {});

    /// Collective. The share of its arithmetic that was emulated on the tensor cores.
    double emulated_share();

private:
    class Elimination;

    Engine& engine_;
    Layout layout_;
    LuMethod method_;
    std::unique_ptr<Elimination> elimination_;
};

}  // namespace lusolve
