#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <utility>

#include "grid/index.hpp"

namespace lusolve {

/// A test matrix as a formula, so that every grid and back end makes the same bits. Only the
/// last kind depends on the back end's sines.
struct Generator {
    enum class Kind : std::uint8_t {
        random,         ///< Uniform in [-0.5, 0.5).
        dominant,       ///< Random, with n added to the diagonal.
        zero_row,       ///< Random, but for the middle row.
        zero_column,    ///< Random, but for the middle column.
        duplicate_row,  ///< Random; the last row repeats the first.
        graded,         ///< Random, with rows and columns scaled by 1, 1/2, ..., 2^-15.
        near_singular,  ///< A matrix of rank one, plus 2^-22 times a random one.
        helmholtz,      ///< Boundary elements for a wave that a sphere scatters.
    };

    Kind kind = Kind::random;
    std::uint64_t seed = 0;

    /// The real (`part` 0) or imaginary (1) part of entry (i, j) of a matrix of order n. Every
    /// product here is exact, so fused multiply-adds change nothing.
    LUSOLVE_PORTABLE double entry(Index i, Index j, Index n, int part) const {
        if (kind == Kind::helmholtz) return scattering(i, j, n, part);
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
    /// The combined-field operator I/2 + D - i k S of Brakhage and Werner on the unit sphere, by
    /// Nystrom's method at n points of a Fibonacci spiral, ten to a wavelength. The point's own
    /// patch counts as a flat disc.
    LUSOLVE_PORTABLE static double scattering(Index i, Index j, Index n, int part) {
        constexpr double pi = std::numbers::pi;
        const double area = 4 * pi / double(n);
        const double k = 2 * pi / (10 * sqrt(area));
        if (i == j) return part == 0 ? 0.5 - sqrt(area / pi) / 4 : -k * sqrt(area / pi) / 2;

        const auto height = [n](Index point) { return 1 - double(2 * point + 1) / double(n); };
        const double turns = double(i - j) * (2 - std::numbers::phi);
        const double radii = sqrt((1 - height(i) * height(i)) * (1 - height(j) * height(j)));
        const double cosine = height(i) * height(j) + radii * cos(2 * pi * (turns - rint(turns)));
        const double r = sqrt(2 - 2 * cosine);
        const double phase = k * r - part * pi / 2;
        return area / (4 * pi * r) * (-cos(phase) / 2 - k * (r / 2 - 1) * sin(phase));
    }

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
inline constexpr std::array<std::pair<std::string_view, Generator::Kind>, 8> generator_kinds{{
    {"random", Generator::Kind::random},
    {"dominant", Generator::Kind::dominant},
    {"zero-row", Generator::Kind::zero_row},
    {"zero-column", Generator::Kind::zero_column},
    {"duplicate-row", Generator::Kind::duplicate_row},
    {"graded", Generator::Kind::graded},
    {"near-singular", Generator::Kind::near_singular},
    {"helmholtz", Generator::Kind::helmholtz},
}};

}  // namespace lusolve
