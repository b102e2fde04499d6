// example_assembly [ORDER [THREADS]]
// Three ways to fill the boundary-element matrix of a wave that a sphere scatters, with their
// times: entry by entry, by blocks on the host's cores, and with a CUDA kernel. All give one
// solution.

#include <cmath>
#include <complex>
#include <cstdio>
#include <string>
#include <vector>

#include <lusolve/lusolve.hpp>

namespace {

using Complex = std::complex<double>;
using lusolve::Index;

constexpr double pi = 3.14159265358979323846;

/// The combined-field operator I/2 + D - i k S on the unit sphere, by Nystrom's method.
struct Helmholtz {
    const double3* points;
    double area;  ///< Of a point's patch, which for the point itself counts as a flat disc.
    double k;

    __host__ __device__ double2 operator()(Index i, Index j) const {
        if (i == j) return {0.5 - sqrt(area / pi) / 4, -k * sqrt(area / pi) / 2};
        const double3 p = points[i];
        const double3 q = points[j];
        const double r = sqrt(2 - 2 * (p.x * q.x + p.y * q.y + p.z * q.z));
        const double weight = area / (4 * pi * r);
        const double turn = k * (r / 2 - 1);
        double sine = 0;
        double cosine = 0;
        sincos(k * r, &sine, &cosine);
        return {weight * (-cosine / 2 - turn * sine), weight * (turn * cosine - sine / 2)};
    }

    Complex on_host(Index i, Index j) const {
        const double2 entry = (*this)(i, j);
        return {entry.x, entry.y};
    }
};

/// A thread takes one row, and strides across the columns.
__global__ void fill_block(Helmholtz entry, const Index* rows, Index row_count, const Index* cols,
                           Index col_count, double2* block, Index ld) {
    const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i >= row_count) return;
    for (Index j = blockIdx.y; j < col_count; j += gridDim.y) {
        block[i + j * ld] = entry(rows[i], cols[j]);
    }
}

void check(cudaError_t code) {
    if (code != cudaSuccess)
        throw lusolve::Error(lusolve::Status::resource, cudaGetErrorString(code));
}

std::vector<double3> spiral(Index n) {
    std::vector<double3> points(n);
    for (Index i = 0; i < n; ++i) {
        const double z = 1 - double(2 * i + 1) / double(n);
        const Complex around = std::polar(sqrt(1 - z * z), double(i) * pi * (3 - sqrt(5.0)));
        points[i] = {around.real(), around.imag(), z};
    }
    return points;
}

void fill_with_a_kernel(lusolve::Matrix<Complex>& A, Helmholtz entry) {
    A.fill_on_device([&](const lusolve::Block<Complex>& block, void* its_stream) {
        const auto stream = static_cast<cudaStream_t>(its_stream);
        const std::size_t bytes = A.rows() * sizeof(double3);
        double3* points = nullptr;
        check(cudaMallocAsync(&points, bytes, stream));
        check(cudaMemcpyAsync(points, entry.points, bytes, cudaMemcpyHostToDevice, stream));
        const dim3 grid((block.rows.size() + 255) / 256, 256);
        fill_block<<<grid, 256, 0, stream>>>(
            {points, entry.area, entry.k}, block.rows.data(), block.rows.size(), block.cols.data(),
            block.cols.size(), reinterpret_cast<double2*>(block.data), block.ld);
        check(cudaGetLastError());
        check(cudaFreeAsync(points, stream));
    });
}

bool compare(Index n, int threads) {
    lusolve::Context context(MPI_COMM_WORLD, {.backend = lusolve::BackendKind::cuda});
    const std::vector<double3> points = spiral(n);
    const double area = 4 * pi / double(n);
    const Helmholtz entry{points.data(), area, 2 * pi / (10 * sqrt(area))};
    lusolve::Matrix<Complex> A(context, n, n);
    lusolve::Matrix<Complex> x(context, n, 1);

    const auto solve_after = [&](const char* way, const std::function<void()>& fill) {
        x.fill([&](Index i, Index) { return std::polar(1.0, entry.k * points[i].z); });
        context.reset_figures();
        fill();
        lusolve::solve(A, x);
        const lusolve::Figures::Seconds seconds = context.figures().seconds;
        if (context.rank() == 0) {
            std::printf("%-16s %8.3f s, then %.3f s to factor\n", way, seconds.assemble,
                        seconds.factor);
        }
        return lusolve::norm(x);
    };
    const auto fill_block_on_host = [&](const lusolve::Block<Complex>& block) {
        for (Index j = 0; j < std::ssize(block.cols); ++j) {
            for (Index i = 0; i < std::ssize(block.rows); ++i) {
                block(i, j) = entry.on_host(block.rows[i], block.cols[j]);
            }
        }
    };
    const double by_entries = solve_after(
        "entry by entry", [&] { A.fill([&](Index i, Index j) { return entry.on_host(i, j); }); });
    const double by_blocks =
        solve_after("by blocks", [&] { A.fill_blocks(fill_block_on_host, {.threads = threads}); });
    const double by_kernel = solve_after("with a kernel", [&] { fill_with_a_kernel(A, entry); });
    return by_blocks == by_entries && std::abs(by_kernel / by_entries - 1) < 1e-9;
}

}  // namespace

int main(int argc, char** argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    int code = 1;
    try {
        if (compare(argc > 1 ? std::stol(argv[1]) : 4096, argc > 2 ? std::stoi(argv[2]) : 4))
            code = 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
    }
    MPI_Finalize();
    return code;
}
