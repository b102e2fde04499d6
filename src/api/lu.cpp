#include "api/files.hpp"
#include "api/layouts.hpp"
#include "api/lu_state.hpp"
#include "api/streaming.hpp"
#include "solve/residual.hpp"

namespace lusolve {

using detail::Access;
using detail::LuState;
using detail::state_of;

template <class T>
Lu<T>::Lu(const Matrix<T>& A, const FactorOptions& options)
    : state_(LuState<T>::factor(state_of(A), options, false)) {}

template <class T>
Lu<T>::Lu(std::unique_ptr<LuState<T>> state) : state_(std::move(state)) {}

template <class T>
Lu<T> Lu<T>::in_place(Matrix<T>& A, const FactorOptions& options) {
    return Lu(LuState<T>::factor(state_of(A), options, true));
}

template <class T>
Lu<T> Lu<T>::adopt(const Matrix<T>& factors, const std::vector<Index>& pivots,
                   const FactorOptions& options) {
    return Lu(LuState<T>::adopt(state_of(factors), pivots, options));
}

template <class T>
Lu<T> Lu<T>::load(Context& context, const std::string& path, const FactorOptions& options) {
    return Lu(LuState<T>::load(Access::state(context), path, options));
}

template <class T>
bool Lu<T>::would_stream(const Matrix<T>& A) {
    detail::Operation operation(state_of(A).context(), signature_for<T>("asking for room"));
    detail::ContextState& context = operation.context();
    bool streams = false;
    if (!context.may_stream()) return streams;
    operation.reads("A", state_of(A)).prepare([&] {
        streams = detail::can_only_stream(context, type_of<T>,
                                          detail::factoring_layout(state_of(A), 0, false));
    });
    return streams;
}

char type_of_factors(Context& context, const std::string& path) {
    return letter_of(detail::type_of_factors(Access::state(context), path));
}

template <class T>
Lu<T>::Lu(Lu&& other) noexcept = default;

template <class T>
Lu<T>& Lu<T>::operator=(Lu&& other) noexcept = default;

template <class T>
Lu<T>::~Lu() = default;

template <class T>
void Lu<T>::refactor(const Matrix<T>& A) {
    Access::state(*this)->refactor(state_of(A));
}

template <class T>
void Lu<T>::save(const std::string& path) const {
    Access::state(*this)->save(path);
}

template <class T>
const std::vector<Index>& Lu<T>::pivots() const {
    return Access::state(*this)->pivots();
}

template <class T>
Index Lu<T>::rows() const {
    return Access::state(*this)->order();
}

template <class T>
Index Lu<T>::info() const {
    return Access::state(*this)->summary().info;
}

template <class T>
double Lu<T>::seconds() const {
    return Access::state(*this)->summary().seconds;
}

template <class T>
Precision Lu<T>::precision() const {
    return Access::state(*this)->summary().precision;
}

template <class T>
const std::string& Lu<T>::fallback() const {
    return Access::state(*this)->fallback();
}

template <class T>
int Lu<T>::iterations() const {
    return Access::state(*this)->summary().iterations;
}

template <class T>
void Lu<T>::copy_factors(Matrix<T>& to) const {
    Access::state(*this)->copy_factors(state_of(to));
}

template <class T>
void Lu<T>::solve(Matrix<T>& B, Op op) const {
    Access::state(*this)->solve(state_of(B), op);
}

template <class T>
std::vector<ErrorBounds> Lu<T>::refine(const Matrix<T>& A, Matrix<T>& X, const Matrix<T>& B,
                                       Op op) const {
    return Access::state(*this)->refine(state_of(A), state_of(X), state_of(B), op);
}

template <class T>
void Lu<T>::invert(Matrix<T>& X) const {
    Access::state(*this)->invert(state_of(X));
}

template <class T>
double Lu<T>::rcond() const {
    return Access::state(*this)->rcond(std::nullopt);
}

template <class T>
double Lu<T>::rcond(double one_norm) const {
    return Access::state(*this)->rcond(one_norm);
}

template <class T>
double Lu<T>::pivot_growth() const {
    return Access::state(*this)->pivot_growth();
}

template <class T>
LogDeterminant Lu<T>::log_determinant() const {
    return Access::state(*this)->log_determinant();
}

template <class T>
Accuracy check_solution(const Matrix<T>& A, const Matrix<T>& X, const Matrix<T>& B, Op op) {
    using namespace detail;
    using Use = Operation::Use;
    Operation operation(state_of(A).context(),
                        signature_for<T>("the residual check").with("op", static_cast<char>(op)));
    std::optional<MatrixState> a;
    std::optional<MatrixState> x;
    std::optional<MatrixState> b;
    operation.reads("A", state_of(A)).reads("X", state_of(X)).reads("B", state_of(B)).prepare([&] {
        check_op(op);
        require_shape(state_of(A), "A", A.rows(), A.rows());
        require_shape(state_of(X), "X", A.rows(), X.cols());
        require_shape(state_of(B), "B", A.rows(), X.cols());
        a = stage_or_stream(operation, state_of(A), factoring_layout(state_of(A), 0, true),
                            Use::read, "A", {Purpose::checks, X.cols(), 0, 0});
        x = operation.stage(state_of(X), solving_layout(a->layout(), state_of(X)), Use::read, "X");
        b = operation.stage(state_of(B), x->layout(), Use::read, "B");
    });
    Residual found;
    const auto measure = [&] {
        found = measure_residual(operation.engine(), a.value().on_device<T>(),
                                 x.value().on_device<T>(), b.value().on_device<T>(), op);
    };
    operation.compute(measure, found);
    return {found.backward_error, found.scaled(), found.acceptable(), found.limit()};
}

#define INSTANTIATE(T)    \
    template class Lu<T>; \
    template Accuracy check_solution(const Matrix<T>&, const Matrix<T>&, const Matrix<T>&, Op);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
