#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "grid/index.hpp"

namespace lusolve {

/// A test matrix as a formula, so that every grid and back end makes the same bits.
struct Generator {
    enum class Kind : std::uint8_t {
        random,         ///< Uniform in [-0.5, 0.5).
        dominant,       ///< Random, with n added to the diagonal.
        zero_row,       ///< Random, but for the middle row.
        zero_column,    ///< Random, but for the middle column.
        duplicate_row,  ///< Random; the last row repeats the first.
        graded,         ///< Random, with rows and columns scaled by 1, 1/2, ..., 2^-15.
        near_singular,  ///< A matrix of rank one, plus 2^-22 times a random one.
    };

    Kind kind = Kind::random;
    std::uint64_t seed = 0;

    /// The real (`part` 0) or imaginary (1) part of entry (i, j) of a matrix of order n. Every
    /// product here is exact, so fused multiply-adds change nothing.
    LUSOLVE_PORTABLE double entry(Index i, Index j, Index n, int part) const {
        const double noise = uniform(kind == Kind::duplicate_row && i == n - 1 ? 0 : i, j, part);
        switch (kind) {
            case Kind::dominant: return i == j && part == 0 ? noise + double(n) : noise;
            case Kind::zero_row: return i == n / 2 ? 0 : noise;
            case Kind::zero_column: return j == n / 2 ? 0 : noise;
            case Kind::graded:
                return noise / double(1U << (bits(i, -1, 0) % 16 + bits(-1, j, 0) % 16));
            case Kind::near_singular:
                return double(float(uniform(i, -1, 0))) * double(float(uniform(-1, j, part))) +
                       noise * 0x1p-22;
            default: return noise;
        }
    }

private:
    /// The output function of SplitMix64.
    LUSOLVE_PORTABLE static std::uint64_t mix(std::uint64_t x) {
        x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
        x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
        return x ^ (x >> 31U);
    }

    LUSOLVE_PORTABLE std::uint64_t bits(Index i, Index j, int part) const {
        constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
        const std::uint64_t column = mix(mix(seed + golden) + golden * std::uint64_t(2 * j + part));
        return mix(column + golden * std::uint64_t(i + 1));
    }

    LUSOLVE_PORTABLE double uniform(Index i, Index j, int part) const {
        return double(Index(bits(i, j, part) >> 11U)) * 0x1p-53 - 0.5;
    }
};

/// The kinds by the names that users give them.
inline constexpr std::array<std::pair<std::string_view, Generator::Kind>, 7> generator_kinds{{
    {"random", Generator::Kind::random},
    {"dominant", Generator::Kind::dominant},
    {"zero-row", Generator::Kind::zero_row},
    {"zero-column", Generator::Kind::zero_column},
    {"duplicate-row", Generator::Kind::duplicate_row},
    {"graded", Generator::Kind::graded},
    {"near-singular", Generator::Kind::near_singular},
}};

}  // namespace lusolve
