#include "solve/determinant.hpp"

#include <limits>

#include "comm/block_stream.hpp"
#include "comm/replicate.hpp"
#include "solve/solve.hpp"

namespace lusolve {
namespace {

void multiply(LogDeterminant& product, const LogDeterminant& factor) {
    product.sign *= factor.sign;
    product.sign /= std::abs(product.sign);
    product.log_abs += factor.log_abs;
}

/// Collective. Calls `visit(Index first, std::vector<T>)` on this rank's stretches of the diagonal.
template <class T, class Visit>
void for_each_diagonal(Engine& engine, const DeviceMatrix<T>& LU, const Visit& visit) {
    BlockStream<T> stream(engine, LU);
    for_each_piece({0, std::min(LU.rows(), LU.cols())}, LU.layout().rows.block, [&](Range block) {
        for_each_piece(block, stream.widest(), [&](Range step) {
            const View<T> square = stream.load(step, step).entries;
            if (!square.empty()) visit(step.begin, download(engine, Lane::lead, square.diagonal()));
        });
    });
}

/// Of the diagonal entries that this rank holds, none of which is zero.
template <class T>
LogDeterminant own_product(Engine& engine, const DeviceMatrix<T>& LU) {
    LogDeterminant product;
    for_each_diagonal(engine, LU, [&](Index /*first*/, const std::vector<T>& diagonal) {
        Double<T> sign = 1;
        double log_abs = 0;
        for (const Double<T> entry : diagonal) {
            const double size = std::abs(entry);
            sign *= entry / size;
            log_abs += std::log(size);
        }
        multiply(product, {sign, log_abs});
    });
    return product;
}

}  // namespace

template <class T>
LogDeterminant log_determinant(Engine& engine, const Factors<T>& factors) {
    const DeviceMatrix<T>& LU = factors.LU;
    const Pivots& pivots = factors.pivots;
    return engine.call(signature_for<T>("the determinant").with("A", LU.layout()), [&] {
        check_system(LU.layout(), LU.layout());
        if (pivots.info != 0) return LogDeterminant{0, -std::numeric_limits<double>::infinity()};
        LogDeterminant product;
        for (const LogDeterminant& part : from_members(engine, own_product(engine, LU))) {
            multiply(product, part);
        }
        for (const Pivots* swaps : {&pivots, &factors.column_swaps}) {
            for (Index i = 0; i < std::ssize(swaps->rows); ++i) {
                if (swaps->rows[i] != i) product.sign = 0.0 - product.sign;
            }
        }
        for (const double factor : factors.scaling.rows) product.log_abs -= std::log(factor);
        for (const double factor : factors.scaling.columns) product.log_abs -= std::log(factor);
        return product;
    });
}

template <class T>
Index first_zero_pivot(Engine& engine, const DeviceMatrix<T>& LU) {
    const Index none = std::min(LU.rows(), LU.cols());
    Index first = none;
    for_each_diagonal(engine, LU, [&](Index start, const std::vector<T>& diagonal) {
        const auto zero = std::ranges::find(diagonal, T{0});
        if (zero != diagonal.end()) first = std::min(first, start + (zero - diagonal.begin()));
    });
    first = std::ranges::min(from_members(engine, first));
    return first == none ? 0 : first + 1;
}

#define INSTANTIATE(T)                                                   \
    template LogDeterminant log_determinant(Engine&, const Factors<T>&); \
    template Index first_zero_pivot(Engine&, const DeviceMatrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
