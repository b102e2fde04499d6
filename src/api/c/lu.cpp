#include <algorithm>

#include "api/c/handles.hpp"

using namespace lusolve;
using namespace lusolve::c;

namespace {

FactorOptions factor_options_from(const lusolve_factor_options* chosen) {
    if (chosen == nullptr) return {};
    require_unused(chosen->reserved);
    FactorOptions options{
        .precheck = chosen->precheck != 0,
        .measure_norm = chosen->measure_norm != 0,
        .equilibrate = chosen->equilibrate != 0,
        .stop_at_zero_pivot = chosen->stop_at_zero_pivot != 0,
        .block = chosen->block,
        .precision = one_of(chosen->precision, {Precision::native, Precision::mixed}, "precision",
                            "LUSOLVE_PRECISION_NATIVE or _MIXED"),
        .right_hand_sides = chosen->right_hand_sides,
        .pivoting =
            one_of(chosen->pivoting, {Pivoting::partial, Pivoting::tournament, Pivoting::none},
                   "pivoting", "LUSOLVE_PIVOTING_PARTIAL, _TOURNAMENT or _NONE"),
        .allow_ill_conditioned = chosen->allow_ill_conditioned != 0,
        .safeguards = chosen->no_safeguards == 0,
        .products =
            one_of(chosen->products, {Products::automatic, Products::native, Products::emulated},
                   "products", "LUSOLVE_PRODUCTS_AUTO, _NATIVE or _EMULATED")};
    if (chosen->progress != nullptr) {
        options.progress = [tell = chosen->progress, data = chosen->progress_data](double done) {
            tell(done, data);
        };
    }
    return options;
}

/// Collective. Gives a handle for the factors that `make` returns for the C++ matrix.
template <class Handle, class Make>
lusolve_status new_factors(Handle* matrix, lusolve_lu** lu, const Make& make) {
    return collective(ranks_of(matrix), [&] {
        lusolve_lu*& result = cleared(lu);
        result = with_object(matrix, "the matrix", [&](auto& A) {
            return new lusolve_lu{matrix->ranks, make(A)};
        });
    });
}

/// Collective. Calls `use` with the C++ factors.
template <class Use>
lusolve_status with_factors(const lusolve_lu* lu, Ranks* ranks, const Use& use) {
    return collective(ranks, [&] { with_object(lu, "the factorization", use); });
}

}  // namespace

lusolve_factor_options lusolve_factor_defaults() {
    const FactorOptions defaults;
    return {.precheck = int(defaults.precheck),
            .measure_norm = int(defaults.measure_norm),
            .equilibrate = int(defaults.equilibrate),
            .stop_at_zero_pivot = int(defaults.stop_at_zero_pivot),
            .block = defaults.block,
            .right_hand_sides = defaults.right_hand_sides};
}

lusolve_status lusolve_solve_system(const lusolve_matrix* A, lusolve_matrix* B, lusolve_op op,
                                    const lusolve_factor_options* options,
                                    lusolve_solve_report* report) {
    return collective(ranks_of(A, B), [&] {
        const SolveReport found = with_object(A, "A", [&]<class T>(const Matrix<T>& matrix) {
            return solve(matrix, matrix_of<T>(B, "B"), op_from(op), factor_options_from(options));
        });
        if (report == nullptr) return;
        *report = {.digits = found.digits,
                   .forward_error = found.forward_error,
                   .backward_error = found.backward_error,
                   .residual = found.residual,
                   .rcond = found.rcond,
                   .pivot_growth = found.pivot_growth,
                   .steps = found.steps,
                   .precision = static_cast<int>(found.precision),
                   .emulated_share = found.emulated_share};
    });
}

lusolve_status lusolve_lu_factor(const lusolve_matrix* A, const lusolve_factor_options* options,
                                 lusolve_lu** lu) {
    return new_factors(A, lu, [&]<class T>(const Matrix<T>& matrix) {
        return Lu<T>(matrix, factor_options_from(options));
    });
}

lusolve_status lusolve_lu_factor_in_place(lusolve_matrix* A, const lusolve_factor_options* options,
                                          lusolve_lu** lu) {
    return new_factors(A, lu, [&]<class T>(Matrix<T>& matrix) {
        return Lu<T>::in_place(matrix, factor_options_from(options));
    });
}

lusolve_status lusolve_lu_adopt(const lusolve_matrix* factors, const lusolve_index* pivots,
                                lusolve_index pivot_count, lusolve_lu** lu) {
    return lusolve_lu_adopt_with(factors, pivots, pivot_count, nullptr, lu);
}

lusolve_status lusolve_lu_adopt_with(const lusolve_matrix* factors, const lusolve_index* pivots,
                                     lusolve_index pivot_count,
                                     const lusolve_factor_options* options, lusolve_lu** lu) {
    return new_factors(factors, lu, [&]<class T>(const Matrix<T>& matrix) {
        const Index needed = std::min(matrix.rows(), matrix.cols());
        if (pivot_count != needed || needed < 0) {
            refuse("there are {} pivots, but the factors need {}", pivot_count, needed);
        }
        if (pivots == nullptr && needed > 0) refuse("the pivots are null");
        return Lu<T>::adopt(matrix, std::vector<Index>(pivots, pivots + needed),
                            factor_options_from(options));
    });
}

