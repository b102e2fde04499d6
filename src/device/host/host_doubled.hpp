#pragma once

#include "device/doubled.hpp"
#include "device/kernels.hpp"

/// Sums and products in doubled precision, on the cores.
namespace lusolve::host {

#ifdef __x86_64__
template <class Work>
[[gnu::target("fma"), gnu::flatten]] void run_with_fma(const Work& work) {
    work();
}
#endif

/// Plain x86-64 has no fused multiply-add, and a call for each takes ten times as long.
template <class Work>
void run_fused(const Work& work) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("fma")) return run_with_fma(work);
#endif
    work();
}

/// |re| + |im|.
template <class T>
Real<T> one_norm_of(T x) {
    if constexpr (is_complex<T>) return std::abs(x.real()) + std::abs(x.imag());
    return std::abs(x);
}

/// head + tail -= a x, and size += |a| |x|.
template <class V>
void subtract_term(V a, V x, V& head, V& tail, V& size) {
    Doubled re{std::real(head), std::real(tail)};
    re.add_product(-std::real(a), std::real(x));
    if constexpr (is_complex<V>) {
        Doubled im{head.imag(), tail.imag()};
        re.add_product(a.imag(), x.imag());
        im.add_product(-a.real(), x.imag());
        im.add_product(-a.imag(), x.real());
        head = {re.head, im.head};
        tail = {re.tail, im.tail};
    } else {
        head = re.head;
        tail = re.tail;
    }
    size += one_norm_of(a) * one_norm_of(x);
}

/// The part of `subtract_doubled_product` that stored column j of A has in column c of the sums.
template <class T>
void subtract_column(Operand<T> A, Weights weights, Index j, View<const Double<T>> X, Index c,
                     Sums<Double<T>> sums) {
    using V = Double<T>;
    const Range rows = weights.rows_of(j, A.stored.rows);
    const double column_scale = weights.of_column(j);
    const auto entry = [&](Index i) {
        return V(A.stored(i, j)) * weights.of_row(i) * column_scale;
    };
    if (!A.is_flipped()) {
        const V x = X(j, c);
#ifndef __clang__
#pragma GCC ivdep
#endif
        for (Index i = rows.begin; i < rows.end; ++i) {
            subtract_term(entry(i), x, sums.heads(i, c), sums.tails(i, c), sums.sizes(i, c));
        }
        return;
    }
    V head = sums.heads(j, c);
    V tail = sums.tails(j, c);
    V size = sums.sizes(j, c);
    for (Index i = rows.begin; i < rows.end; ++i) {
        subtract_term(A.op == Op::adjoint ? conjugate(entry(i)) : entry(i), X(i, c), head, tail,
                      size);
    }
    sums.heads(j, c) = head;
    sums.tails(j, c) = tail;
    sums.sizes(j, c) = size;
}

}  // namespace lusolve::host
