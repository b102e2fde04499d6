#pragma once

#include <optional>

#include "job/system.hpp"

/// --order, against what the files of a system say of themselves.
namespace lusolve::cli {

std::optional<StorageOrder> order_of_a(const SystemOptions& options);
std::optional<StorageOrder> order_of_b(const SystemOptions& options);

/// The order of the result: that of B if it is a 2-D dataset, or else of A, or else the one given.
/// Throws `invalid_input` if the options contradict a file, or may mean its transpose.
StorageOrder settle_orders(const SystemOptions& options, const System& system);

}  // namespace lusolve::cli
