#pragma once

#include <cfloat>
#include <complex>

#include <cuda_runtime.h>

#include "device/cuda/launch.cuh"
#include "grid/scalar.hpp"

/// The scalar types on the device, with reference LAPACK's arithmetic.
namespace lusolve::gpu {

template <class R>
struct alignas(2 * sizeof(R)) Complex {
    R re;
    R im;
};

/// What stands for T in a kernel.
template <class T>
using Number = std::conditional_t<is_complex<T>, Complex<Real<T>>, T>;

template <class T>
View<Number<T>> numbers(View<T> view) {
    return {reinterpret_cast<Number<T>*>(view.data), view.rows, view.cols, view.ld};
}

template <class T>
View<const Number<T>> numbers(View<const T> view) {
    return {reinterpret_cast<const Number<T>*>(view.data), view.rows, view.cols, view.ld};
}

template <class R>
__device__ Complex<R> operator+(Complex<R> a, Complex<R> b) {
    return {a.re + b.re, a.im + b.im};
}

template <class R>
__device__ Complex<R> operator*(Complex<R> a, Complex<R> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// Smith's division, which squares nothing.
template <class R>
__device__ Complex<R> operator/(Complex<R> a, Complex<R> b) {
    if (fabs(b.re) < fabs(b.im)) {
        a = {a.im, -a.re};
        b = {b.im, -b.re};
    }
    const R ratio = b.im / b.re;
    const R scale = b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale};
}

template <class R>
__device__ R conjugate(R x) {
    return x;
}

template <class R>
__device__ Complex<R> conjugate(Complex<R> x) {
    return {x.re, -x.im};
}

/// c - a b.
template <class R>
__device__ R minus_product(R c, R a, R b) {
    return fma(-a, b, c);
}

template <class R>
__device__ Complex<R> minus_product(Complex<R> c, Complex<R> a, Complex<R> b) {
    return {fma(a.im, b.im, fma(-a.re, b.re, c.re)), fma(-a.im, b.re, fma(-a.re, b.im, c.im))};
}

/// |re| + |im|, by which pivots are chosen.
template <class R>
__device__ R pivot_size(R x) {
    return fabs(x);
}

template <class R>
__device__ R pivot_size(Complex<R> x) {
    return fabs(x.re) + fabs(x.im);
}

/// |x|, which is infinite if and only if x is not finite.
template <class R>
__device__ double magnitude(R x) {
    return isfinite(x) ? fabs(double(x)) : INFINITY;
}

template <class R>
__device__ double magnitude(Complex<R> x) {
    if (!isfinite(x.re) || !isfinite(x.im)) return INFINITY;
    return fmin(double(hypot(x.re, x.im)), sizeof(R) == 4 ? FLT_MAX : DBL_MAX);
}

template <class R>
__device__ R shuffle(R x, int lane) {
    return __shfl_sync(whole_warp, x, lane);
}

template <class R>
__device__ Complex<R> shuffle(Complex<R> x, int lane) {
    return {shuffle(x.re, lane), shuffle(x.im, lane)};
}

/// The x of the lane whose number differs from this one's in `bit`.
template <class R>
__device__ R shuffle_across(R x, int bit) {
    return __shfl_xor_sync(whole_warp, x, bit);
}

template <class R>
__device__ Complex<R> shuffle_across(Complex<R> x, int bit) {
    return {shuffle_across(x.re, bit), shuffle_across(x.im, bit)};
}

/// Divides by a pivot: through its reciprocal, unless that would overflow.
template <class N>
class Divisor {
public:
    __device__ explicit Divisor(N pivot)
        : pivot_(pivot),
          reciprocal_(N{1} / pivot),
          is_safe_(pivot_size(pivot) >= (sizeof(pivot_size(pivot)) == 4 ? FLT_MIN : DBL_MIN)) {}

    __device__ N operator()(N x) const { return is_safe_ ? x * reciprocal_ : divide(x, pivot_); }

private:
    /// Rare, and long enough to crowd unrolled loops.
    __device__ __noinline__ static N divide(N x, N pivot) { return x / pivot; }

    N pivot_;
    N reciprocal_;
    bool is_safe_;
};

}  // namespace lusolve::gpu
