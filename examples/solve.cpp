// The shortest use of lusolve: A from a formula, b from rank 0, and x back to rank 0.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <vector>

#include <lusolve/lusolve.hpp>

namespace {

using lusolve::Index;

/// With A(i, j) = min(i, j) + 1 and b a third of its last column, x is (0, ..., 0, 1/3).
bool solve(Index n) {
    std::vector<double> b(n);
    std::vector<double> x(n);
    for (Index i = 0; i < n; ++i) b[i] = double(i + 1) / 3;

    lusolve::Context context(MPI_COMM_WORLD);
    lusolve::Matrix<double> A(context, n, n);
    lusolve::Matrix<double> X(context, n, 1);
    A.fill([](Index i, Index j) { return double(std::min(i, j) + 1); });
    X.scatter(b.data(), n);
    const lusolve::SolveReport report = lusolve::solve(A, X);
    X.gather(x.data(), n);
    if (context.rank() != 0) return true;

    x.back() -= 1.0 / 3;
    const double error = std::abs(std::ranges::max(x, {}, [](double e) { return std::abs(e); }));
    std::cout << "error " << error << ", " << report.digits << " digits, rcond " << report.rcond
              << '\n';
    return error < 1e-9;
}

}  // namespace

int main(int argc, char** argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    int code = 0;
    try {
        code = solve(500) ? 0 : 1;
    } catch (const lusolve::Error& error) {  // the same on every rank
        std::cerr << error.what() << '\n';
        code = static_cast<int>(error.status());
    }
    MPI_Finalize();
    return code;
}
