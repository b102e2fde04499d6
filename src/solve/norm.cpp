#include "solve/norm.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "comm/replicate.hpp"
#include "factor/survey.hpp"

namespace lusolve {
namespace {

/// Of the entries of `factor` A, in double precision.
template <class T>
double sum_of_squares(Engine& engine, View<const T> A, double factor) {
    using V = Double<T>;
    Kernels<V>& kernels = engine.kernels<V>();
    Queue& queue = engine.queue(Lane::lead);
    const Index most = std::min(A.rows * A.cols, stage_capacity<V>);
    const Index widest = std::min(A.cols, most);
    const auto entries = engine.memory().allocate<V>(most, "a norm");
    const auto squares = engine.memory().allocate<V>(widest, "a norm");
    const auto factors = engine.memory().allocate<double>(widest, "a norm");
    upload(engine, Lane::lead, std::vector(widest, factor), factors.get());

    double sum = 0;
    for_each_tile<V>(A.rows, A.cols, [&](Range rows, Range cols) {
        const View<V> tile = dense_view(entries.get(), rows.size(), cols.size());
        const View<V> of_columns = dense_view(squares.get(), 1, cols.size());
        if constexpr (std::is_same_v<T, V>) {
            queue.copy(A.block(rows, cols), tile);
        } else {
            kernels.promote(queue, A.block(rows, cols), tile);
        }
        kernels.scale(queue, {.columns = factors.get()}, tile);
        kernels.overlaps(queue, tile, tile, of_columns);
        for (const V square : download(engine, Lane::lead, of_columns)) sum += std::real(square);
    });
    return sum;
}

}  // namespace

template <class T>
double frobenius_norm(Engine& engine, const DeviceMatrix<T>& A) {
    return engine.call(signature_for<T>("a norm").with("A", A.layout()), [&] {
        const double largest = largest_entry(survey_columns(engine, A));
        if (largest == 0 || !std::isfinite(largest)) return largest;
        const double unit =
            std::ldexp(1.0, std::ilogb(std::max(largest, std::numeric_limits<double>::min())));
        const std::vector<double> sums =
            from_members(engine, sum_of_squares(engine, A.local(), 1 / unit));
        return unit * std::sqrt(std::accumulate(sums.begin(), sums.end(), 0.0));
    });
}

#define INSTANTIATE(T) template double frobenius_norm(Engine&, const DeviceMatrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
