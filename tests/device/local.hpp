#pragma once

#include "support/lapack.hpp"
#include "support/world.hpp"

/// Running one kernel on one rank.
namespace lusolve::testing {

/// Collective over the world. `test` may queue kernels on the lead lane, and wait for them.
template <class Test>
void in_a_body(const Test& test) {
    on_grid({1, 1}, [&](Engine& engine) {
        engine.call(Signature("a kernel test"), [&] { test(engine); });
    });
}

/// A matrix in device memory, unaligned, within a frame that no kernel may touch.
template <class T>
class Framed {
public:
    Framed(Engine& engine, const Dense<T>& A)
        : engine_(engine), frame_(A.rows + 3, A.cols + 2, T(77)) {
        Dense<T> whole = frame_;
        copy_on_host(A.view(), inside(whole.view()));
        memory_ = engine.memory().allocate<T>(std::ssize(whole.entries), "a test matrix");
        upload(engine, Lane::lead, whole.entries, memory_.get());
    }

    View<T> view() const { return inside(dense_view(memory_.get(), frame_.rows, frame_.cols)); }

    /// Waits for the lead lane, and expects the frame to be whole.
    Dense<T> fetch() const {
        Dense<T> whole = frame_;
        whole.entries =
            download(engine_, Lane::lead, dense_view(memory_.get(), whole.rows, whole.cols));
        Dense<T> A(view().rows, view().cols);
        copy_on_host(inside(whole.view()), A.view());
        copy_on_host(inside(frame_.view()), inside(whole.view()));
        EXPECT_TRUE(same_bits(whole, frame_)) << "a kernel wrote outside its view";
        return A;
    }

private:
    template <class U>
    static View<U> inside(View<U> whole) {
        return whole.block({1, whole.rows - 2}, {1, whole.cols - 1});
    }

    Engine& engine_;
    Dense<T> frame_;
    Buffer<T> memory_;
};

template <class T>
std::pair<Dense<T>, Pivots> factored_panel(Engine& engine, const Dense<T>& A) {
    const Framed<T> panel(engine, A);
    const Framed<Index> list(engine, Dense<Index>(A.cols + 1, 1, -1));
    engine.kernels<T>().factor_panel(engine.queue(Lane::lead), panel.view(), list.view().data);
    Pivots pivots{list.fetch().entries};
    pivots.info = pivots.rows.back();
    pivots.rows.pop_back();
    return {panel.fetch(), pivots};
}

/// Random entries, ties between distant rows, a zero column and a NaN, in a panel of this shape.
template <class T>
void expect_lapacks_panels(Engine& engine, Index m, Index n) {
    SCOPED_TRACE(fmt::format("a {}x{} panel", m, n));
    Dense<T> A = random_matrix<T>(m, n, m + n);
    const auto expect_like_lapack = [&] {
        const auto [LU, pivots] = factored_panel(engine, A);
        expect_lapacks_factors(A, LU, pivots);
    };
    expect_like_lapack();

    A(m - 1, 0) = A(m / 2, 0) = 2;
    A(m / 3, 0) = -2;
    if (n > 2) std::fill_n(&A(0, n - 2), m, 0);
    expect_like_lapack();

    A(m / 2, 0) = std::numeric_limits<Real<T>>::quiet_NaN();
    const Pivots pivots = factored_panel(engine, A).second;
    EXPECT_EQ(pivots.rows.front(), m / 3);
    for (Index j = 0; j < n; ++j) EXPECT_TRUE((Range{j, m}.contains(pivots.rows[j])));
}

}  // namespace lusolve::testing
