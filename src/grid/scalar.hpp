#pragma once

#include <cmath>
#include <complex>
#include <limits>
#include <tuple>
#include <type_traits>

namespace lusolve {

/// Expands `APPLY(T)` for the four scalar types: for explicit instantiations.
#define LUSOLVE_FOR_EACH_SCALAR(APPLY) \
    APPLY(float) APPLY(double) APPLY(std::complex<float>) APPLY(std::complex<double>)

template <class T>
using Real = decltype(std::real(T{}));

template <class T>
constexpr bool is_complex = !std::is_same_v<T, Real<T>>;

/// T in single precision.
template <class T>
using Single = std::conditional_t<is_complex<T>, std::complex<float>, float>;

/// T in double precision.
template <class T>
using Double = std::conditional_t<is_complex<T>, std::complex<double>, double>;

/// LAPACK's epsilon: 2^-24 or 2^-53.
template <class T>
constexpr double unit_roundoff = std::numeric_limits<Real<T>>::epsilon() / 2;

template <class T>
T conjugate(T x) {
    if constexpr (is_complex<T>) return std::conj(x);
    return x;
}

template <class T>
bool is_finite(T x) {
    return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
}

/// Picks a vendor's routine or constant for T from those for s, d, c and z.
template <class T, class... Choices>
constexpr auto pick(Choices... choices) {
    return std::get<(is_complex<T> ? 2 : 0) + (sizeof(Real<T>) == 8 ? 1 : 0)>(
        std::tuple(choices...));
}

/// A scalar type chosen at run time, by LAPACK's letter.
enum class ScalarType : char { s = 's', d = 'd', c = 'c', z = 'z' };

constexpr ScalarType scalar_type(bool complex, bool single) {
    if (complex) return single ? ScalarType::c : ScalarType::z;
    return single ? ScalarType::s : ScalarType::d;
}

template <class T>
constexpr ScalarType type_of = scalar_type(is_complex<T>, std::is_same_v<Real<T>, float>);

constexpr char letter_of(ScalarType type) {
    return static_cast<char>(type);
}

constexpr bool holds_complex(ScalarType type) {
    return type == ScalarType::c || type == ScalarType::z;
}

constexpr bool holds_single(ScalarType type) {
    return type == ScalarType::s || type == ScalarType::c;
}

/// Calls `visit(T{})` with the C++ type that `type` stands for.
template <class Visit>
decltype(auto) with_scalar(ScalarType type, Visit&& visit) {
    if (type == ScalarType::s) return visit(float{});
    if (type == ScalarType::d) return visit(double{});
    if (type == ScalarType::c) return visit(std::complex<float>{});
    return visit(std::complex<double>{});
}

}  // namespace lusolve
