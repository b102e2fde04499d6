// The caller's own device arrays, stream and current device.
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "api/contexts.hpp"
#include "device/cuda/cuda_queue.hpp"
#include "support/lapack.hpp"

namespace lusolve::testing {
namespace {

constexpr Index gpu_order = 300;

void must(cudaError_t code) {
    EXPECT_EQ(code, cudaSuccess) << cudaGetErrorString(code);
}

/// A caller's array on the context's GPU.
struct OnGpu {
    OnGpu(Context& context, const Dense<double>& whole, const Distribution& how)
        : host(context, whole, how),
          array(allocate(context.gpu().value(), bytes())),
          matrix(Matrix<double>::wrap(context, whole.rows, whole.cols, how, array.get(),
                                      host.array.rows, Location::device)) {
        must(cudaMemcpy(array.get(), host.array.entries.data(), bytes(), cudaMemcpyDefault));
    }

    static double* allocate(int gpu, std::size_t size) {
        void* memory = nullptr;
        must(cudaSetDevice(gpu));
        must(cudaMalloc(&memory, size));
        return static_cast<double*>(memory);
    }

    std::size_t bytes() const { return host.array.entries.size() * sizeof(double); }

    bool holds(const Dense<double>& whole) {
        must(cudaMemcpy(host.array.entries.data(), array.get(), bytes(), cudaMemcpyDefault));
        return host.holds(whole);
    }

