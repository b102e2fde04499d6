#pragma once

#include <algorithm>
#include <bit>
#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

#include "grid/index.hpp"

namespace lusolve {

/// Tells, in bounded memory, whether the entries above a diagonal are the mirror images of those
/// below it, in whatever order they come. Each adds a 64-bit hash of its place and value to one of
/// a few thousand sums, and its image takes that away again.
class TriangleBalance {
public:
    /// The sum that the entries at (i, j) and (j, i) belong to.
    static std::size_t group_of(Index i, Index j) { return hash_of_place(i, j) % groups; }

    /// What an entry adds. `value` is what it implies for the lower triangle. Zeros need no image.
    static std::uint64_t weight(Index i, Index j, std::complex<double> value) {
        if (i == j || value == 0.0) return 0;
        std::uint64_t hash = hash_of_place(i, j);
        for (const double part : {value.real(), value.imag()}) {
            const double canonical = std::isnan(part) ? NAN : part + 0.0;  // without -0
            hash = mix(hash ^ std::bit_cast<std::uint64_t>(canonical));
        }
        return i > j ? hash : -hash;
    }

    void add(Index i, Index j, std::complex<double> value) {
        sums_[group_of(i, j)] += weight(i, j, value);
    }

    /// One in which some entry lacks its image, if there is any.
    std::optional<std::size_t> unbalanced_group() const {
        const auto found = std::ranges::find_if(sums_, [](auto sum) { return sum != 0; });
        return found == sums_.end() ? std::nullopt : std::optional(found - sums_.begin());
    }

private:
    static constexpr std::size_t groups = 4096;

    /// SplitMix64's.
    static std::uint64_t mix(std::uint64_t x) {
        x += 0x9E3779B97F4A7C15;
        x = (x ^ x >> 30U) * 0xBF58476D1CE4E5B9;
        x = (x ^ x >> 27U) * 0x94D049BB133111EB;
        return x ^ x >> 31U;
    }

    static std::uint64_t hash_of_place(Index i, Index j) {
        return mix(mix(std::min(i, j)) + std::max(i, j));
    }

    std::vector<std::uint64_t> sums_ = std::vector<std::uint64_t>(groups);
};

}  // namespace lusolve
