#pragma once

#include "device/cuda/launch.hpp"
#include "device/kernels.hpp"

namespace lusolve {

/// cuBLAS for products, and our own kernels for the rest.
template <class T>
class CudaKernels final : public Kernels<T> {
public:
    explicit CudaKernels(const gpu::Limits& limits) : limits_(limits) {}

    void warm_up(Queue&) override;
    void multiply(Queue&, T alpha, Operand<T> A, View<const T> B, T beta, View<T> C) override;
    void subtract_large_product(Queue&, View<const T> A, View<const T> B, View<T> C,
                                std::span<T> scratch) override;
    void balance(Queue&, View<const Sizes> sizes, View<double> weights) override;
    void measure_lines(Queue&, Lines<T> from, Line* lines) override;
    void encode(Queue&, Lines<T> from, Encoded to) override;
    void judge(Queue&, Encoded A, Encoded B, View<const T> C, Guard) override;
    void subtract_encoded(Queue&, Encoded A, Encoded B, View<T> C, std::byte* scratch) override;
    void subtract_doubled_product(Queue&, Operand<T> A, Weights, View<const Double<T>> X,
                                  Sums<Double<T>> sums) override;
    void solve_triangle(Queue&, Triangle, Operand<T> A, View<T> B) override;
    void factor_panel(Queue&, View<T> A, Index* pivots) override;
    void factor_unpivoted(Queue&, View<T> A, Index* pivots) override;
    void move_rows(Queue&, View<T> A, const Index* from, const Index* to, View<T> scratch) override;
    void gather_rows(Queue&, View<const T> A, const Index* rows, View<T> packed) override;
    void scatter_rows(Queue&, View<const T> packed, const Index* rows, View<T> A) override;
    void add(Queue&, View<const T> A, View<T> B) override;
    void add_doubled(Queue&, View<const Double<T>> A, View<Double<T>> heads,
                     View<Double<T>> tails) override;
    void overlaps(Queue&, View<const T> V, View<const T> W, View<T> products) override;
    void subtract_combinations(Queue&, View<const T> V, View<const T> weights, View<T> W) override;
    void transpose(Queue&, View<const T> A, View<T> B) override;
    void survey_rows(Queue&, View<const T> A, Weights, Sizes* rows) override;
    void survey_columns(Queue&, View<const T> A, Weights, Sizes* columns) override;
    void scale(Queue&, Weights, View<T> A) override;
    void demote(Queue&, Weights, View<const T> A, View<Single<T>> B) override;
    void promote(Queue&, View<const Single<T>> A, View<T> B) override;
    void magnitudes(Queue&, View<const T> A, View<T> B) override;
    void ratios(Queue&, View<const T> A, View<T> B) override;
    void generate(Queue&, const Generator&, const Layout&, Index first, View<T> A) override;

private:
    template <class FactorSlab>
    void factor_columns(Queue&, View<T> A, Range columns, Index slab, const FactorSlab&);

    const gpu::Limits& limits_;
    bool is_warm_ = false;
};

}  // namespace lusolve
