#include "arrays.hpp"

#include <algorithm>

namespace lusolve::python {
namespace {

/// Of a row-major array, this many rows stay in the cache while their columns are copied.
constexpr Index rows_at_a_time = 16;

char letter_of(const Array& array) {
    using nanobind::dtype;
    if (array.dtype() == dtype<float>()) return 's';
    if (array.dtype() == dtype<double>()) return 'd';
    if (array.dtype() == dtype<std::complex<float>>()) return 'c';
    if (array.dtype() == dtype<std::complex<double>>()) return 'z';
    throw Error(Status::invalid_input, "the array is not of a floating-point type");
}

template <class T>
T* entries_of(const Array& array) {
    return static_cast<T*>(const_cast<void*>(array.data()));
}

/// The stride of an axis with one entry means nothing.
Index leading_dimension(const Array& columns) {
    if (columns.size() > 0 && columns.shape(1) > 1 && columns.stride(1) != 1) {
        throw Error(Status::invalid_input, "the array has a layout that its kind does not show");
    }
    return columns.shape(0) > 1 ? columns.stride(0) : Index(columns.shape(1));
}

template <class T>
void copy_block(const Array& whole, const Block<T>& block) {
    const Index height = std::ssize(block.rows);
    const Index down = whole.stride(0);
    const Index band = down == 1 ? height : rows_at_a_time;
    for (Index top = 0; top < height; top += band) {
        const Index bottom = std::min(top + band, height);
        for (Index j = 0; j < std::ssize(block.cols); ++j) {
            const T* const column = entries_of<T>(whole) + block.cols[j] * whole.stride(1);
            for (Index i = top; i < bottom; ++i) block(i, j) = column[block.rows[i] * down];
        }
    }
}

}  // namespace

Held<Matrix> wrap(Context& context, const Array& columns, Index rows, Index cols,
                  const Distribution& distribution) {
    const int device = columns.device_type();
    const bool on_gpu =
        device == nanobind::device::cuda::value || device == nanobind::device::cuda_managed::value;
    return with_type(letter_of(columns), [&]<class T>(T) {
        return Held<Matrix>{
            columns, Matrix<T>::wrap(context, rows, cols, distribution, entries_of<T>(columns),
                                     leading_dimension(columns),
                                     on_gpu ? Location::device : Location::host)};
    });
}

Held<Matrix> zeros_like(Context& context, const Array& whole) {
    return with_type(letter_of(whole), [&]<class T>(T) {
        return Held<Matrix>{{}, Matrix<T>(context, whole.shape(0), whole.shape(1))};
    });
}

void fill(Held<Matrix>& matrix, const Array& whole, int threads) {
    const auto from_whole = [&]<class T>(Matrix<T>& to) {
        to.fill_blocks([&](const Block<T>& block) { copy_block(whole, block); }, {threads});
    };
    std::visit(from_whole, matrix.object);
}

void gather(const Held<Matrix>& matrix, const Array& columns, int root) {
    const auto into_columns = [&]<class T>(const Matrix<T>& from) {
        from.gather(entries_of<T>(columns), from.rows(), root);
    };
    std::visit(into_columns, matrix.object);
}

}  // namespace lusolve::python