lusolve_status lusolve_lu_load(lusolve_context* context, const char* path,
                               const lusolve_factor_options* options, lusolve_lu** lu) {
    return collective(ranks_of(context), [&] {
        lusolve_lu*& result = cleared(lu);
        Context& owner = context_of(context);
        const std::string name = path_from(path);
        const FactorOptions chosen = factor_options_from(options);
        result = with_scalar(type_from(type_of_factors(owner, name)), [&]<class T>(T) {
            return new lusolve_lu{context->ranks, Lu<T>::load(owner, name, chosen)};
        });
    });
}

lusolve_status lusolve_lu_refactor(lusolve_lu* lu, const lusolve_matrix* A) {
    return collective(ranks_of(lu, A), [&] {
        with_object(lu, "the factorization",
                    [&]<class T>(Lu<T>& factors) { factors.refactor(matrix_of<T>(A, "A")); });
    });
}

lusolve_status lusolve_lu_save(const lusolve_lu* lu, const char* path) {
    return with_factors(lu, ranks_of(lu),
                        [&](const auto& factors) { factors.save(path_from(path)); });
}

void lusolve_lu_destroy(lusolve_lu* lu) {
    delete lu;
}

lusolve_status lusolve_lu_inquire(const lusolve_lu* lu, lusolve_lu_info* info) {
    return local([&] {
        with_object(lu, "the factorization", [&]<class T>(const Lu<T>& factors) {
            given(info, "info") = {.info = factors.info(),
                                   .pivots = factors.pivots().data(),
                                   .pivot_count = std::ssize(factors.pivots()),
                                   .seconds = factors.seconds(),
                                   .precision = static_cast<int>(factors.precision()),
                                   .iterations = factors.iterations(),
                                   .fallback = factors.fallback().c_str(),
                                   .type = letter_of(type_of<T>),
                                   .rows = factors.rows()};
        });
    });
}

lusolve_status lusolve_lu_copy_factors(const lusolve_lu* lu, lusolve_matrix* to) {
    return with_factors(lu, ranks_of(lu, to), [&]<class T>(const Lu<T>& factors) {
        factors.copy_factors(matrix_of<T>(to, "the copy"));
    });
}

lusolve_status lusolve_lu_solve(const lusolve_lu* lu, lusolve_matrix* B, lusolve_op op) {
    return with_factors(lu, ranks_of(lu, B), [&]<class T>(const Lu<T>& factors) {
        factors.solve(matrix_of<T>(B, "B"), op_from(op));
    });
}

lusolve_status lusolve_lu_refine(const lusolve_lu* lu, const lusolve_matrix* A, lusolve_matrix* X,
                                 const lusolve_matrix* B, lusolve_op op,
                                 lusolve_error_bounds* bounds) {
    return with_factors(lu, ranks_of(lu, A, X, B), [&]<class T>(const Lu<T>& factors) {
        const std::vector<ErrorBounds> found = factors.refine(
            matrix_of<T>(A, "A"), matrix_of<T>(X, "X"), matrix_of<T>(B, "B"), op_from(op));
        if (bounds == nullptr) return;
        std::ranges::transform(found, bounds, [](const ErrorBounds& column) {
            return lusolve_error_bounds{column.forward, column.backward, column.steps};
        });
    });
}

lusolve_status lusolve_lu_invert(const lusolve_lu* lu, lusolve_matrix* X) {
    return with_factors(lu, ranks_of(lu, X), [&]<class T>(const Lu<T>& factors) {
        factors.invert(matrix_of<T>(X, "X"));
    });
}

lusolve_status lusolve_lu_rcond(const lusolve_lu* lu, double* rcond) {
    return with_factors(lu, ranks_of(lu), [&](const auto& factors) {
        double& result = given(rcond, "rcond");
        result = factors.rcond();
    });
}

lusolve_status lusolve_lu_rcond_from_norm(const lusolve_lu* lu, double one_norm, double* rcond) {
    return with_factors(lu, ranks_of(lu), [&](const auto& factors) {
        double& result = given(rcond, "rcond");
        result = factors.rcond(one_norm);
    });
}

lusolve_status lusolve_lu_pivot_growth(const lusolve_lu* lu, double* growth) {
    return with_factors(lu, ranks_of(lu), [&](const auto& factors) {
        double& result = given(growth, "the growth");
        result = factors.pivot_growth();
    });
}

lusolve_status lusolve_lu_log_determinant(const lusolve_lu* lu,
                                          lusolve_log_determinant* determinant) {
    return with_factors(lu, ranks_of(lu), [&](const auto& factors) {
        lusolve_log_determinant& result = given(determinant, "the determinant");
        const auto [sign, log_abs] = factors.log_determinant();
        result = {{sign.real(), sign.imag()}, log_abs};
    });
}

lusolve_status lusolve_check_solution(const lusolve_matrix* A, const lusolve_matrix* X,
                                      const lusolve_matrix* B, lusolve_op op,
                                      lusolve_accuracy* accuracy) {
    return collective(ranks_of(A, X, B), [&] {
        lusolve_accuracy& result = given(accuracy, "the accuracy");
        const Accuracy found = with_object(A, "A", [&]<class T>(const Matrix<T>& matrix) {
            return check_solution(matrix, matrix_of<T>(X, "X"), matrix_of<T>(B, "B"), op_from(op));
        });
        result = {found.backward_error, found.residual, int(found.acceptable)};
    });
}
