#include "solve/equilibrate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "comm/block_stream.hpp"
#include "comm/replicate.hpp"

namespace lusolve {
namespace {

Sizes times(Sizes line, double factor) {
    return {line.sum * factor, line.largest * factor};
}

/// Of A with its rows scaled. If all rows have one scale, that takes no pass over A.
template <class T>
std::vector<Sizes> columns_after(Engine& engine, const DeviceMatrix<T>& A, const Survey& of_a,
                                 const std::vector<double>& rows) {
    const bool is_uniform =
        !rows.empty() && std::ranges::count(rows, rows.front()) == std::ssize(rows);
    const bool has_overflowed = of_a.one_norm() >= std::numeric_limits<double>::max();
    if (!is_uniform || has_overflowed) return survey_columns(engine, A, rows);
    std::vector<Sizes> columns = of_a.columns;
    for (Sizes& column : columns) column = times(column, rows.front());
    return columns;
}

}  // namespace

std::vector<double> normalizers(const std::vector<Sizes>& lines) {
    std::vector<double> factors(lines.size());
    std::ranges::transform(lines, factors.begin(), [](const Sizes& line) {
        if (line.largest == 0 || std::isinf(line.largest)) return 1.0;
        return std::ldexp(1.0, -std::clamp(std::ilogb(line.largest), -1022, 1022));
    });
    return factors;
}

std::vector<double> reciprocals(std::vector<double> factors) {
    for (double& factor : factors) factor = 1 / factor;
    return factors;
}

template <class T>
Equilibration find_scaling(Engine& engine, const DeviceMatrix<T>& A, const Survey& of_a) {
    Scaling scaling{normalizers(of_a.rows)};
    std::vector<Sizes> columns = columns_after(engine, A, of_a, scaling.rows);
    for (std::size_t j = 0; j < columns.size(); ++j) {
        if (columns[j].largest >= std::numeric_limits<double>::min() ||
            of_a.columns[j].largest == 0) {
            continue;
        }
        return {{}, of_a.columns};
    }
    scaling.columns = normalizers(columns);
    std::ranges::transform(columns, scaling.columns, columns.begin(), times);
    return {std::move(scaling), std::move(columns)};
}

template <class T>
void scale(Engine& engine, const Scaling& scaling, DeviceMatrix<T>& A) {
    if (scaling.empty()) return;
    engine.call(signature_for<T>("scaling a matrix").with("the matrix", A.layout()), [&] {
        const auto rows = upload_share(engine, A.layout().rows, scaling.rows);
        const auto columns = upload_share(engine, A.layout().cols, scaling.columns);
        change_slabs(engine, A, [&](View<T> slab, Range held) {
            engine.kernels<T>().scale(engine.queue(Lane::lead),
                                      for_slab({rows.get(), columns.get()}, held), slab);
        });
    });
}

template <class T>
std::vector<double> scale_right_hand_sides(Engine& engine, const std::vector<double>& rows,
                                           DeviceMatrix<T>& B, const std::vector<Sizes>& beside) {
    std::vector<Sizes> columns = survey_columns(engine, B, rows);
    for (std::size_t j = 0; j < columns.size(); ++j) {
        columns[j].largest = std::max({columns[j].largest, beside.empty() ? 0 : beside[j].largest,
                                       std::numeric_limits<double>::min()});
    }
    std::vector<double> factors = normalizers(columns);
    if constexpr (std::is_same_v<T, Single<T>>) {
        scale(engine, {rows, factors}, B);  // in double, where the step between has room
    } else {
        scale(engine, {.columns = factors}, B);
        scale(engine, {.rows = rows}, B);
    }
    return reciprocals(std::move(factors));
}

template <class T>
bool can_unscale(const Scaling& scaling, double largest_of_u) {
    using Limits = std::numeric_limits<Real<T>>;
    const auto [least_row, most_row] = range_of(scaling.rows);
    const auto [least_column, most_column] = range_of(scaling.columns);
    return least_row / most_row >= Limits::min() / Limits::epsilon() &&
           1 / (most_row * most_column) >= Limits::min() &&
           largest_of_u / (least_row * std::min(least_column, 1.0L)) <= Limits::max();
}

// With D = P R P', the factors of A are inverse(D) L D and inverse(D) U inverse(C).
template <class T>
void unscale(Engine& engine, Factors<T>& factors) {
    if (factors.scaling.empty()) return;
    DeviceMatrix<T>& LU = factors.LU;
    engine.call(signature_for<T>("unscaling the factors").with("A", LU.layout()), [&] {
        Dense<double> D(LU.rows(), 1, factors.scaling.rows);
        swap_rows(factors.pivots, D);
        const auto rows = upload_share(engine, LU.layout().rows, reciprocals(D.entries));
        D.entries.resize(LU.cols(), 1);
        const auto of_l = upload_share(engine, LU.layout().cols, D.entries);
        const auto of_u =
            upload_share(engine, LU.layout().cols, reciprocals(factors.scaling.columns));
        const Buffer<Index> diagonal = upload_diagonal(engine, LU.layout());
        change_slabs(engine, LU, [&](View<T> slab, Range held) {
            for (const Weights triangle : {Weights{rows.get(), of_l.get(), diagonal.get()},
                                           {rows.get(), of_u.get(), nullptr, diagonal.get()}}) {
                engine.kernels<T>().scale(engine.queue(Lane::lead), for_slab(triangle, held), slab);
            }
        });
    });
    factors.scaling = {};
}

#define INSTANTIATE(T)                                                                     \
    template std::vector<double> scale_right_hand_sides(                                   \
        Engine&, const std::vector<double>&, DeviceMatrix<T>&, const std::vector<Sizes>&); \
    template Equilibration find_scaling(Engine&, const DeviceMatrix<T>&, const Survey&);   \
    template bool can_unscale<T>(const Scaling&, double);                                  \
    template void unscale(Engine&, Factors<T>&);                                           \
    template void scale(Engine&, const Scaling&, DeviceMatrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
