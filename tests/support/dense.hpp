#pragma once

#include <cstring>
#include <vector>

#include "comm/host_array.hpp"
#include "comm/replicate.hpp"

namespace lusolve::testing {

template <class T>
Dense<T> generated(const Generator& generator, Index m, Index n) {
    Dense<T> A(m, n);
    for (Index j = 0; j < n; ++j) {
        for (Index i = 0; i < m; ++i) {
            A(i, j) = Real<T>(generator.entry(i, j, m, 0));
            if constexpr (is_complex<T>) A(i, j).imag(Real<T>(generator.entry(i, j, m, 1)));
        }
    }
    return A;
}

template <class T>
Dense<T> random_matrix(Index m, Index n, std::uint64_t seed) {
    return generated<T>({.seed = seed}, m, n);
}

template <class T>
Dense<T> identity(Index order) {
    Dense<T> ones(order, order);
    for (Index i = 0; i < order; ++i) ones(i, i) = 1;
    return ones;
}

template <class T>
bool same_bits(const Dense<T>& A, const Dense<T>& B) {
    return A.rows == B.rows && A.cols == B.cols &&
           (A.entries.empty() ||
            std::memcmp(A.entries.data(), B.entries.data(), A.entries.size() * sizeof(T)) == 0);
}

/// The entries of A that a rank holds.
template <class T>
Dense<T> local_part(const Dense<T>& A, const Layout& layout) {
    Dense<T> part(layout.rows.local_size(), layout.cols.local_size());
    for (Index j = 0; j < part.cols; ++j) {
        for (Index i = 0; i < part.rows; ++i) {
            part(i, j) = A(layout.rows.global(i), layout.cols.global(j));
        }
    }
    return part;
}

/// Collective. Every rank passes the same A.
template <class T>
DeviceMatrix<T> distribute(Engine& engine, const Dense<T>& A, Index block, int source_row = 0,
                           int source_col = 0) {
    DeviceMatrix<T> spread(engine, engine.layout(A.rows, A.cols, block, source_row, source_col),
                           "a test matrix");
    engine.call(Signature("distribute"), [&] { assign(engine, A, spread); });
    return spread;
}

/// Collective. A copy in host memory, with a buffer of that many columns.
template <class T>
DeviceMatrix<T> streamed_copy(Engine& engine, const DeviceMatrix<T>& A, Index buffer) {
    return engine.call(Signature("a streamed copy"), [&] {
        const Layout& layout = A.layout();
        DeviceMatrix<T> streamed(layout, std::make_shared<HostArray<T>>(engine, layout, "a copy"),
                                 std::make_shared<DoubleBuffer<T>>(engine, layout, buffer));
        copy(engine, A, streamed);
        return streamed;
    });
}

/// Collective. The whole matrix on every rank.
template <class T>
Dense<T> collect(Engine& engine, const DeviceMatrix<T>& A) {
    if (A.is_streamed()) {
        DeviceMatrix<T> resident(engine, A.layout(), "a copy");
        copy(engine, A, resident);
        return collect(engine, resident);
    }
    return engine.call(Signature("collect"), [&] { return replicate(engine, A, {0, A.cols()}); });
}

}  // namespace lusolve::testing
