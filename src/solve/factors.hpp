#pragma once

#include <vector>

#include "comm/device_matrix.hpp"
#include "factor/pivots.hpp"

namespace lusolve {

/// The diagonal matrices of R A C, the same on every rank. Their entries are powers of two, so
/// scaling rounds nothing. An empty list stands for the identity.
struct Scaling {
    std::vector<double> rows;
    std::vector<double> columns;
};

/// P R A C = L U, for a square A.
template <class T>
struct Factors {
    const DeviceMatrix<T>& LU;
    Pivots pivots;
    Scaling scaling{};
};

}  // namespace lusolve
