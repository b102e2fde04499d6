#include "solve/round_trip.hpp"

#include "factor/survey.hpp"
#include "solve/iterate.hpp"
#include "solve/norm_estimate.hpp"

namespace lusolve {
namespace {

template <class T, class V>
Dense<V> times_triangle(Engine& engine, const DeviceMatrix<T>& LU, Triangle triangle, Op op,
                        Dense<V> X) {
    const Buffer<Index> diagonal = upload_diagonal(engine, LU.layout());
    Weights band;
    (triangle == Triangle::upper ? band.bottoms : band.tops) = diagonal.get();
    const DeviceMatrix<V> given = beside(engine, LU.layout(), X);
    DeviceMatrix<V> sums = beside(engine, LU.layout(), Dense<V>(X.rows, 3 * X.cols));
    const auto local = [&](View<const V> piece, View<V> partial) {
        read_slabs(engine, LU, [&](View<const T> slab, Range held) {
            subtract_doubled_slab_product<T>(engine, {slab, op}, held, band, piece, partial);
        });
    };
    Multiplier<V>(engine, LU.layout(), op, X.cols, Summation::doubled)
        .add_product(given.layout().cols, given.local(), sums.local(), local);
    const Dense<V> negated = replicate(engine, sums, {0, X.cols});
    std::ranges::transform(X.entries, negated.entries, X.entries.begin(), [&](V x, V product) {
        return (triangle == Triangle::upper ? V{} : x) - product;
    });
    return X;
}

}  // namespace

template <class T>
double round_trip_error(Engine& engine, const Factors<T>& factors,
                        const Preconditioner<Double<T>>& solver, Op op,
                        const std::vector<double>& profile) {
    using V = Double<T>;
    const Index n = factors.LU.rows();
    const std::vector<double> scales = factors.scaling.after(op).columns;
    std::vector<double> sizes(n);
    for (Index i = 0; i < n; ++i) sizes[i] = scale_at(profile, i) / scale_at(scales, i);
    const long double unit = range_of(sizes).second * solver.size;
    if (unit == 0) return 0;
    // A small matrix has so few roundings that they often vanish, but more samples cost it nothing.
    Dense<V> known(n, std::clamp<Index>(4096 / n, few_columns, 32));
    for (Index j = 0; j < known.cols; ++j) {
        for (Index i = 0; i < n; ++i) known(i, j) = random_sign(i, j) * double(sizes[i] / unit);
    }

    Dense<V> X = known;
    swap_rows(factors.swaps_of_unknowns(op), X);
    const bool upper_first = op == Op::none;
    for (const bool upper : {upper_first, !upper_first}) {
        X = times_triangle(engine, factors.LU, upper ? Triangle::upper : Triangle::unit_lower, op,
                           std::move(X));
    }
    unswap_rows(factors.swaps_of_equations(op), X);
    X = solver.solve(std::move(X), op);

    // What underflows beside the largest entry of a scaled solution may count once it is unscaled.
    long double error = std::numeric_limits<Real<T>>::min() * unit * range_of(scales).second;
    for (Index j = 0; j < X.cols; ++j) {
        for (Index i = 0; i < n; ++i) {
            if (!is_finite(X(i, j))) return std::numeric_limits<double>::infinity();
            error = std::max(error, std::abs(X(i, j) - known(i, j)) * unit * scale_at(scales, i));
        }
    }
    return double(error);
}

#define INSTANTIATE(T)                                                                             \
    template double round_trip_error(Engine&, const Factors<T>&, const Preconditioner<Double<T>>&, \
                                     Op, const std::vector<double>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
