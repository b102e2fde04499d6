#pragma once

#include <memory>
#include <string>

#include "cli/hardware.hpp"
#include "driver/timing.hpp"
#include "job/system.hpp"

namespace lusolve::bench {

/// All of a default solve, from A to a judged X.
struct Checked {
    double seconds;
    int digits;
    double emulated_share;
};

/// One solver, with its workspace ready for one matrix. All is collective.
template <class T>
class Contender {
public:
    virtual ~Contender() = default;

    virtual std::string name() const = 0;
    virtual Engine& engine() = 0;
    virtual DeviceMatrix<T>& matrix() = 0;

    /// These return with the device idle.
    virtual void factor() = 0;
    virtual void solve(DeviceMatrix<T>& B) = 0;

    /// The seconds of the elimination alone.
    virtual double time_factor() {
        return timed(engine(), [&] { factor(); });
    }

    /// How the last solve went, in a few words. Empty for a direct solver.
    virtual std::string refinement() const { return {}; }
};

template <class T>
class CheckingContender : public Contender<T> {
public:
    /// Begins with the matrix, not with its factors.
    virtual Checked time_checked_solve(const DeviceMatrix<T>& B) = 0;
};

template <class T>
std::unique_ptr<CheckingContender<T>> make_lusolve(const cli::Hardware& hardware,
                                                   DeviceMatrix<T>& A, const cli::Source& source,
                                                   Precision precision, Products products);

/// For one rank: cusolverDnXgetrf and cusolverDnXgetrs, or with `irs` cusolverDnIRSXgesv, which
/// does all in one `solve`. Null in a build without CUDA.
template <class T>
std::unique_ptr<Contender<T>> make_cusolver(Engine& engine, DeviceMatrix<T>& A, bool irs);

/// P?GETRF and P?GETRS, which are all of P?GESV, on a grid of their own. Null in a build without
/// ScaLAPACK.
template <class T>
std::unique_ptr<Contender<T>> make_scalapack(GridShape grid, Index n, Index block);

}  // namespace lusolve::bench
