// Products of encoded operands, by the kernels that suit the code and the card.
#include "device/cuda/byte_product.cuh"

namespace lusolve::gpu {
namespace {

constexpr int warps = 8;

template <class Sink>
void multiply_bytes(cudaStream_t stream, const Limits& limits, Packed A, Packed B, Index m, Index n,
                    const Sink& sink) {
    if (limits.has_warpgroups) {
        return multiply_bytes_by_warpgroups(stream, limits, A, B, m, n, sink);
    }
    multiply_bytes_by_warps(stream, A, B, m, n, sink);
}

/// Takes the integers that the residues stand for out of C. A warp does a fragment.
template <class T>
__global__ void __launch_bounds__(warps* warp_size)
    rebuild_kernel(const __grid_constant__ Reducer residues,
                   const __grid_constant__ Moduli<T> moduli, const Line* rows, const Line* columns,
                   View<Number<T>> C) {
    const auto fragment = static_cast<int>(blockIdx.x * warps + threadIdx.x / warp_size);
    const int row = fragment % residues.down * Fragment::rows;
    const int col = fragment / residues.down * Fragment::cols;
    if (row >= C.rows) return;
    std::uint32_t words[Moduli<T>::planes];
#pragma unroll
    for (int plane = 0; plane < moduli.planes; ++plane)
        words[plane] = __ldcs(&residues.word(plane, row, col));

    Number<T> old[4];
    double units[4];
#pragma unroll
    for (int e = 0; e < 4; ++e) {
        const int i = min(row + Fragment::row_of(e), int(C.rows) - 1);
        const int j = min(col + Fragment::col_of(e), int(C.cols) - 1);
        old[e] = C(i, j);
        units[e] = __ldg(&rows[i].unit) * __ldg(&columns[j].unit);
    }
#pragma unroll
    for (int e = 0; e < 4; ++e) {
        const int i = row + Fragment::row_of(e);
        const int j = col + Fragment::col_of(e);
        const auto less = [&](double before, int part) {
            const auto byte = [&](int plane) {
                return int(__byte_perm(words[plane], 0, 0x4440 + e));
            };
            return Real<T>(before - moduli.rebuild(part, byte) * units[e]);
        };
        if (i >= C.rows || j >= C.cols) continue;
        if constexpr (is_complex<T>) {
            C(i, j) = {less(old[e].re, 0), less(old[e].im, 1)};
        } else {
            C(i, j) = less(old[e], 0);
        }
    }
}

template <class T>
void subtract_residues(cudaStream_t stream, const Limits& limits, Packed A, Packed B, View<T> C,
                       std::byte* scratch) {
    Reducer residues{reinterpret_cast<std::uint32_t*>(scratch),
                     narrow(round_up(C.rows, Encoded::tile) / Fragment::rows),
                     narrow(round_up(C.cols, Encoded::tile) / Fragment::cols), Moduli<T>::planes};
    for (int plane = 0; plane < residues.planes; ++plane) {
        const Modulus& modulus = moduli_of<T>.each[plane / parts_of<T>];
        residues.each[plane] = {modulus.value, modulus.reciprocal};
    }
    multiply_bytes(stream, limits, A, B, C.rows, C.cols, residues);
    launch(stream, {residues.down / warps * ceil_div(C.cols, Fragment::cols), warps * warp_size},
           rebuild_kernel<T>, residues, moduli_of<T>, A.lines, B.lines, numbers(C));
}

}  // namespace

template <class T>
void subtract_encoded(cudaStream_t stream, const Limits& limits, Encoded A, Encoded B, View<T> C,
                      std::byte* scratch) {
    if (C.empty() || A.depth == 0) return;
    if constexpr (code_of<T> == Code::residues) {
        subtract_residues(stream, limits, Packed(A), Packed(B), C, scratch);
    } else if (limits.has_warpgroups) {
        subtract_split_by_warpgroups(stream, Packed(A), Packed(B), C);
    } else {
        subtract_split_by_warps(stream, Packed(A), Packed(B), C);
    }
}

template <class T>
void judge(cudaStream_t stream, const Limits& limits, Encoded A, Encoded B, View<const T> C,
           Guard guard) {
    if (C.empty() || A.depth == 0) return;
    for (const bool samples : {true, false}) {
        multiply_bytes(
            stream, limits, Packed(A), Packed(B), C.rows, C.cols,
            Judge<T>{guard, A.lines, B.lines, numbers(C), Guard::enough(A.depth), samples});
    }
}

#define INSTANTIATE(T)                                                                     \
    template void subtract_encoded(cudaStream_t, const Limits&, Encoded, Encoded, View<T>, \
                                   std::byte*);                                            \
    template void judge(cudaStream_t, const Limits&, Encoded, Encoded, View<const T>, Guard);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
