#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "grid/dense.hpp"
#include "grid/generator.hpp"
#include "grid/scalar.hpp"

namespace lusolve {

/// A random sign, with a random size from 1/2 to 1 so that no few of them cancel.
inline double random_sign(Index i, Index j) {
    const double noise = Generator{.seed = ~std::uint64_t{1}}.entry(i, j, 0, 0);
    return noise + std::copysign(0.5, noise);
}

/// Infinite if x is not finite.
template <class T>
double one_norm(std::span<const T> x) {
    const double sum = std::accumulate(
        x.begin(), x.end(), 0.0, [](double total, T entry) { return total + std::abs(entry); });
    return std::isnan(sum) ? std::numeric_limits<double>::infinity() : sum;
}

template <class T>
Index largest_at(std::span<const T> x) {
    return std::ranges::max_element(x, {}, [](T entry) { return std::abs(entry); }) - x.begin();
}

/// Lower bounds, nearly always within a factor of 3, on the 1-norms of `count` matrices of order
/// n > 0, by Hager's and Higham's method (LACN2). `apply(X, op)` multiplies column j of X by matrix
/// j % count, or by its adjoint.
template <class T, class Apply>
std::vector<double> estimate_one_norms(Index n, Index count, const Apply& apply) {
    constexpr int most_rounds = 4;
    std::vector<double> best(count);
    const auto improves = [&](const Dense<T>& Y, Index j, double x_norm) {
        const double bound = one_norm(Y.column(j)) / x_norm;
        return std::exchange(best[j % count], std::max(best[j % count], bound)) < bound;
    };

    // Beside the ones go random signs, which no structure of a matrix can hide from.
    Dense<T> X(n, 2 * count, 1);
    for (Index j = count; j < 2 * count; ++j) {
        for (Index i = 0; i < n; ++i) X(i, j) = Real<T>(random_sign(i, 0));
    }
    const double second_norm = one_norm<T>(X.column(count));
    const Dense<T> first = apply(X, Op::none);
    Dense<T> Y(n, count);
    std::copy_n(first.entries.begin(), n * count, Y.entries.begin());
    for (Index j = 0; j < count; ++j) improves(Y, j, double(n));

    std::vector<Index> peaks(count, -1);
    for (int round = 0; round < most_rounds; ++round) {
        for (T& y : Y.entries) y = std::isnormal(std::abs(y)) ? y / std::abs(y) : T{1};
        const Dense<T> gradient = apply(Y, Op::adjoint);
        Dense<T> units(n, count);
        bool moved = false;
        for (Index j = 0; j < count; ++j) {
            const Index peak = largest_at(gradient.column(j));
            moved |= std::exchange(peaks[j], peak) != peak;
            units(peak, j) = 1;
        }
        if (!moved) break;
        Y = apply(units, Op::none);
        bool improved = false;
        for (Index j = 0; j < count; ++j) improved |= improves(Y, j, 1);
        if (!improved) break;
    }
    for (Index j = count; j < 2 * count; ++j) improves(first, j, second_norm);
    return best;
}

}  // namespace lusolve
