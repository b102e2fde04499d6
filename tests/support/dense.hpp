#pragma once

#include <cstring>
#include <vector>

#include "comm/gather.hpp"
#include "comm/matrix.hpp"
#include "comm/staging.hpp"

namespace lusolve::testing {

/// A whole matrix in host memory.
template <class T>
struct Dense {
    Dense(Index m, Index n, T value = {}) : rows(m), cols(n), entries(m * n, value) {}

    T& operator()(Index i, Index j) { return entries[i + j * rows]; }
    T operator()(Index i, Index j) const { return entries[i + j * rows]; }
    View<T> view() { return dense_view(entries.data(), rows, cols); }
    View<const T> view() const { return dense_view(entries.data(), rows, cols); }

    Index rows;
    Index cols;
    std::vector<T> entries;
};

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
        for (Index i = 0; i < part.rows; ++i)
            part(i, j) = A(layout.rows.global(i), layout.cols.global(j));
    }
    return part;
}

/// Collective. Every rank passes the same A.
template <class T>
Matrix<T> distribute(Context& context, const Dense<T>& A, Index block, int source_row = 0,
                     int source_col = 0) {
    Matrix<T> spread(context, context.layout(A.rows, A.cols, block, source_row, source_col),
                     "a test matrix");
    context.call(Signature("distribute"), [&] {
        upload(context, Lane::lead, local_part(A, spread.layout()).view(), spread.local());
    });
    return spread;
}

/// Collective. The whole matrix on every rank.
template <class T>
Dense<T> collect(Context& context, const Matrix<T>& A) {
    return context.call(Signature("collect"), [&] {
        const auto& [rows, cols] = A.layout();
        std::vector<T> mine = download(context, Lane::lead, A.local());
        mine.resize(rows.max_local_size() * cols.max_local_size());
        const auto parts = all_gather(context.team(), all_ranks(context.team()), mine);
        Dense<T> whole(A.rows(), A.cols());
        for (int rank = 0; rank < std::ssize(parts); ++rank) {
            const ProcessGrid place{context.grid().shape, rank};
            const Axis their_rows = rows.seen_by(place.row());
            const Axis their_cols = cols.seen_by(place.col());
            const T* next = parts[rank].data();
            for (Index j = 0; j < their_cols.local_size(); ++j) {
                for (Index i = 0; i < their_rows.local_size(); ++i) {
                    whole(their_rows.global(i), their_cols.global(j)) = *next++;
                }
            }
        }
        return whole;
    });
}

}  // namespace lusolve::testing
