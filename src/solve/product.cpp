#include "solve/product.hpp"

#include <array>

#include "solve/multiplier.hpp"

namespace lusolve {
namespace {

/// Of the panels that travel. It is deep enough for GEMM to run at its full rate.
constexpr Index widest_panel = 1024;

/// Where the indices from `first` on leave their process.
Index end_of_run(const Axis& axis, Index first) {
    return axis.procs == 1 ? axis.size : axis.rest_of_block(first).end;
}

/// C += alpha A B. Each step's panels travel under the product of the step before.
template <class T>
void add_at_c(Engine& engine, T alpha, const DeviceMatrix<T>& A, const DeviceMatrix<T>& B,
              View<T> C) {
    const Axis& of_a = A.layout().cols;
    const Axis& of_b = B.layout().rows;
    const Index widest = std::min(widest_panel, of_a.size);
    const auto buffers = [&](const Axis& axis, Index rows, Index cols) {
        const Index count = axis.procs > 1 ? packed_size(rows, cols) : 0;
        return std::array{engine.memory().allocate<T>(count, "a product"),
                          engine.memory().allocate<T>(count, "a product")};
    };
    const std::array lefts = buffers(of_a, C.rows, widest);
    const std::array rights = buffers(of_b, widest, C.cols);
    std::array<Fence, 2> ends;
    std::size_t turn = 0;
    for (Range step; step.end < of_a.size; turn = 1 - turn) {
        step = {step.end, std::min({step.end + widest, end_of_run(of_a, step.end),
                                    end_of_run(of_b, step.end)})};
        const View<const T> a = A.part({0, A.rows()}, step);
        const View<const T> b = B.part(step, {0, B.cols()});
        engine.wait(ends.at(turn));
        const View<const T> left =
            share<T>(engine, Lane::lead, Scope::row, of_a.owner(step.begin),
                     {a.data, C.rows, step.size(), a.ld}, lefts.at(turn).get());
        const View<const T> right =
            share<T>(engine, Lane::lead, Scope::column, of_b.owner(step.begin),
                     {b.data, step.size(), C.cols, b.ld}, rights.at(turn).get());
        Queue& bulk = engine.queue(Lane::bulk);
        bulk.wait(engine.queue(Lane::lead).mark());
        engine.kernels<T>().multiply(bulk, alpha, left, right, T{1}, C);
        ends.at(turn) = bulk.mark();
    }
    engine.queue(Lane::lead).wait(engine.queue(Lane::bulk).mark());
}

/// C += alpha op(A) B.
template <class T>
void add_at_a(Engine& engine, T alpha, Op op, const DeviceMatrix<T>& A, const DeviceMatrix<T>& B,
              DeviceMatrix<T>& C) {
    const Axis& across = op == Op::none ? B.layout().rows : C.layout().rows;
    const auto local = [&](View<const T> piece, View<T> sums) {
        engine.kernels<T>().multiply(engine.queue(Lane::lead), alpha, {A.local(), op}, piece, T{1},
                                     sums);
    };
    Multiplier<T>(engine, A.layout(), across, op, std::min(widest_panel, C.cols()))
        .add_product(B.layout().cols, B.local(), C.local(), local);
}

}  // namespace

template <class T>
void multiply(Engine& engine, T alpha, Op op, const DeviceMatrix<T>& A, const DeviceMatrix<T>& B,
              T beta, DeviceMatrix<T>& C) {
    engine.call(signature_for<T>("a product").with("C", C.layout()), [&] {
        const Timeline::Span span(engine.timeline(), Lane::lead, "product", 0);
        Kernels<T>& kernels = engine.kernels<T>();
        Queue& queue = engine.queue(Lane::lead);
        const View<T> c = C.local();
        const bool has_terms = alpha != T{} && B.rows() > 0;
        if (has_terms && engine.grid().shape == GridShape{1, 1}) {
            return kernels.multiply(queue, alpha, {A.local(), op}, B.local(), beta, c);
        }
        // A product of no depth only scales C.
        kernels.multiply(queue, T{1}, c.column_range({}), c.row_range({}), beta, c);
        if (!has_terms) return;
        if (multiplies_at_c(op, B.rows(), B.cols())) return add_at_c(engine, alpha, A, B, c);
        add_at_a(engine, alpha, op, A, B, C);
    });
}

#define INSTANTIATE(T)                                                                        \
    template void multiply(Engine&, T, Op, const DeviceMatrix<T>&, const DeviceMatrix<T>&, T, \
                           DeviceMatrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
