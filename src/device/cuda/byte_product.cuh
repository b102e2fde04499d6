#pragma once

#include "device/cuda/number.cuh"
#include "device/cuda/tile.cuh"

/// Products of planes of bytes. A *sink* gets their sums, fragment by fragment.
namespace lusolve::gpu {

constexpr int byte_tile_rows = 128;
constexpr int byte_tile_cols = 256;

/// Keeps the residue of each sum, a word for each thread's part of a fragment.
struct Reducer {
    static constexpr bool is_sparing = false;
    static constexpr int most_planes = Moduli<std::complex<double>>::planes;

    struct Plane {
        std::uint32_t modulus;
        std::uint32_t reciprocal;
    };

    std::uint32_t* words;
    int down;  ///< In fragments, as is the next.
    int across;
    int planes;
    Plane each[most_planes];

    __device__ std::uint32_t& word(int plane, int row, int col) const {
        const Index column = Index{plane} * across + col / Fragment::cols;
        return words[(column * down + row / Fragment::rows) * warp_size + Fragment::lane()];
    }

    __device__ bool wants(Corner /*tile*/) const { return true; }

    __device__ void take(const std::uint32_t (&sums)[4], int plane, int row, int col) const {
        const Modulus modulus{each[plane].modulus, each[plane].reciprocal};
        word(plane, row, col) = __byte_perm(
            __byte_perm(modulus.reduce(sums[0]), modulus.reduce(sums[1]), 0x40),
            __byte_perm(modulus.reduce(sums[2]), modulus.reduce(sums[3]), 0x40), 0x5410);
    }
};

/// Closes a block's verdict if the guard refuses an entry, given the product of the magnitudes.
template <class T>
struct Judge {
    static constexpr bool is_sparing = true;
    static constexpr int planes = 1;

    Guard guard;
    const Line* rows;
    const Line* columns;
    View<const Number<T>> C;
    double enough;

    /// Whether to look only at the first tile of each block, which spares most of the work on a
    /// matrix that is refused throughout.
    bool samples;

    __device__ bool wants(Corner tile) const {
        const bool is_first =
            tile.top % guard.block_rows == 0 && tile.left % guard.block_columns == 0;
        return is_first == samples && guard.at(tile.top, tile.left) == Guard::Verdict::open;
    }

    __device__ void take(const std::uint32_t (&sums)[4], int /*plane*/, int row, int col) const {
#pragma unroll
        for (int e = 0; e < 4; ++e) {
            if (sums[e] < enough)
                check(sums[e], row + Fragment::row_of(e), col + Fragment::col_of(e));
        }
    }

private:
    __device__ void check(std::uint32_t sum, int i, int j) const {
        if (i >= C.rows || j >= C.cols) return;
        const double norms = rows[i].norm * columns[j].norm;
        if (Guard::admits(sum * (1 / enough), norms, least_size(C(i, j)))) return;
        guard.verdicts(i / int(guard.block_rows), j / int(guard.block_columns)) =
            Guard::Verdict::native;
    }

    template <class R>
    __device__ static double least_size(R x) {
        return fabs(x);
    }

    template <class R>
    __device__ static double least_size(Complex<R> x) {
        return fmax(fabs(x.re), fabs(x.im));
    }
};

/// Gives `sink` an m x n product for each of its planes, from Ampere on.
template <class Sink>
void multiply_bytes_by_warps(cudaStream_t, Packed A, Packed B, Index m, Index n, const Sink& sink);

/// The same and faster, on Hopper only.
template <class Sink>
void multiply_bytes_by_warpgroups(cudaStream_t, const Limits&, Packed A, Packed B, Index m, Index n,
                                  const Sink& sink);

}  // namespace lusolve::gpu
