#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "device/host/host_queue.hpp"
#include "device/kernels.hpp"

/// The arithmetic of the tensor cores' products, for tests: it is far slower than BLAS. An encoded
/// line lies in one piece, plane after plane. Halves are kept as the float that they come from.
namespace lusolve::host {

/// Products of bytes in one piece of work.
constexpr Index piece_products = Index{1} << 28;

template <class T, class Entry = std::uint8_t>
Entry* code_of_line(Encoded operand, Index line) {
    const Index bytes = operand.depth * Encoded::entry_bytes<T>(operand.code);
    return reinterpret_cast<Entry*>(operand.data + (operand.first + line) * bytes);
}

inline std::uint32_t inner_product(const std::uint8_t* a, const std::uint8_t* b, Index depth) {
    return std::inner_product(a, a + depth, b, std::uint32_t{0});
}

/// Queues `visit(i)` for each i below `count`.
template <class Visit>
void for_each_line(Queue& queue, Index count, Index cost, const Visit& visit) {
    run_by_columns(queue, count, cost, piece_products, [visit](Range lines) {
        for (Index i = lines.begin; i < lines.end; ++i) visit(i);
    });
}

inline void balance(Queue& queue, View<const Sizes> sizes, View<double> weights) {
    for_each_line(queue, weights.rows, 1, [=](Index k) {
        weights(k, 0) = balancing_weight(sizes(k, 0).largest, sizes(k, 1).largest);
        weights(k, 1) = 1 / weights(k, 0);
    });
}

template <class T>
void measure_lines(Queue& queue, Lines<T> from, Line* lines) {
    for_each_line(queue, from.count(), 64 * from.depth(), [=](Index i) {
        double sum = 0;
        double squares = 0;
        for (Index k = 0; k < from.depth(); ++k) {
            const double square = std::norm(Double<T>(from(i, k)) * from.weight(k));
            sum += std::sqrt(square) + (from(i, k) != T{} ? Line::least_size : 0);
            squares += square;
        }
        lines[i] = Line::of<T>(sum, squares, top_norm<T>());
    });
}

template <class T>
void write_residues(Double<T> x, std::uint8_t* first, Index depth) {
    const std::uint64_t re = Modulus::biased(std::real(x));
    const std::uint64_t im = Modulus::biased(std::imag(x));
    for (int plane = 0; plane < Moduli<T>::planes; ++plane) {
        const Modulus& modulus = moduli_of<T>.each[plane / parts_of<T>];
        first[plane * depth] = modulus.residue<is_complex<T>>(re, im, plane % parts_of<T>);
    }
}

template <class T>
void encode(Queue& queue, Lines<T> from, Encoded to) {
    for_each_line(queue, from.count(), 1024 * from.depth(), [=](Index i) {
        const Line line = to.lines[i];
        const double scale = to.code == Code::magnitudes
                                 ? Guard::full_magnitude(to.depth) / line.norm
                                 : 1 / line.unit;
        for (Index k = 0; k < to.depth; ++k) {
            const auto x =
                line.is_encoded() ? Double<T>(from(i, k)) * from.weight(k) * scale : Double<T>{};
            if (to.code == Code::magnitudes) {
                code_of_line<T>(to, i)[k] = std::uint8_t(std::min(std::abs(x), 255.0));
            } else if constexpr (code_of<T> == Code::halves) {
                code_of_line<T, float>(to, i)[k] = float(x);
            } else {
                write_residues<T>(x, code_of_line<T>(to, i) + k, to.depth);
            }
        }
    });
}

template <class T>
void judge(Queue& queue, Encoded A, Encoded B, View<const T> C, Guard guard) {
    for_each_line(queue, C.cols, C.rows * A.depth, [=](Index j) {
        for (Index i = 0; i < C.rows; ++i) {
            if (guard.at(i, j) != Guard::Verdict::open) continue;
            const double share =
                inner_product(code_of_line<T>(A, i), code_of_line<T>(B, j), A.depth) /
                Guard::enough(A.depth);
            const double size =
                std::fmax(std::abs(std::real(C(i, j))), std::abs(std::imag(C(i, j))));
            if (share >= 1 || Guard::admits(share, A.lines[i].norm * B.lines[j].norm, size)) {
                continue;
            }
            guard.at(i, j) = Guard::Verdict::native;
        }
    });
}

template <class T>
Double<T> product_of_residues(const std::uint8_t* a, const std::uint8_t* b, Index depth) {
    std::array<int, Moduli<T>::planes> residues{};
    for (int plane = 0; plane < Moduli<T>::planes; ++plane) {
        const std::uint32_t sum = inner_product(a + plane * depth, b + plane * depth, depth);
        residues.at(plane) = int(moduli_of<T>.each[plane / parts_of<T>].reduce(sum));
    }
    const auto in_plane = [&](int plane) { return residues.at(plane); };
    if constexpr (is_complex<T>) {
        return {moduli_of<T>.rebuild(0, in_plane), moduli_of<T>.rebuild(1, in_plane)};
    } else {
        return moduli_of<T>.rebuild(0, in_plane);
    }
}

struct Halves {
    explicit Halves(float x) : hi(nearest_half(x)), lo(nearest_half(x - hi)) {}

    /// 11 bits, and none below 2^-24.
    static float nearest_half(float x) {
        const float last = std::ldexp(1.0F, std::max(std::ilogb(x), -14) - 10);
        return std::nearbyint(x / last) * last;
    }

    float hi;
    float lo;
};

/// A GPU sums each slice of 32 on the tensor cores, which keep a few bits more than a float has.
inline float product_of_halves(const Halves* a, const Halves* b, Index depth) {
    float sum = 0;
    for_each_piece({0, depth}, 32, [&](Range slice) {
        double part = 0;
        for (Index k = slice.begin; k < slice.end; ++k) {
            part += double(a[k].hi) * (b[k].hi + b[k].lo) + double(a[k].lo) * b[k].hi;
        }
        sum += float(part);
    });
    return sum;
}

inline void subtract_halves(Encoded A, Encoded B, View<float> C, Range columns) {
    const auto split = [](Encoded operand, Range lines) {
        return std::vector<Halves>(code_of_line<float, float>(operand, lines.begin),
                                   code_of_line<float, float>(operand, lines.end));
    };
    const std::vector<Halves> a = split(A, {0, C.rows});
    for (Index j = columns.begin; j < columns.end; ++j) {
        const std::vector<Halves> b = split(B, {j, j + 1});
        for (Index i = 0; i < C.rows; ++i) {
            C(i, j) -= product_of_halves(a.data() + i * A.depth, b.data(), A.depth) *
                       float(A.lines[A.first + i].unit) * float(B.lines[B.first + j].unit);
        }
    }
}

template <class T>
void subtract_encoded(Queue& queue, Encoded A, Encoded B, View<T> C) {
    const Index cost = C.rows * A.depth * Encoded::entry_bytes<T>(A.code);
    if constexpr (code_of<T> == Code::halves) {
        run_by_columns(queue, C.cols, cost, piece_products,
                       [=](Range columns) { subtract_halves(A, B, C, columns); });
    } else {
        for_each_line(queue, C.cols, cost, [=](Index j) {
            for (Index i = 0; i < C.rows; ++i) {
                const double unit = A.lines[A.first + i].unit * B.lines[B.first + j].unit;
                const Double<T> product =
                    product_of_residues<T>(code_of_line<T>(A, i), code_of_line<T>(B, j), A.depth);
                C(i, j) = T(Double<T>(C(i, j)) - product * unit);
            }
        });
    }
}

}  // namespace lusolve::host
