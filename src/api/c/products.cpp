#include "api/c/handles.hpp"

using namespace lusolve;
using namespace lusolve::c;

static_assert(LUSOLVE_NORM_ONE == int(Norm::one) && LUSOLVE_NORM_INFINITY == int(Norm::infinity) &&
              LUSOLVE_NORM_LARGEST_ENTRY == int(Norm::largest_entry));

namespace {

template <class T>
T scalar_from(lusolve_scalar number, std::string_view name) {
    if constexpr (is_complex<T>) {
        return T(std::complex(number.real, number.imag));
    } else {
        if (number.imag != 0) refuse("{} is complex, but the matrices are real", name);
        return T(number.real);
    }
}

}  // namespace

lusolve_status lusolve_multiply(const lusolve_matrix* A, const lusolve_matrix* B, lusolve_matrix* C,
                                lusolve_op op, lusolve_scalar alpha, lusolve_scalar beta) {
    return collective(ranks_of(C, A, B), [&] {
        with_object(A, "A", [&]<class T>(const Matrix<T>& matrix) {
            multiply(matrix, matrix_of<T>(B, "B"), matrix_of<T>(C, "C"), op_from(op),
                     scalar_from<T>(alpha, "alpha"), scalar_from<T>(beta, "beta"));
        });
    });
}

lusolve_status lusolve_matrix_norm(const lusolve_matrix* A, int which, double* norm) {
    return with_matrix(A, [&](const auto& matrix) {
        using enum Norm;
        double& result = given(norm, "the norm");
        result = lusolve::norm(
            matrix, one_of(which, {frobenius, one, infinity, largest_entry}, "the kind of norm",
                           "LUSOLVE_NORM_FROBENIUS, _ONE, _INFINITY or _LARGEST_ENTRY"));
    });
}
