#pragma once

#include <complex>
#include <variant>

#include <lusolve/lusolve.hpp>
#include <nanobind/ndarray.h>

namespace lusolve::python {

/// What a buffer or a DLPack capsule shows. The package knows which arrays may be written.
using Array = nanobind::ndarray<nanobind::ro, nanobind::ndim<2>>;

template <template <class> class Of>
using OfAnyType =
    std::variant<Of<float>, Of<double>, Of<std::complex<float>>, Of<std::complex<double>>>;

/// One of the library's objects, with the array that it may refer to.
template <template <class> class Of>
struct Held {
    Array array;
    OfAnyType<Of> object;
};

/// Calls `visit(T{})` for LAPACK's letter of T.
template <class Visit>
auto with_type(char letter, const Visit& visit) {
    switch (letter) {
        case 's': return visit(float{});
        case 'd': return visit(double{});
        case 'c': return visit(std::complex<float>{});
        default: return visit(std::complex<double>{});
    }
}

/// The matrix whose local columns are the rows of `columns`.
Held<Matrix> wrap(Context& context, const Array& columns, Index rows, Index cols,
                  const Distribution& distribution);

/// Collective. With the shape and the type of `whole`.
Held<Matrix> zeros_like(Context& context, const Array& whole);

/// Collective. From a host array with any strides, of which each rank reads its own blocks.
void fill(Held<Matrix>& matrix, const Array& whole, int threads);

/// Collective. The columns of `matrix` become the rows of a host array, which only `root` uses.
void gather(const Held<Matrix>& matrix, const Array& columns, int root);

}  // namespace lusolve::python
