#include "solve/condition.hpp"

#include "solve/norm_estimate.hpp"

namespace lusolve {
namespace {

/// Divides by the largest, and returns that. None that counts may vanish in a solve.
long double normalize(std::vector<double>& weights, double tiny) {
    const long double largest = range_of(weights).second;
    for (double& weight : weights) {
        if (weight > 0) weight = std::max(weight / double(largest), tiny);
    }
    return largest;
}

}  // namespace

template <class V>
std::vector<long double> estimate_inverse_norms(const Preconditioner<V>& M, Index n,
                                                std::vector<Scaling> sides, bool adjoint) {
    std::vector<long double> norms;
    norms.reserve(sides.size());
    for (Scaling& side : sides) {
        norms.push_back(normalize(side.rows, M.tiny) * normalize(side.columns, M.tiny) / M.size);
    }
    const auto weigh = [&](Dense<V>& X, bool by_rows, double factor) {
        for (Index j = 0; j < X.cols; ++j) {
            const Scaling& side = sides[j % sides.size()];
            const std::vector<double>& weights = by_rows ? side.rows : side.columns;
            for (Index i = 0; i < n; ++i) X(i, j) *= scale_at(weights, i) * factor;
        }
    };
    const auto apply = [&](Dense<V> X, Op op) {
        weigh(X, op == Op::none, M.size);
        X = M.solve(std::move(X), (op == Op::none) == adjoint ? Op::adjoint : Op::none);
        weigh(X, op != Op::none, 1);
        return X;
    };
    std::ranges::transform(norms, estimate_one_norms<V>(n, std::ssize(sides), apply), norms.begin(),
                           std::multiplies{});
    return norms;
}

template std::vector<long double> estimate_inverse_norms(const Preconditioner<double>&, Index,
                                                         std::vector<Scaling>, bool);
template std::vector<long double> estimate_inverse_norms(
    const Preconditioner<std::complex<double>>&, Index, std::vector<Scaling>, bool);

}  // namespace lusolve
