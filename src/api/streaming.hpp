#pragma once

#include <optional>

#include "api/operation.hpp"
#include "driver/streaming.hpp"

/// An A or its factors, for which the devices may have no room. For bodies on all ranks.
namespace lusolve::detail {

struct Demand {
    Purpose purpose = Purpose::factors;  ///< No two matrices of a call have the same.
    Index right_hand_sides = 1;
    double other_bytes = 0;  ///< That the devices must hold beside it.

    /// `FactorOptions::block`, if the layout was chosen by that, and may be chosen again.
    std::optional<Index> block{};
};

/// Whether the devices lack the room for such a matrix, and have enough to stream it.
bool can_only_stream(ContextState& context, ScalarType type, const Layout& layout);

/// `MatrixState::allocate`, or else in host memory.
MatrixState allocate_or_stream(const std::shared_ptr<ContextState>& context, ScalarType type,
                               const Layout& layout, std::string_view name, const Demand& demand);

/// `Operation::stage`, or else streamed: from the caller's own host arrays, unless `use` would ruin
/// them.
MatrixState stage_or_stream(Operation& operation, const MatrixState& matrix, const Layout& layout,
                            Operation::Use use, std::string_view name, const Demand& demand);

/// The A of a checked solve. It leaves the devices to its factors, unless both fit.
MatrixState stage_for_checks(Operation& operation, const MatrixState& A,
                             const FactorOptions& options);

}  // namespace lusolve::detail
