// Measures and encodes the operands of products on the tensor cores.
#include <cuda_fp16.h>

#include "device/cuda/entrywise.cuh"
#include "device/cuda/packed.hpp"

namespace lusolve::gpu {
namespace {

using Chunk = Packed::Chunk;

/// A block takes this many lines, with a thread for each chunk of a slice.
constexpr int block_lines = 32;
constexpr int threads = block_lines * Packed::chunks_a_line;
constexpr int chunk_depth = sizeof(Chunk);

/// Neighbouring threads read neighbouring entries.
struct Place {
    __device__ explicit Place(bool are_rows) {
        const auto thread = static_cast<int>(threadIdx.x);
        own = are_rows ? thread % block_lines : thread / Packed::chunks_a_line;
        chunk = are_rows ? thread / block_lines : thread % Packed::chunks_a_line;
        line = static_cast<int>(blockIdx.x) * block_lines + own;
    }

    int own;  ///< Of the block's lines.
    int chunk;
    int line;
};

template <class R>
__device__ Complex<double> widened(R x) {
    return {x, 0};
}

template <class R>
__device__ Complex<double> widened(Complex<R> x) {
    return {x.re, x.im};
}

/// |x|, whose square is within range.
template <class T>
__device__ double size_of_entry(Complex<double> x) {
    return is_complex<T> ? sqrt(x.re * x.re + x.im * x.im) : fabs(x.re);
}

template <class T>
Lines<Number<T>> numbers(Lines<T> lines) {
    return {gpu::numbers(lines.stored), lines.are_rows, lines.weights};
}

template <class T>
__global__ void __launch_bounds__(threads)
    measure_kernel(Lines<Number<T>> from, double top, Line* lines) {
    __shared__ double2 parts[Packed::chunks_a_line][block_lines];
    const Place place(from.are_rows);
    double sum = 0;
    double squares = 0;
    if (place.line < from.count()) {
#pragma unroll 8
        for (Index k = place.chunk; k < from.depth(); k += Packed::chunks_a_line) {
            const Complex<double> x = widened(from(place.line, k));
            const double size = size_of_entry<T>({x.re * from.weight(k), x.im * from.weight(k)});
            sum += size + (x.re != 0 || x.im != 0 ? Line::least_size : 0);
            squares += size * size;
        }
    }
    parts[place.chunk][place.own] = {sum, squares};
    __syncthreads();
    if (place.chunk > 0 || place.line >= from.count()) return;
    for (int other = 1; other < Packed::chunks_a_line; ++other) {
        sum += parts[other][place.own].x;
        squares += parts[other][place.own].y;
    }
    lines[place.line] = Line::of<T>(sum, squares, top);
}

template <class Byte>
__device__ Chunk chunk_of(const Byte& byte) {
    const auto word = [&](int k) {
        return __byte_perm(__byte_perm(byte(k), byte(k + 1), 0x40),
                           __byte_perm(byte(k + 2), byte(k + 3), 0x40), 0x5410);
    };
    return {word(0), word(4), word(8), word(12)};
}

using Entries = Complex<double>[chunk_depth];

template <class T>
struct AsMagnitudes {
    double full;

    __device__ double scale(const Line& line) const { return full / line.norm; }

    __device__ void write(const Entries& x, Packed to, int slice, Place place) const {
        *to.at(slice, place.line, place.chunk) =
            chunk_of([&](int k) { return unsigned(fmin(size_of_entry<T>(x[k]), 255.0)); });
    }
};

struct AsHalves {
    __device__ double scale(const Line& line) const { return 1 / line.unit; }

    __device__ void write(const Entries& x, Packed to, int slice, Place place) const {
        alignas(Chunk) __half parts[2][chunk_depth];
#pragma unroll
        for (int k = 0; k < chunk_depth; ++k) {
            parts[0][k] = __float2half_rn(float(x[k].re));
            parts[1][k] = __float2half_rn(float(x[k].re) - __half2float(parts[0][k]));
        }
#pragma unroll
        for (int piece = 0; piece < 4; ++piece) {
            const int chunk = piece / 2 * Packed::hi_chunks + place.chunk % 2 * 2 + piece % 2;
            *to.at(4 * slice + place.chunk / 2, place.line, chunk) =
                reinterpret_cast<const Chunk*>(parts)[piece];
        }
    }
};

template <class T>
struct AsResidues {
    Moduli<T> moduli;

