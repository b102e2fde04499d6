// The sixteen routines, with the Fortran interface of a ScaLAPACK whose integers have 32 bits.
#include <cctype>
#include <complex>

#include "scalapack/arguments.hpp"
#include "scalapack/driver.hpp"

namespace lusolve::scalapack {
namespace {

/// Runs a call whose routine was given `arguments`, which are kept in case ScaLAPACK must make it.
template <class... Arguments>
void run_with(const Call& call, int* info, Arguments... arguments) {
    *info = run(call, [&](void* routine) {
        reinterpret_cast<void (*)(Arguments...)>(routine)(arguments...);
        return *info;
    });
}

/// TRANS, whose hidden length is not read: C programs often leave it out.
Op to_op(const char* trans) {
    return Op(std::tolower(static_cast<unsigned char>(*trans)));
}

/// WORK and IWORK are never used, but ScaLAPACK's sizes are asked for and answered all the same.
template <class T>
void answer_workspace(const Submatrix& A, T* work, int* iwork) {
    const auto needed = needed_workspace(A, Grid(A.whole.context));
    if (!needed) return;
    *work = static_cast<decltype(std::real(*work))>(needed->scalars);
    *iwork = int(needed->integers);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#define DEFINE_ROUTINES(x, T)                                                                    \
    extern "C" LUSOLVE_API void p##x##getrf_(const int* m, const int* n, T* A, const int* ia,    \
                                             const int* ja, const Descriptor* desc_a, int* ipiv, \
                                             int* info) {                                        \
        const Call call{#x[0], Routine::getrf, {*m, *n, A, *ia, *ja, *desc_a}, ipiv};            \
        run_with(call, info, m, n, A, ia, ja, desc_a, ipiv, info);                               \
    }                                                                                            \
                                                                                                 \
    extern "C" LUSOLVE_API void p##x##getrs_(                                                    \
        const char* trans, const int* n, const int* nrhs, T* A, const int* ia, const int* ja,    \
        const Descriptor* desc_a, int* ipiv, T* B, const int* ib, const int* jb,                 \
        const Descriptor* desc_b, int* info) {                                                   \
        Call call{#x[0], Routine::getrs, {*n, *n, A, *ia, *ja, *desc_a}, ipiv};                  \
        call.B = {*n, *nrhs, B, *ib, *jb, *desc_b};                                              \
        call.op = to_op(trans);                                                                  \
        run_with(call, info, trans, n, nrhs, A, ia, ja, desc_a, ipiv, B, ib, jb, desc_b, info,   \
                 std::size_t{1});                                                                \
    }                                                                                            \
                                                                                                 \
    extern "C" LUSOLVE_API void p##x##gesv_(const int* n, const int* nrhs, T* A, const int* ia,  \
                                            const int* ja, const Descriptor* desc_a, int* ipiv,  \
                                            T* B, const int* ib, const int* jb,                  \
                                            const Descriptor* desc_b, int* info) {               \
        Call call{#x[0], Routine::gesv, {*n, *n, A, *ia, *ja, *desc_a}, ipiv};                   \
        call.B = {*n, *nrhs, B, *ib, *jb, *desc_b};                                              \
        run_with(call, info, n, nrhs, A, ia, ja, desc_a, ipiv, B, ib, jb, desc_b, info);         \
    }                                                                                            \
                                                                                                 \
    extern "C" LUSOLVE_API void p##x##getri_(                                                    \
        const int* n, T* A, const int* ia, const int* ja, const Descriptor* desc_a, int* ipiv,   \
        T* work, const int* lwork, int* iwork, const int* liwork, int* info) {                   \
        Call call{#x[0], Routine::getri, {*n, *n, A, *ia, *ja, *desc_a}, ipiv};                  \
        call.workspace = {*lwork, *liwork};                                                      \
        run_with(call, info, n, A, ia, ja, desc_a, ipiv, work, lwork, iwork, liwork, info);      \
        answer_workspace(call.A, work, iwork);                                                   \
    }

DEFINE_ROUTINES(s, float)
DEFINE_ROUTINES(d, double)
DEFINE_ROUTINES(c, std::complex<float>)
DEFINE_ROUTINES(z, std::complex<double>)
// NOLINTEND(readability-identifier-naming)

}  // namespace lusolve::scalapack
