#pragma once

#include <cmath>
#include <cstdint>

#include "device/residues.hpp"
#include "grid/view.hpp"

/// The operands of a product A B on the tensor cores. Each row of A and each column of B, a *line*
/// for short, is counted in a unit of its own, and encoded in narrow numbers. The product's error
/// is that of this first rounding, so it goes with the norms of the two lines.
namespace lusolve {

enum class Code : std::uint8_t {
    residues,    ///< Rounded to an integer, and then one byte for each plane of `Moduli`.
    halves,      ///< A sum of two half-precision numbers: a b = hi hi + hi lo + lo hi, to 22 bits.
    magnitudes,  ///< For the guard: one byte for |a|, rounded down.
};

/// The fastest for T. Residues gain most on complex numbers.
template <class T>
constexpr Code code_of = std::is_same_v<T, float> ? Code::halves : Code::residues;

/// What is known of a line, whose entries have been multiplied by their weights.
struct Line {
    /// Each entry but zero adds this to the sum too, so that no underflow hides it.
    static constexpr double least_size = 0x1p-1000;

    double sum;   ///< Of the sizes of its entries. It is 0 only if they all are.
    double norm;  ///< Euclidean.
    double unit;  ///< A power of two, or NaN if the line cannot be encoded.

    /// If not, its code is all zeros.
    LUSOLVE_PORTABLE bool is_encoded() const { return sum > 0 && unit > 0; }

    /// In its unit, the line's norm is in (`top` / 2, `top`].
    template <class T>
    LUSOLVE_PORTABLE static Line of(double sum, double squares, double top) {
        const double norm = sqrt(squares);
        if (sum == 0) return {0, 0, 1};
        const bool is_in_range = norm > 0x1p-400 && norm < 0x1p400;
        if (!is_in_range) return {sum, norm, NAN};
        const double unit = ldexp(2.0, ilogb(norm / top));
        return {sum, norm, code_of<T> == Code::halves ? fmax(unit, 0x1p-126) : unit};
    }
};

/// The largest norm of an encoded line.
template <class T>
constexpr double top_norm() {
    if constexpr (code_of<T> == Code::residues) return moduli_of<T>.top_norm;
    return 0x1p15;
}

/// An operand as it lies.
template <class T>
struct Lines {
    View<const T> stored;
    bool are_rows;
    const double* weights;  ///< Powers of two, along the depth. Null stands for ones.

    LUSOLVE_PORTABLE Index count() const { return are_rows ? stored.rows : stored.cols; }
    LUSOLVE_PORTABLE Index depth() const { return are_rows ? stored.cols : stored.rows; }
    LUSOLVE_PORTABLE double weight(Index k) const { return weights != nullptr ? weights[k] : 1; }

    LUSOLVE_PORTABLE const T& operator()(Index line, Index k) const {
        return are_rows ? stored(line, k) : stored(k, line);
    }
};

/// An encoded operand. The order of its bytes is the back end's own.
struct Encoded {
    /// Lines and depth are padded to multiples of these.
    static constexpr Index tile = 256;
    static constexpr Index slice = 128;

    /// Sums of products of bytes must stay below 2^30.
    static constexpr Index most_depth = 16384;

    Code code;
    std::byte* data;
    const Line* lines;
    Index count;
    Index depth;
    Index first = 0;  ///< The line at which a product begins. On a GPU, a multiple of `tile`.

    template <class T>
    static constexpr Index entry_bytes(Code code) {
        if (code == Code::magnitudes) return 1;
        if constexpr (code_of<T> == Code::residues) return Moduli<T>::planes;
        return 4;
    }

    template <class T>
    static constexpr Index bytes(Code code, Index count, Index depth) {
        // The last tile of a product may reach past the lines of the last slice.
        return round_up(count, tile) * round_up(depth, slice) * entry_bytes<T>(code) + tile * slice;
    }

    /// What the product of that many rows and columns needs beside its operands.
    template <class T>
    static constexpr Index scratch_bytes(Index rows, Index columns) {
        if (code_of<T> == Code::halves) return 0;
        return round_up(rows, tile) * round_up(columns, tile) * entry_bytes<T>(Code::residues);
    }

    Encoded from(Index line) const { return {code, data, lines, count, depth, line}; }
};

/// The power of two that, times column k of A and over row k of B, makes them about equal.
LUSOLVE_PORTABLE inline double balancing_weight(double largest_of_a, double largest_of_b) {
    const double ratio = largest_of_b / largest_of_a;
    const bool is_in_range = ratio > 0x1p-1000 && ratio < 0x1p1000;
    return is_in_range ? ldexp(1.0, (ilogb(ratio) + 1001) / 2 - 500) : 1;
}

/// The error of a native C - A B goes with |A| |B| + |C|. The guard admits an entry only if the
/// norms of its lines are at most `slack` times that.
struct Guard {
    static constexpr double slack = 16;

    // NOLINTNEXTLINE(performance-enum-size): kernels write whole words
    enum class Verdict : std::int32_t { emulated, native, open };

    View<Verdict> verdicts;  ///< One for each block of C.
    Index block_rows;
    Index block_columns;

    /// The magnitude of an entry as large as its line's norm, were a byte not limited to 255.
    LUSOLVE_PORTABLE static double full_magnitude(Index depth) {
        return fmax(255.0, 16 * sqrt(double(depth)));
    }

    /// The sum of products of magnitudes that is enough, whatever C is.
    LUSOLVE_PORTABLE static double enough(Index depth) {
        return full_magnitude(depth) * full_magnitude(depth) / slack;
    }

    /// `share` is an entry's sum over `enough`.
    LUSOLVE_PORTABLE static bool admits(double share, double norms, double size_of_c) {
        return (1 - share) * norms <= slack * size_of_c;
    }

    LUSOLVE_PORTABLE Verdict& at(Index i, Index j) const {
        return verdicts(i / block_rows, j / block_columns);
    }
};

}  // namespace lusolve
