#include "lusolve/products.hpp"

#include "api/layouts.hpp"
#include "api/operation.hpp"
#include "factor/survey.hpp"
#include "solve/norm.hpp"
#include "solve/product.hpp"

namespace lusolve {
namespace {

using detail::MatrixState;

struct ProductLayouts {
    Layout A;
    Layout B;
    Layout C;
};

/// The matrix that stays in place keeps its layout if it can, and the others follow it.
ProductLayouts product_layouts(Op op, const MatrixState& A, const MatrixState& B,
                               const MatrixState& C) {
    using namespace detail;
    if (multiplies_at_c(op, B.rows(), B.cols())) {
        const Layout c = factoring_layout(C, 0, true);
        return {solving_layout(c, A), layout_above(c, B), c};
    }
    const Layout a = factoring_layout(A, 0, true);
    if (op == Op::none) {
        const Layout c = solving_layout(a, C);
        return {a, layout_above(c, B), c};
    }
    const Layout b = solving_layout(a, B);
    return {a, b, layout_above(b, C)};
}

template <class T>
std::string text_of(T number) {
    return fmt::format("{}{:+}i", std::real(number), std::imag(number));
}

template <class T>
double norm_of(Engine& engine, const DeviceMatrix<T>& A, Norm which) {
    if (which == Norm::frobenius) return frobenius_norm(engine, A);
    const std::vector<Sizes> lines =
        which == Norm::infinity ? survey_rows(engine, A) : survey_columns(engine, A);
    if (which == Norm::largest_entry || lines.empty()) return largest_entry(lines);
    return std::ranges::max(lines, {}, &Sizes::sum).sum;
}

}  // namespace

template <class T>
void multiply(const Matrix<T>& A, const Matrix<T>& B, Matrix<T>& C, Op op,
              std::type_identity_t<T> alpha, std::type_identity_t<T> beta) {
    using namespace detail;
    using Use = Operation::Use;
    Operation operation(state_of(C).context(), signature_for<T>("the product")
                                                   .with("op", static_cast<char>(op))
                                                   .with("alpha", text_of(alpha))
                                                   .with("beta", text_of(beta)));
    std::optional<MatrixState> a;
    std::optional<MatrixState> b;
    std::optional<MatrixState> c;
    operation.counts_as(&Figures::Seconds::multiply);
    operation.reads("A", state_of(A)).reads("B", state_of(B)).writes("C", state_of(C)).prepare([&] {
        check_op(op);
        require_shape(state_of(B), "B", op == Op::none ? A.cols() : A.rows(), B.cols());
        require_shape(state_of(C), "C", op == Op::none ? A.rows() : A.cols(), B.cols());
        const ProductLayouts layouts = product_layouts(op, state_of(A), state_of(B), state_of(C));
        a = operation.stage(state_of(A), layouts.A, Use::read, "A");
        b = operation.stage(state_of(B), layouts.B, Use::read, "B");
        c = operation.stage(state_of(C), layouts.C, beta == T{} ? Use::write : Use::update, "C");
    });
    operation.compute([&] {
        DeviceMatrix<T> result = c.value().on_device<T>();
        multiply(operation.engine(), alpha, op, a.value().on_device<T>(), b.value().on_device<T>(),
                 beta, result);
    });
}

template <class T>
double norm(const Matrix<T>& A, Norm which) {
    using namespace detail;
    Operation operation(state_of(A).context(),
                        signature_for<T>("the norm").with("its kind", static_cast<int>(which)));
    std::optional<MatrixState> a;
    operation.counts_as(&Figures::Seconds::multiply).reads("A", state_of(A)).prepare([&] {
        if (which > Norm::largest_entry) {
            throw Error(Status::invalid_input,
                        "the norm must be frobenius, one, infinity or largest_entry");
        }
        a = operation.stage(state_of(A), factoring_layout(state_of(A), 0, true),
                            Operation::Use::read, "A");
    });
    double found = 0;
    operation.compute([&] { found = norm_of(operation.engine(), a.value().on_device<T>(), which); },
                      found);
    return found;
}

#define INSTANTIATE(T)                                                                \
    template void multiply(const Matrix<T>&, const Matrix<T>&, Matrix<T>&, Op, T, T); \
    template double norm(const Matrix<T>&, Norm);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
