#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "grid/index.hpp"
#include "grid/scalar.hpp"
#include "lusolve/files.hpp"

namespace lusolve {

inline constexpr std::array<std::pair<std::string_view, StorageOrder>, 2> storage_orders{
    {{"c", StorageOrder::c}, {"fortran", StorageOrder::fortran}}};

constexpr std::string_view name_of(StorageOrder order) {
    return storage_orders.at(std::size_t(order)).first;
}

constexpr std::string_view matlab = "MATLAB";

/// What a matrix file says of itself. rows * cols fits an Index; the size in bytes may not.
struct MatrixHeader {
    Index rows = 0;
    Index cols = 0;
    ScalarType type = ScalarType::d;  ///< The natural type: double precision for text and integers.
    bool is_vector = false;           ///< A 1-D array or a `vector` object, seen as rows x 1.
    bool is_dataset = false;

    /// Of a dataset or a raw file, unless it reads the same in both.
    std::optional<StorageOrder> order{};

    /// "MATLAB" or "Julia", if the order is known only from that program's marks.
    std::string_view writer{};
};

}  // namespace lusolve
