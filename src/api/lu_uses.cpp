// The members of LuState that compute with its factors.

#include "api/layouts.hpp"
#include "api/lu_state.hpp"
#include "factor/survey.hpp"
#include "solve/condition.hpp"
#include "solve/determinant.hpp"
#include "solve/inverse.hpp"
#include "solve/refine.hpp"
#include "solve/solve.hpp"

namespace lusolve::detail {

template <class T>
template <class Solver, class... Results>
void LuState<T>::with_right_hand_sides(const MatrixState& B, Op op, const Solver& solver,
                                       Results&... results) {
    Operation operation(staged_.context(),
                        signature("the solve").with("op", static_cast<char>(op)));
    std::optional<MatrixState> staged;
    operation.writes("B", B).prepare([&] {
        check_op(op);
        require_solvable(&B);
        require_shape(B, "B", order(), B.cols());
        staged = operation.stage(B, solving_layout(LU_.layout(), B), Use::update, "B");
    });
    operation.compute(
        [&] {
            DeviceMatrix<T> X = staged.value().on_device<T>();
            solver(X);
        },
        results...);
}

template <class T>
bool LuState<T>::refine_into(const MatrixState& B, Op op) {
    std::vector<char> reason;
    with_right_hand_sides(
        B, op,
        [&](DeviceMatrix<T>& X) {
            if constexpr (is_double) {
                reason = letters_of(mixed_.value().solve(X, op));
                iterations_ = mixed_.value().iterations();
            }
        },
        reason, iterations_);
    if (!reason.empty()) fall_back({reason.begin(), reason.end()});
    return reason.empty();
}

template <class T>
void LuState<T>::solve(const MatrixState& B, Op op) {
    if (refines() && refine_into(B, op)) return;
    with_right_hand_sides(B, op, [&](DeviceMatrix<T>& X) {
        lusolve::solve(staged_.context()->engine(), factors_, X, op);
    });
}

template <class T>
std::vector<ErrorBounds> LuState<T>::refine(const MatrixState& A, const MatrixState& X,
                                            const MatrixState& B, Op op) {
    Operation operation(staged_.context(),
                        signature("the refinement").with("op", static_cast<char>(op)));
    std::optional<MatrixState> a;
    std::optional<MatrixState> x;
    std::optional<MatrixState> b;
    operation.reads("A", A).writes("X", X).reads("B", B).prepare([&] {
        check_op(op);
        require_solvable(&X);
        if (lender_ && A.overlaps(*lender_)) {
            throw Error(Status::invalid_input,
                        "A holds the factors, but refinement needs the original");
        }
        require_shape(A, "A", order(), order());
        require_shape(X, "X", order(), X.cols());
        require_shape(B, "B", order(), X.cols());
        a = operation.stage(A, LU_.layout(), Use::read, "A");
        x = operation.stage(X, solving_layout(LU_.layout(), X), Use::update, "X");
        b = operation.stage(B, x->layout(), Use::read, "B");
    });
    fall_back("error bounds need native factors");
    std::vector<ErrorBounds> bounds;
    const auto improve = [&] {
        DeviceMatrix<T> solution = x.value().on_device<T>();
        bounds = lusolve::refine(operation.engine(), a.value().on_device<T>(), factors_,
                                 b.value().on_device<T>(), solution, op);
    };
    operation.compute(improve, bounds);
    return bounds;
}

template <class T>
void LuState<T>::invert(const MatrixState& X) {
    Operation operation(staged_.context(), signature("the inverse"));
    std::optional<MatrixState> staged;
    operation.writes("the inverse", X).prepare([&] {
        require_solvable();
        require_shape(X, "the inverse", order(), order());
        staged = lender_ && X.may_overlap(*lender_)
                     ? operation.stage_copy(X, LU_.layout(), Use::write, "the inverse")
                     : operation.stage(X, LU_.layout(), Use::write, "the inverse");
    });
    fall_back("native precision is faster for an inverse");
    operation.compute([&] {
        DeviceMatrix<T> inverse = staged.value().on_device<T>();
        lusolve::invert(operation.engine(), factors_, inverse);
    });
}

template <class T>
double LuState<T>::rcond(std::optional<double> one_norm) const {
    Operation operation(
        staged_.context(),
        signature("the condition estimate")
            .with("the norm", one_norm ? fmt::format("{}", *one_norm) : "not known"));
    operation.prepare([&] {
        require_square();
        if (!one_norm) {
            throw Error(Status::invalid_input,
                        "A's norm was not measured; pass it to rcond, or set measure_norm");
        }
        if (*one_norm < 0) throw failure(Status::invalid_input, "a norm cannot be {}", *one_norm);
    });
    double estimate = 0;
    const auto body = [&] {
        if constexpr (is_double) {
            if (mixed_) return void(estimate = mixed_->reciprocal_condition(options_.equilibrate));
        }
        estimate = reciprocal_condition(operation.engine(), factors_, one_norm.value(),
                                        options_.equilibrate ? Scaling{} : factors_.scaling);
    };
    operation.compute(body, estimate);
    return estimate;
}

template <class T>
double LuState<T>::pivot_growth() const {
    Operation operation(staged_.context(), signature("the pivot growth"));
    operation.prepare([&] {
        require_intact();
        if (!largest_entry_) {
            throw Error(Status::invalid_input, "A was not measured; factor it with measure_norm");
        }
    });
    double growth = 0;
    const auto body = [&] {
        if constexpr (is_double) {
            if (mixed_) return void(growth = mixed_->pivot_growth());
        }
        growth = lusolve::pivot_growth(operation.engine(), LU_, largest_entry_.value());
    };
    operation.compute(body, growth);
    return growth;
}

template <class T>
LogDeterminant LuState<T>::log_determinant() const {
    Operation operation(staged_.context(), signature("the determinant"));
    operation.prepare([&] {
        require_square();
        if (precision_ == Precision::mixed) {
            throw Error(Status::invalid_input,
                        "mixed factors are too rough for a determinant; use native precision");
        }
    });
    LogDeterminant determinant;
    operation.compute([&] { determinant = lusolve::log_determinant(operation.engine(), factors_); },
                      determinant);
    return determinant;
}

#define INSTANTIATE(T)                                                                           \
    template void LuState<T>::solve(const MatrixState&, Op);                                     \
    template std::vector<ErrorBounds> LuState<T>::refine(const MatrixState&, const MatrixState&, \
                                                         const MatrixState&, Op);                \
    template void LuState<T>::invert(const MatrixState&);                                        \
    template double LuState<T>::rcond(std::optional<double>) const;                              \
    template double LuState<T>::pivot_growth() const;                                            \
    template LogDeterminant LuState<T>::log_determinant() const;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::detail
