// product_rate ORDER
// Times lusolve::multiply beside cuBLAS, on one GPU and on the same arrays. A measurement, not a
// test.
#include <fmt/format.h>

#include "comm/protocol/pacing.hpp"
#include "device/cuda/cublas.hpp"
#include "device/cuda/cuda_check.hpp"
#include "grid/generator.hpp"
#include "lusolve/lusolve.hpp"

namespace lusolve {
namespace {

template <class T>
void compare(Context& context, cublasHandle_t handle, Index n, Op op) {
    Matrix<T> A(context, n, n);
    Matrix<T> B(context, n, n);
    Matrix<T> C(context, n, n);
    const auto randomize = [n](const Block<T>& block) {
        for (Index j = 0; j < std::ssize(block.cols); ++j) {
            auto* const column = reinterpret_cast<Real<T>*>(&block(0, j));
            for (Index i = 0; i < parts_of<T> * std::ssize(block.rows); ++i) {
                column[i] = Real<T>(Generator{}.entry(2 * block.rows[0] + i, block.cols[j], n, 0));
            }
        }
    };
    A.fill_blocks(randomize, {.threads = 8});
    B.copy_from(A);
    const auto view = [](Matrix<T>& M) { return View<T>{M.data(), M.rows(), M.cols(), M.ld()}; };

    double ours = INFINITY;
    double theirs = INFINITY;
    for (int run = 0; run < 4; ++run) {
        Stopwatch clock;
        multiply(A, B, C, op, 2, 0.5);
        ours = std::min(ours, clock.lap());
        cublas::multiply(handle, T{2}, {view(A), op}, view(B), T{0.5}, view(C));
        check_cuda(cudaDeviceSynchronize(), "multiplying");
        theirs = std::min(theirs, clock.lap());
    }
    fmt::print("{} {}, op {}: {:.1f} ms, cuBLAS {:.1f} ms: {:.1f}% of its rate\n",
               letter_of(type_of<T>), n, char(op), 1e3 * ours, 1e3 * theirs, 100 * theirs / ours);
}

}  // namespace
}  // namespace lusolve

int main(int argc, char** argv) try {
    using namespace lusolve;
    const Index n = argc > 1 ? std::stol(argv[1]) : 16384;
    Context context = Context::alone({.backend = BackendKind::cuda});
    cublasHandle_t handle = nullptr;
    cublas::check(cublasCreate(&handle), "starting");
    for (const Op op : {Op::none, Op::adjoint}) {
        compare<double>(context, handle, n, op);
        compare<std::complex<double>>(context, handle, n, op);
    }
    cublasDestroy(handle);
    return 0;
} catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
}
