#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "grid/view.hpp"

/// Exact products of integers from products of bytes: the second scheme of Ozaki, Uchino and
/// Imamura. Inner products are formed modulo coprime numbers of at most 256. Those below half their
/// product M in size come back by the Chinese remainder theorem.
///
/// For complex numbers each modulus has a square root r of -1. Then re + r im and re - r im each
/// multiply on their own, so a modulus takes two real products, called planes, and not three.
namespace lusolve {

// NOLINTBEGIN(*-avoid-c-arrays): GPU kernels cannot call the members of std::array.

struct Modulus {
    std::uint32_t value;
    std::uint32_t reciprocal;  ///< 2^38 over the value, rounded up.

    /// The rest is for the real part, and for the imaginary one.
    struct Part {
        std::uint32_t places[2];  ///< The residues of 1 or r, times 256^j, as eight bytes.
        std::uint32_t offset;     ///< That of 1 or r, times -2^60.
        double high;              ///< Its weight in the remainder theorem: the first 40 bits,
        double low;               ///< and the next 40.
    } parts[2];

    /// For x < 2^30.
    LUSOLVE_PORTABLE std::uint32_t reduce(std::uint32_t x) const {
        return x - (std::uint32_t(std::uint64_t{x} * reciprocal >> 32U) >> 6U) * value;
    }

    /// The integer nearest to x, which is at most 2^60 in size, as `residue` takes it.
    LUSOLVE_PORTABLE static std::uint64_t biased(double x) {
        return std::uint64_t(llrint(x) + (std::int64_t{1} << 60U));
    }

    /// Of re, or else of re + r im (plane 0) or re - r im (plane 1).
    template <bool is_complex>
    LUSOLVE_PORTABLE std::uint32_t residue(std::uint64_t re, std::uint64_t im, int plane) const {
        if constexpr (!is_complex) return reduce(fold(re, 0));
        return reduce(fold(re, 0) + (plane == 0 ? fold(im, 1) : (value << 14U) - fold(im, 1)));
    }

private:
    /// A number below 2^20 that is congruent to x, or to r x.
    LUSOLVE_PORTABLE std::uint32_t fold(std::uint64_t x, int part) const {
        const Part& own = parts[part];
        return add_products(std::uint32_t(x), own.places[0],
                            add_products(std::uint32_t(x >> 32U), own.places[1], own.offset));
    }

    LUSOLVE_PORTABLE static std::uint32_t add_products(std::uint32_t a, std::uint32_t b,
                                                       std::uint32_t sum) {
#ifdef __CUDA_ARCH__
        return __dp4a(a, b, sum);
#else
        for (; a != 0; a >>= 8U, b >>= 8U) sum += (a % 256) * (b % 256);
        return sum;
#endif
    }
};

/// They leave a line's norm 58.4 bits in d, 58.3 in z and 26.6 in c. With one modulus fewer, d has
/// up to 3.5 times the native backward error, since its groups are deeper than native steps.
template <class T>
struct Moduli {
    static constexpr int count = pick<T>(7, 15, 7, 16);
    static constexpr int planes = parts_of<T> * count;

    Modulus each[count];
    double high;  ///< M, split like the weights.
    double low;
    double reciprocal;
    double rounder;  ///< Adding it rounds to 2^-66 M, above the noise that the weights' ends leave.
    double top_norm;  ///< Lines within it have inner products well within M / 2.

    /// The real (`part` 0) or imaginary part of the integer with the residues `in_plane(plane)`.
    /// Both sums are exact, so the result is rounded only at 2^-66 M and to a double.
    template <class Residues>
    LUSOLVE_PORTABLE double rebuild(int part, const Residues& in_plane) const {
        double high_sum = 0;
        double low_sum = 0;
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
        for (int i = 0; i < count; ++i) {
            int residue = in_plane(parts_of<T> * i);
            if constexpr (is_complex<T>) residue += (part == 0 ? 1 : -1) * in_plane(2 * i + 1);
            high_sum += residue * each[i].parts[part].high;
            low_sum += residue * each[i].parts[part].low;
        }
        const double turns = rint(high_sum * reciprocal);
        return (high_sum - turns * high) + (low_sum - turns * low + rounder - rounder);
    }
};

// NOLINTEND(*-avoid-c-arrays)

namespace residues {

__extension__ using Wide = __int128;

constexpr std::array real_moduli{256, 255, 253, 251, 247, 241, 239, 233,
                                 229, 227, 223, 217, 211, 199, 197};
constexpr std::array complex_moduli{241, 233, 229, 221, 205, 197, 193, 181,
                                    173, 157, 149, 137, 113, 109, 101, 97};

constexpr int inverse(Wide x, int modulus) {
    int found = 1;
    while (x % modulus * found % modulus != 1) ++found;
    return found;
}

constexpr int root_of_minus_one(int modulus) {
    int found = 1;
    while ((found * found + 1) % modulus != 0) ++found;
    return found;
}

/// The part of x from bit `last` up, or all of it if `last` is negative.
constexpr Wide leading(Wide x, int last) {
    const Wide unit = Wide{1} << (last > 0 ? last : 0);
    return (x + (x < 0 ? -unit : unit) / 2) / unit * unit;
}

template <class T>
constexpr Moduli<T> tabulate() {
    const int* const values = is_complex<T> ? complex_moduli.data() : real_moduli.data();
    Wide product = 1;
    for (int i = 0; i < Moduli<T>::count; ++i) product *= values[i];
    int bits = 0;
    while (product >> bits != 0) ++bits;
    const auto split = [&](Wide x, double& high, double& low) {
        high = double(leading(x, bits - 40));
        low = double(leading(x - leading(x, bits - 40), bits - 80));
    };

    Moduli<T> table{};
    split(product, table.high, table.low);
    table.reciprocal = 1 / double(product);
    table.rounder = 1.5 * double(Wide{1} << (bits - 66 + 52));
    auto root = double(Wide{1} << (bits / 2));
    for (int step = 0; step < 8; ++step) root = (root + double(product) / 2 / root) / 2;
    table.top_norm = 0.99 * root;

    for (int i = 0; i < Moduli<T>::count; ++i) {
        const int p = values[i];
        Modulus& modulus = table.each[i];
        modulus.value = p;
        modulus.reciprocal = std::uint32_t(ceil_div(Index{1} << 38, p));
        for (int part = 0; part < parts_of<T>; ++part) {
            Modulus::Part& own = modulus.parts[part];
            const int unit = part == 0 ? 1 : root_of_minus_one(p);
            for (int j = 0; j < 8; ++j) {
                own.places[j / 4] |= std::uint32_t((Wide{unit} << (8 * j)) % p) << (8 * (j % 4));
            }
            own.offset = std::uint32_t(p - (Wide{unit} << 60) % p);
            // The planes' sum is 2 re, and their difference 2 r im.
            const Wide weight = product / p * inverse(product / p * parts_of<T> * unit, p);
            split(2 * weight > product ? weight - product : weight, own.high, own.low);
        }
    }
    return table;
}

}  // namespace residues

template <class T>
inline constexpr Moduli<T> moduli_of = residues::tabulate<T>();

}  // namespace lusolve
