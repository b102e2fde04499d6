#pragma once

#include <functional>
#include <limits>
#include <memory>

#include "comm/replicate.hpp"
#include "solve/solve.hpp"

namespace lusolve {

/// Queues work that reads one block of vectors and writes another.
template <class V>
using BlockMap = std::function<void(View<const V>, View<V>)>;

/// The size of the largest entry, to within a factor of 2. Infinite if one is not finite.
template <class V>
double rough_size(std::span<const V> x) {
    double size = 0;
    for (const V entry : x) {
        if (!is_finite(entry)) return std::numeric_limits<double>::infinity();
        size = std::max({size, std::abs(std::real(entry)), std::abs(std::imag(entry))});
    }
    return size;
}

/// Solves with the matrix that was factored, R A C, for vectors in double precision, whatever the
/// precision of the factors. Those must outlive it. For bodies; all is collective.
template <class V>
class Preconditioner {
public:
    template <class F>
    Preconditioner(Engine& engine, const Factors<F>& factors, double largest_of_u)
        : size(root_of(largest_of_u)),
          tiny(std::numeric_limits<Real<F>>::min() / unit_roundoff<F>),
          solve(std::bind_front(solve_with<F>, std::ref(engine), std::cref(factors), size)),
          plan(std::bind_front(plan_with<F>, std::ref(engine), std::cref(factors), size)) {}

    /// With right-hand sides of this size, both sides of a solve stay within range.
    double size;

    double tiny;  ///< Entries that are so much smaller than the largest may vanish in a solve.

    /// For a few columns of any size that every rank holds.
    std::function<Dense<V>(Dense<V>, Op)> solve;

    /// For blocks with one layout, in which no column has a norm far from 1.
    std::function<BlockMap<V>(Op, const Layout&)> plan;

private:
    static double root_of(double largest) {
        const int exponent = std::isnormal(largest) ? std::ilogb(largest) : 0;
        return std::abs(exponent) <= 16 ? 1 : std::ldexp(1.0, exponent / 2);
    }

    template <class F>
    static Dense<V> solve_with(Engine& engine, const Factors<F>& factors, double size, Dense<V> X,
                               Op op) {
        std::vector<double> units(X.cols);
        Dense<F> rounded(X.rows, X.cols);
        for (Index j = 0; j < X.cols; ++j) {
            const double largest = rough_size<V>(X.column(j));
            units[j] = std::isnormal(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1;
            const double factor = 1 / units[j];
            for (Index i = 0; i < X.rows; ++i) rounded(i, j) = F(X(i, j) * factor * size);
        }
        rounded = substitute(engine, factors, std::move(rounded), op);
        for (Index j = 0; j < X.cols; ++j) {
            for (Index i = 0; i < X.rows; ++i) X(i, j) = V(rounded(i, j)) * (1 / size) * units[j];
        }
        return X;
    }

    template <class F>
    static BlockMap<V> plan_with(Engine& engine, const Factors<F>& factors, double size, Op op,
                                 const Layout& vectors) {
        struct Plan {
            LuSolver<F> solver;
            DeviceMatrix<F> rounded;
            Buffer<double> up;
            Buffer<double> down;
        };
        const auto each_column = [&](double factor) {
            return upload_share(engine, vectors.cols,
                                std::vector(factor == 1 ? 0 : vectors.cols.size, factor));
        };
        const auto plan = std::make_shared<Plan>(Plan{{engine, factors, op, vectors},
                                                      {engine, vectors, "refinement"},
                                                      each_column(size),
                                                      each_column(1 / size)});
        return [&engine, plan](View<const V> from, View<V> to) {
            Kernels<V>& kernels = engine.kernels<V>();
            Queue& queue = engine.queue(Lane::lead);
            const View<F> rounded = plan->rounded.local();
            if constexpr (std::is_same_v<F, V>) {
                queue.copy(from, rounded);
                if (plan->up) kernels.scale(queue, {.columns = plan->up.get()}, rounded);
                plan->solver.solve(plan->rounded);
                queue.copy(rounded, to);
            } else {
                kernels.demote(queue, {.columns = plan->up.get()}, from, rounded);
                plan->solver.solve(plan->rounded);
                kernels.promote(queue, rounded, to);
            }
            if (plan->down) kernels.scale(queue, {.columns = plan->down.get()}, to);
        };
    }
};

}  // namespace lusolve
