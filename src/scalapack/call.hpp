#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "scalapack/blacs.hpp"

namespace lusolve::scalapack {

enum class Routine : std::uint8_t { getrf, getrs, gesv, getri };

/// The sizes of WORK and IWORK in P?GETRI.
struct Workspace {
    Index scalars = 0;
    Index integers = 0;
};

/// The arguments of any of the sixteen routines, as one rank gave them.
struct Call {
    char type;  ///< s, d, c or z.
    Routine routine;
    Submatrix A;
    int* ipiv;
    std::optional<Submatrix> B{};
    Op op = Op::none;  ///< TRANS in lower case, which may be no Op at all.
    Workspace workspace{};

    /// Such as "pdgetrf".
    std::string name() const {
        constexpr std::array names{"getrf", "getrs", "gesv", "getri"};
        return std::string{'p', type} + names.at(std::size_t(routine));
    }

    /// Whether A and IPIV become the factors. Otherwise they hold them already.
    bool factors() const { return routine == Routine::getrf || routine == Routine::gesv; }

    bool is_query() const { return workspace.scalars == -1 || workspace.integers == -1; }
    bool is_empty() const {
        return A.rows == 0 || A.cols == 0 || (routine == Routine::getrs && right_sides() == 0);
    }
    int right_sides() const { return B ? B->cols : 0; }
};

}  // namespace lusolve::scalapack
