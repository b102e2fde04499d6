#include "scalapack/compute.hpp"

#include <algorithm>
#include <limits>

#include "lusolve/lu.hpp"
#include "scalapack/pivots.hpp"

namespace lusolve::scalapack {
namespace {

/// Calls `work` with a zero of the type that the letter names.
template <class Work>
auto with_scalar(char type, const Work& work) {
    switch (type) {
        case 's': return work(float{});
        case 'd': return work(double{});
        case 'c': return work(std::complex<float>{});
        default: return work(std::complex<double>{});
    }
}

template <class T>
Matrix<T> wrap(Context& context, const Submatrix& part) {
    const Descriptor& whole = part.whole;
    const Distribution blocks{whole.row_block, whole.col_block, whole.source_row, whole.source_col};
    return Matrix<T>::wrap(context, whole.rows, whole.cols, blocks, static_cast<T*>(part.local),
                           whole.ld)
        .submatrix(part.first_row - 1, part.first_col - 1, part.rows, part.cols);
}

/// ScaLAPACK looks at no entry beforehand, completes the factors of a singular matrix, and refuses
/// no solution.
FactorOptions like_scalapack(Products products) {
    return {.precheck = false,
            .measure_norm = false,
            .stop_at_zero_pivot = false,
            .safeguards = false,
            .products = products};
}

template <class T>
Lu<T> adopt(const Matrix<T>& A, const Call& call, const Grid& grid, Products products) try {
    return Lu<T>::adopt(A, read_pivots(call, grid), like_scalapack(products));
} catch (const Error& error) {
    throw RecoverableError(error);
}

/// What a call has computed, before the caller sees any of it.
template <class T>
struct Copies {
    Lu<T> lu;
    std::optional<Matrix<T>> X{};  ///< The solution or the inverse.
};

template <class T>
Copies<T> make_copies(Context& context, const Call& call, const Grid& grid, Precision precision,
                      Products products) try {
    const Matrix<T> A = wrap<T>(context, call.A);
    FactorOptions options = like_scalapack(products);
    options.precision = precision;
    options.right_hand_sides = call.B ? call.right_sides() : 0;
    std::optional<Matrix<T>> inverse;  // first, since only the factors can be streamed
    if (call.routine == Routine::getri) inverse.emplace(context, A.rows(), A.rows());
    Copies<T> copies{call.factors() ? Lu<T>(A, options) : adopt(A, call, grid, products)};
    if (copies.lu.info() != 0) return copies;
    if (inverse) {
        copies.lu.invert(copies.X.emplace(std::move(*inverse)));
    } else if (call.B && call.right_sides() > 0) {
        Matrix<T>& X = copies.X.emplace(context, A.rows(), call.right_sides());
        X.copy_from(wrap<T>(context, *call.B));
        try {
            copies.lu.solve(X, call.op);
        } catch (const Error& error) {
            if (error.status() != Status::singular) throw;
            copies.X.reset();  // a fallback from mixed precision has met a zero pivot
        }
    }
    return copies;
} catch (const Error& error) {
    throw RecoverableError(error);
}

/// Until a block has gone back to the caller's arrays, the CPU can still take over.
template <class T>
Lu<T> factor_streamed(Context& context, Matrix<T>& A, Products products) {
    const Figures before = context.figures();
    try {
        return Lu<T>::in_place(A, like_scalapack(products));
    } catch (const Error& error) {
        if (error.status() == Status::rank_lost || context.backend() != BackendKind::cuda) throw;
        const Figures after = context.figures();
        const bool has_written =
            after.factor_traffic.bytes_stored != before.factor_traffic.bytes_stored ||
            after.seconds.factor != before.seconds.factor;
        if (std::ranges::max(context.all_gather({Index{has_written}})).front() != 0) throw;
        throw RecoverableError(error);
    }
}

}  // namespace

int compute_on_copies(Context& context, const Call& call, const Grid& grid, Precision precision,
                      Products products) {
    return with_scalar(call.type, [&]<class T>(T /*zero*/) {
        const auto [lu, X] = make_copies<T>(context, call, grid, precision, products);
        if (lu.precision() == Precision::mixed) {
            write_pivots(call, grid, std::vector<Index>(call.A.rows, -1));
        } else if (call.factors()) {
            Matrix<T> A = wrap<T>(context, call.A);
            lu.copy_factors(A);
            write_pivots(call, grid, lu.pivots());
        }
        if (X) wrap<T>(context, call.B.value_or(call.A)).copy_from(*X);
        return int(lu.info());
    });
}

int compute_in_place(Context& context, const Call& call, const Grid& grid, Products products) {
    return with_scalar(call.type, [&]<class T>(T /*zero*/) {
        Matrix<T> A = wrap<T>(context, call.A);
        const Lu<T> lu = call.factors() ? Lu<T>::in_place(A, like_scalapack(products))
                                        : adopt(A, call, grid, products);
        if (call.factors()) write_pivots(call, grid, lu.pivots());
        if (lu.info() == 0 && call.B && call.right_sides() > 0) {
            Matrix<T> B = wrap<T>(context, *call.B);
            lu.solve(B, call.op);
        }
        return int(lu.info());
    });
}

bool must_stream(Context& context, const Call& call) try {
    return with_scalar(call.type, [&]<class T>(T /*zero*/) {
        return Lu<T>::would_stream(wrap<T>(context, call.A));
    });
} catch (const Error& error) {
    throw RecoverableError(error);
}

int compute_streamed(Context& context, const Call& call, const Grid& grid, Products products,
                     bool solves) {
    return with_scalar(call.type, [&]<class T>(T /*zero*/) {
        Matrix<T> A = wrap<T>(context, call.A);
        const Lu<T> lu = factor_streamed(context, A, products);
        write_pivots(call, grid, lu.pivots());
        if (lu.info() != 0 || !solves) return int(lu.info());
        std::optional<Matrix<T>> X;
        try {
            X.emplace(context, A.rows(), call.right_sides()).copy_from(wrap<T>(context, *call.B));
            lu.solve(*X);
        } catch (const Error& error) {
            throw RecoverableError(error);
        }
        wrap<T>(context, *call.B).copy_from(*X);
        return 0;
    });
}

void invalidate(Context& context, char type, const Submatrix& matrix) {
    with_scalar(type, [&]<class T>(T /*zero*/) {
        wrap<T>(context, matrix).fill([](Index, Index) {
            return T(std::numeric_limits<float>::quiet_NaN());
        });
    });
}

}  // namespace lusolve::scalapack
