#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>

#include "grid/index.hpp"
#include "grid/scalar.hpp"

namespace lusolve {

/// A column-major window on memory that someone else owns, on the host or on a device.
template <class T>
struct View {
    T* data = nullptr;
    Index rows = 0;
    Index cols = 0;
    Index ld = 1;  ///< Distance between the starts of two columns.

    LUSOLVE_PORTABLE T& operator()(Index i, Index j) const { return data[i + j * ld]; }

    bool empty() const { return rows == 0 || cols == 0; }

    View block(Range r, Range c) const {
        T* corner = r.empty() || c.empty() ? data : data + r.begin + c.begin * ld;
        return {corner, r.size(), c.size(), ld};
    }
    View row_range(Range r) const { return block(r, {0, cols}); }
    View column_range(Range c) const { return block({0, rows}, c); }

    /// The diagonal of a square view, as a row.
    View diagonal() const { return {data, 1, cols, ld + 1}; }

    /// All the columns as one run of bytes, with whatever lies between them.
    auto bytes() const {
        using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
        const Index count = empty() ? 0 : (cols - 1) * ld + rows;
        return std::span(reinterpret_cast<Byte*>(data), count * size_of<T>);
    }

    template <std::same_as<const T> Const>
    operator View<Const>() const {
        return {data, rows, cols, ld};
    }
};

/// A read-only view, as a parameter that takes no part in template argument deduction.
template <class T>
using ConstView = std::type_identity_t<View<const T>>;

/// A rows x cols view with no gaps between its columns.
template <class T>
View<T> dense_view(T* data, Index rows, Index cols) {
    return {data, rows, cols, rows > 0 ? rows : 1};
}

template <class T>
constexpr int parts_of = is_complex<T> ? 2 : 1;

/// A complex matrix as a real one with twice the rows.
template <class T>
auto real_view(View<T> view) {
    using Value = std::remove_const_t<T>;
    using Part = std::conditional_t<std::is_const_v<T>, const Real<Value>, Real<Value>>;
    constexpr int parts = parts_of<Value>;
    return View<Part>{reinterpret_cast<Part*>(view.data), parts * view.rows, view.cols,
                      parts * view.ld};
}

}  // namespace lusolve
