#pragma once

#include "comm/device_matrix.hpp"
#include "comm/placement.hpp"
#include "grid/factor_details.hpp"
#include "lusolve/lusolve.hpp"

/// What lies behind the public objects, for this project's own programs and tests.
namespace lusolve::internals {

/// Collective. A context on a team that exists already and outlives all that is made from the
/// context. The team's own timeout, signal, warnings and last words apply, and it stays when the
/// context goes. `adapt` may wrap the back end that was chosen.
Context make_context(Team& team, const Placement& placement, const ContextOptions& options,
                     const std::function<Backend(Backend)>& adapt = {});

/// What `stop_at_zero_pivot` throws on the ranks that compute.
struct ZeroPivot : Error {
    ZeroPivot(const Error& error, Index column, std::string reason)
        : Error(error), info(column), fallback(std::move(reason)) {}
    Index info;
    std::string fallback;  ///< As `Lu::fallback` would have given it.
};

Team& team_of(const Context& context);

/// Algorithms must run only where `Engine::computes`.
Engine& engine_of(const Context& context);

/// The same entries as the algorithms see them. The matrix must own its storage and be whole.
template <class T>
DeviceMatrix<T> device_matrix_of(const Matrix<T>& matrix);

/// On the ranks that compute. Throws `invalid_input` for mixed factors of a double type, which are
/// of no use without A.
template <class T>
FactorDetails details_of(const Lu<T>& lu);

/// Collective. `Lu::adopt`, for factors whose details are all known.
template <class T>
Lu<T> restore(const Matrix<T>& factors, const FactorDetails& details);

}  // namespace lusolve::internals
