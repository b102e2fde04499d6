#include <cusolverDn.h>

#include "commands/bench/contender.hpp"
#include "device/cuda/cublas.hpp"
#include "device/cuda/cuda_check.hpp"
#include "device/cuda/cuda_queue.hpp"

namespace lusolve::bench {
namespace {

void check(cusolverStatus_t status) {
    if (status == CUSOLVER_STATUS_SUCCESS) return;
    throw failure(Status::resource, "cuSOLVER failed with status {}", static_cast<int>(status));
}

/// Calls cuSOLVER directly, so that it pays for nothing of ours.
template <class T>
class CusolverPeer : public Contender<T> {
public:
    CusolverPeer(Engine& engine, DeviceMatrix<T>& A) : engine_(engine), A_(A) {
        engine.device().bind();
        cusolverDnHandle_t handle = nullptr;
        check(cusolverDnCreate(&handle));
        handle_.reset(handle);
        check(cusolverDnSetStream(handle, stream()));
        cusolverDnParams_t parameters = nullptr;
        check(cusolverDnCreateParams(&parameters));
        parameters_.reset(parameters);

        const View<T> a = A.local();
        std::size_t host_bytes = 0;
        check(cusolverDnXgetrf_bufferSize(handle, parameters, a.rows, a.cols, type, a.data, a.ld,
                                          type, &work_bytes_, &host_bytes));
        host_work_.resize(host_bytes);
        Memory& memory = engine.memory();
        work_ = memory.allocate<std::byte>(static_cast<Index>(work_bytes_), "cuSOLVER");
        pivots_ = memory.allocate<std::int64_t>(a.rows, "cuSOLVER");
        info_ = memory.allocate<int>(1, "cuSOLVER");
    }

    std::string name() const override { return "cuSOLVER"; }
    Engine& engine() override { return engine_; }
    DeviceMatrix<T>& matrix() override { return A_; }

    void factor() override {
        const View<T> a = A_.local();
        finish(cusolverDnXgetrf(handle_.get(), parameters_.get(), a.rows, a.cols, type, a.data,
                                a.ld, pivots_.get(), type, work_.get(), work_bytes_,
                                host_work_.data(), host_work_.size(), info_.get()));
    }

    void solve(DeviceMatrix<T>& B) override {
        const View<T> a = A_.local();
        const View<T> b = B.local();
        finish(cusolverDnXgetrs(handle_.get(), parameters_.get(), CUBLAS_OP_N, a.rows, b.cols, type,
                                a.data, a.ld, pivots_.get(), type, b.data, b.ld, info_.get()));
    }

protected:
    cusolverDnHandle_t handle() { return handle_.get(); }

    static constexpr cudaDataType type = cublas::data_type<T>;

    cudaStream_t stream() { return CudaQueue::from(engine_.queue(Lane::lead)).stream(); }

    void finish(cusolverStatus_t status) {
        check(status);
        check_cuda(cudaStreamSynchronize(stream()), "running cuSOLVER");
    }

private:
    Engine& engine_;
    DeviceMatrix<T>& A_;
    CudaHandle<cusolverDnContext, cusolverDnDestroy> handle_;
    CudaHandle<cusolverDnParams, cusolverDnDestroyParams> parameters_;
    std::size_t work_bytes_ = 0;
    Buffer<std::byte> work_;
    std::vector<std::byte> host_work_;
    Buffer<std::int64_t> pivots_;
    Buffer<int> info_;
};

/// Refines by GMRES from TF32 factors, for one right-hand side.
template <class T>
class IrsPeer final : public CusolverPeer<T> {
public:
    IrsPeer(Engine& engine, DeviceMatrix<T>& A) : CusolverPeer<T>(engine, A), n_(narrow(A.rows())) {
        cusolverDnIRSParams_t parameters = nullptr;
        check(cusolverDnIRSParamsCreate(&parameters));
        parameters_.reset(parameters);
        check(cusolverDnIRSParamsSetRefinementSolver(parameters, CUSOLVER_IRS_REFINE_GMRES));
        check(cusolverDnIRSParamsSetSolverPrecisions(
            parameters, pick<T>(CUSOLVER_R_32F, CUSOLVER_R_64F, CUSOLVER_C_32F, CUSOLVER_C_64F),
            is_complex<T> ? CUSOLVER_C_TF32 : CUSOLVER_R_TF32));
        cusolverDnIRSInfos_t infos = nullptr;
        check(cusolverDnIRSInfosCreate(&infos));
        infos_.reset(infos);
        check(cusolverDnIRSXgesv_bufferSize(this->handle(), parameters, n_, 1, &work_bytes_));
        work_ = engine.memory().allocate<std::byte>(static_cast<Index>(work_bytes_), "cuSOLVER");
        x_ = engine.memory().allocate<T>(n_, "cuSOLVER");
        info_ = engine.memory().allocate<int>(1, "cuSOLVER");
    }

    std::string name() const override { return "cuSOLVER IRSXgesv, all in the solve"; }
    std::string refinement() const override {
        if (iterations_ < 0) return fmt::format("native, with code {}", iterations_);
        return fmt::format("{} iterations", iterations_);
    }
    void factor() override {}

    void solve(DeviceMatrix<T>& B) override {
        const View<T> a = this->matrix().local();
        check(cusolverDnIRSXgesv(this->handle(), parameters_.get(), infos_.get(), n_, 1, a.data,
                                 narrow(a.ld), B.local().data, n_, x_.get(), n_, work_.get(),
                                 work_bytes_, &iterations_, info_.get()));
        this->engine().queue(Lane::lead).copy(dense_view(x_.get(), n_, 1), B.local());
        this->finish(CUSOLVER_STATUS_SUCCESS);
    }

private:
    int n_;
    int iterations_ = 0;  ///< Or why it fell back, if negative.
    CudaHandle<cusolverDnIRSParams, cusolverDnIRSParamsDestroy> parameters_;
    CudaHandle<cusolverDnIRSInfos, cusolverDnIRSInfosDestroy> infos_;
    std::size_t work_bytes_ = 0;
    Buffer<std::byte> work_;
    Buffer<T> x_;
    Buffer<int> info_;
};

}  // namespace

template <class T>
std::unique_ptr<Contender<T>> make_cusolver(Engine& engine, DeviceMatrix<T>& A, bool irs) {
    if (irs) return std::make_unique<IrsPeer<T>>(engine, A);
    return std::make_unique<CusolverPeer<T>>(engine, A);
}

#define INSTANTIATE(T) \
    template std::unique_ptr<Contender<T>> make_cusolver(Engine&, DeviceMatrix<T>&, bool);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::bench