    Wrapped<double> host;
    CudaHandle<double, cudaFree> array;
    Matrix<double> matrix;
};

/// Calls the driver, which unlike the runtime can tell "no device" from device 0.
template <class... Arguments>
int driver(const char* name, Arguments... arguments) {
    void* const function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

void* current_context() {
    void* context = nullptr;
    EXPECT_EQ(driver("cuCtxGetCurrent", &context), 0);
    return context;
}

bool has_opened(int gpu) {
    unsigned flags = 0;
    int active = 0;
    EXPECT_EQ(driver("cuDevicePrimaryCtxGetState", gpu, &flags, &active), 0);
    return active != 0;
}

class CallersGpu : public ::testing::Test {
protected:
    void SetUp() override {
        if (!on_gpu()) GTEST_SKIP() << "it needs LUSOLVE_TEST_BACKEND=cuda";
    }

    static void where_all_compute(const std::function<void(Context&)>& test) {
        on_each_context([&](Context& context) {
            if (context.computing_grid() == context.grid()) test(context);
        });
    }

    const Dense<double> a_ = random_matrix<double>(gpu_order, gpu_order, 1);
    const Dense<double> b_ = random_matrix<double>(gpu_order, 5, 2);
};

/// It can tell only in a process that has not used a GPU yet, so this file is linked first.
TEST_F(CallersGpu, IsNotOpenedByRanksThatDoNotCompute) {
    int gpus = 0;
    must(cudaGetDeviceCount(&gpus));
    const auto opened = [&] {
        int count = 0;
        for (int gpu = 0; gpu < gpus; ++gpu) count += has_opened(gpu) ? 1 : 0;
        return count;
    };
    EXPECT_EQ(opened(), 0);
    Context context(MPI_COMM_WORLD, {.timeout = 60, .gpu = 0});
    EXPECT_EQ(context.backend_reason(), "every rank has a GPU");
    EXPECT_EQ(context.computes(), world_rank() == 0);
    Wrapped<double> A(context, a_, {64});
    const auto lu = Lu<double>::in_place(A.matrix);
    expect_lapacks_factors(a_, gathered(context, A.matrix), {lu.pivots()});
    EXPECT_EQ(opened(), context.computes() ? 1 : 0);
}

TEST_F(CallersGpu, ArraysAreFactoredAndSolved) {
    where_all_compute([&](Context& context) {
        for (const Index block : {7, 128}) {
            OnGpu A(context, a_, {block});
            OnGpu B(context, b_, {block, 1});
            const auto lu = Lu<double>::in_place(A.matrix);
            lu.solve(B.matrix);
            const Dense<double> factors = gathered(context, A.matrix);
            const Dense<double> x = gathered(context, B.matrix);
            expect_lapacks_factors(a_, factors, {lu.pivots()});
            EXPECT_LT(norm(difference(x, lapack_solve(a_, b_))), 1e-10 * norm(x));
            EXPECT_TRUE(A.holds(factors));
            EXPECT_TRUE(B.holds(x));
        }
    });
}

TEST_F(CallersGpu, ArraysAreNotTakenForHostMemory) {
    where_all_compute([&](Context& context) {
        const OnGpu A(context, a_, {64});
        const auto mistaken =
            Matrix<double>::wrap(context, gpu_order, gpu_order, {64}, A.array.get(), A.matrix.ld());
        EXPECT_TRUE(throws(Status::invalid_input, "Location::device", [&] { Lu{mistaken}; }));
    });
}

TEST_F(CallersGpu, StreamIsWaitedFor) {
    where_all_compute([&](Context& context) {
        const OnGpu original(context, a_, {64});
        const OnGpu A(context, Dense<double>(gpu_order, gpu_order), {64});
        cudaStream_t own = nullptr;
        must(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
        for (cudaStream_t stream : {own, cudaStreamPerThread, cudaStream_t{}}) {
            must(cudaMemset(A.array.get(), 0, A.bytes()));
            must(cudaDeviceSynchronize());
            const auto dawdle = [](void*) {
                std::this_thread::sleep_for(std::chrono::milliseconds(200));
            };
            must(cudaLaunchHostFunc(stream, dawdle, nullptr));
            must(cudaMemcpyAsync(A.array.get(), original.array.get(), A.bytes(), cudaMemcpyDefault,
                                 stream));
            context.set_stream(stream);
            EXPECT_TRUE(same_bits(gathered(context, A.matrix), a_));
        }
        must(cudaStreamDestroy(own));
    });
}

/// A rank that is alone works on the caller's thread. With one GPU, "none" is the other device.
TEST_F(CallersGpu, CurrentDeviceStaysAsItWas) {
    int gpus = 0;
    must(cudaGetDeviceCount(&gpus));
    for (const bool has_one : {false, true}) {
        if (has_one) must(cudaSetDevice(gpus - 1));
        if (!has_one) driver("cuCtxSetCurrent", static_cast<void*>(nullptr));
        void* const before = current_context();
        {
            Context context(MPI_COMM_SELF, {.backend = BackendKind::cuda, .gpu = 0});
            EXPECT_EQ(current_context(), before);
            Lu(owned(context, a_)).rcond();
            EXPECT_EQ(current_context(), before);
            EXPECT_TRUE(
                throws(Status::singular, "zeros", [&] { Lu(Matrix<double>(context, 2, 2)); }));
            EXPECT_EQ(current_context(), before);
        }
        EXPECT_EQ(current_context(), before);
    }
}

TEST_F(CallersGpu, AFillGetsItsBlockAndItsIndicesOnTheDevice) {
    on_each_context([](Context& context) {
        const Dense<double> old = random_matrix<double>(50, 40, 1);
        Dense<double> part = random_matrix<double>(33, 21, 2);
        std::fill_n(&part(0, 20), 33, 0);  // which the callback leaves alone
        Matrix<double> A = owned(context, old, {8});
        std::vector<double> entries;
        A.submatrix(11, 4, 33, 21).fill_on_device([&](const Block<double>& block, void* stream) {
            const auto on_host = [](std::span<const Index> list) {
                std::vector<Index> copy(list.size());
                cudaMemcpy(copy.data(), list.data(), list.size_bytes(), cudaMemcpyDeviceToHost);
                return copy;
            };
            const std::vector<Index> rows = on_host(block.rows);
            for (const Index j : on_host(block.cols)) {
                for (const Index i : j < 20 ? rows : std::vector<Index>()) {
                    entries.push_back(part(i, j));
                }
            }
            const std::size_t bytes = rows.size() * sizeof(double);
            cudaMemcpy2DAsync(block.data, block.ld * sizeof(double), entries.data(), bytes, bytes,
                              entries.size() / rows.size(), cudaMemcpyHostToDevice,
                              static_cast<cudaStream_t>(stream));
        });
        EXPECT_TRUE(same_bits(gathered(context, A), with_block(old, 11, 4, part)));
    });
}

}  // namespace
}  // namespace lusolve::testing
