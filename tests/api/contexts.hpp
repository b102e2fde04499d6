#pragma once

#include <functional>
#include <string_view>

#include <gtest/gtest.h>

#include "lusolve/lusolve.hpp"
#include "support/dense.hpp"
#include "support/world.hpp"

/// What the tests of the public interface share. They need a world of four.
namespace lusolve::testing {

constexpr Status invalid = Status::invalid_input;

const Memory& memory_of(const Context& context);

/// While it lives, a context plans with that many bytes beside what it holds.
class MemoryLimit {
public:
    MemoryLimit(Context& context, double bytes);
    MemoryLimit(const MemoryLimit&) = delete;
    MemoryLimit& operator=(const MemoryLimit&) = delete;
    ~MemoryLimit();

private:
    std::optional<double>& limit_;
};

/// The back end under test, with a timeout that ends a hung launch.
ContextOptions test_options();

/// Collective over the world. Runs `test` on one rank alone, on grids in both orders, and with only
/// some ranks computing. Tests share the contexts. An exception or a leak fails the test.
void on_each_context(const std::function<void(Context&)>& test);

/// The same on one context of four ranks, of which one computes.
void on_fan_in(const std::function<void(Context&)>& test);

::testing::AssertionResult throws(Status status, std::string_view part,
                                  const std::function<void()>& calls);

/// This rank's layout, by ScaLAPACK's rules and the context's word on where the rank is.
Layout layout_in(const Context& context, Index m, Index n, const Distribution& how);

/// A caller's host array, with rows to spare that nothing may touch, and the matrix that wraps it.
template <class T>
struct Wrapped {
    static constexpr Index spare_rows = 3;
    static constexpr T guard{-77};

    Wrapped(Context& context, const Dense<T>& whole, const Distribution& how)
        : layout(layout_in(context, whole.rows, whole.cols, how)),
          array(padded(local_part(whole, layout))),
          matrix(Matrix<T>::wrap(context, whole.rows, whole.cols, how, array.entries.data(),
                                 array.rows)) {}

    bool holds(const Dense<T>& whole) const {
        return same_bits(array, padded(local_part(whole, layout)));
    }

    static Dense<T> padded(const Dense<T>& part) {
        Dense<T> taller(part.rows + spare_rows, part.cols, guard);
        copy_on_host(part.view(), taller.view().row_range({0, part.rows}));
        return taller;
    }

    Layout layout;
    Dense<T> array;
    Matrix<T> matrix;
};

/// Collective. The whole matrix on every rank.
template <class T>
Dense<T> gathered(const Context& context, const Matrix<T>& A) {
    Dense<T> whole(A.rows(), A.cols());
    for (int root = 0; root < context.size(); ++root) {
        A.gather(whole.entries.data(), A.rows(), root);
    }
    return whole;
}

/// Collective.
template <class T>
Matrix<T> owned(Context& context, const Dense<T>& whole, const Distribution& how = {}) {
    Matrix<T> A(context, whole.rows, whole.cols, how);
    A.fill([&](Index i, Index j) { return whole(i, j); });
    return A;
}

template <class T>
Dense<T> block_of(const Dense<T>& A, Range rows, Range cols) {
    Dense<T> block(rows.size(), cols.size());
    copy_on_host(A.view().block(rows, cols), block.view());
    return block;
}

template <class T>
Dense<T> with_block(Dense<T> A, Index row, Index col, const Dense<T>& block) {
    copy_on_host(block.view(), A.view().block({row, row + block.rows}, {col, col + block.cols}));
    return A;
}

}  // namespace lusolve::testing