    __device__ double scale(const Line& line) const { return 1 / line.unit; }

    __device__ void write(const Entries& x, Packed to, int slice, Place place) const {
        std::uint64_t re[chunk_depth];
        std::uint64_t im[chunk_depth];
#pragma unroll
        for (int k = 0; k < chunk_depth; ++k) {
            re[k] = Modulus::biased(x[k].re);
            im[k] = Modulus::biased(x[k].im);
        }
#pragma unroll 1
        for (int i = 0; i < moduli.count; ++i) {
#pragma unroll
            for (int plane = 0; plane < parts_of<T>; ++plane) {
                *to.at((parts_of<T> * i + plane) * to.slices + slice, place.line, place.chunk) =
                    chunk_of([&](int k) {
                        return moduli.each[i].template residue<is_complex<T>>(re[k], im[k], plane);
                    });
            }
        }
    }
};

template <class T, class Coder>
__global__ void __launch_bounds__(threads)
    encode_kernel(Lines<Number<T>> from, Packed to, const __grid_constant__ Coder coder) {
    const Place place(from.are_rows);
    const auto slice = static_cast<int>(blockIdx.y);
    const bool counts = place.line < from.count() && to.lines[place.line].is_encoded();
    const double scale = counts ? coder.scale(to.lines[place.line]) : 0;
    Entries x;
#pragma unroll
    for (int e = 0; e < chunk_depth; ++e) {
        const Index k = slice * Encoded::slice + e * Packed::chunks_a_line + place.chunk;
        const bool is_inside = counts && k < from.depth();
        const Complex<double> entry = widened(is_inside ? from(place.line, k) : Number<T>{});
        const double weight = is_inside ? from.weight(k) : 0;
        x[e] = {entry.re * weight * scale, is_complex<T> ? entry.im * weight * scale : 0};
    }
    coder.write(x, to, slice, place);
}

template <class T, class Coder>
void encode_with(cudaStream_t stream, Lines<T> from, Encoded to, const Coder& coder) {
    const dim3 grid(narrow(round_up(to.count, Encoded::tile) / block_lines),
                    narrow(ceil_div(to.depth, Encoded::slice)));
    const cudaLaunchConfig_t config{grid, threads, 0, stream};
    check_cuda(
        cudaLaunchKernelEx(&config, encode_kernel<T, Coder>, numbers(from), Packed(to), coder),
        "launching a kernel");
}

}  // namespace

void balance(cudaStream_t stream, View<const Sizes> sizes, View<double> weights) {
    for_each_entry(stream, weights.rows, 1, [=] __device__(Index k, Index) {
        weights(k, 0) = balancing_weight(sizes(k, 0).largest, sizes(k, 1).largest);
        weights(k, 1) = 1 / weights(k, 0);
    });
}

template <class T>
void measure_lines(cudaStream_t stream, Lines<T> from, Line* lines) {
    if (from.count() == 0) return;
    launch(stream, {ceil_div(from.count(), block_lines), threads}, measure_kernel<T>, numbers(from),
           top_norm<T>(), lines);
}

template <class T>
void encode(cudaStream_t stream, Lines<T> from, Encoded to) {
    if (from.stored.empty()) return;
    if (to.code == Code::magnitudes) {
        encode_with(stream, from, to, AsMagnitudes<T>{Guard::full_magnitude(to.depth)});
    } else if constexpr (code_of<T> == Code::halves) {
        encode_with(stream, from, to, AsHalves{});
    } else {
        encode_with(stream, from, to, AsResidues<T>{moduli_of<T>});
    }
}

#define INSTANTIATE(T)                                          \
    template void measure_lines(cudaStream_t, Lines<T>, Line*); \
    template void encode(cudaStream_t, Lines<T>, Encoded);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
