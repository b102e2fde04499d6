#include "session.hpp"

#include <csignal>

#include <cxxabi.h>

namespace lusolve::python {
namespace {

/// While it lives, SIGINT sets a flag on its way to Python's handler, which cannot run before the
/// library returns. Within another, as from a callback, it does nothing.
class InterruptRelay {
public:
    explicit InterruptRelay(std::atomic<int>& stop) {
        if (flag != nullptr) return;
        sigaction(SIGINT, nullptr, &pythons);
        if (pythons.sa_handler == SIG_DFL || pythons.sa_handler == SIG_IGN) return;
        struct sigaction ours = pythons;
        ours.sa_flags |= SA_SIGINFO;
        ours.sa_sigaction = relay;
        flag = &stop;
        is_installed_ = sigaction(SIGINT, &ours, nullptr) == 0;
    }
    InterruptRelay(const InterruptRelay&) = delete;
    InterruptRelay& operator=(const InterruptRelay&) = delete;
    ~InterruptRelay() {
        if (!is_installed_) return;
        sigaction(SIGINT, &pythons, nullptr);
        flag = nullptr;
    }

private:
    static void relay(int signal, siginfo_t* info, void* context) {
        if ((pythons.sa_flags & SA_SIGINFO) != 0) {
            pythons.sa_sigaction(signal, info, context);
        } else {
            pythons.sa_handler(signal);
        }
        if (std::atomic<int>* const stop = flag) *stop = signal;
    }

    static inline struct sigaction pythons {};
    static inline std::atomic<std::atomic<int>*> flag = nullptr;
    bool is_installed_ = false;
};

/// At its exit, Python ends a daemon thread that asks for the GIL by unwinding it, which would
/// abort the process. So such a thread sleeps instead.
void take_gil(const std::function<void()>& ask) {
    try {
        ask();
    } catch (const abi::__forced_unwind&) {
        for (;;) pause();
    }
}

void run_signal_handlers() {
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
}

MPI_Comm communicator(MPI_Fint handle) {
    int initialized = 0;
    int finalized = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    if (initialized != 0 && finalized == 0) return MPI_Comm_f2c(handle);
    throw Error(Status::invalid_input,
                "the MPI of " LUSOLVE_MPIEXEC
                ", which lusolve was built with, is not running; does mpi4py use another?");
}

}  // namespace

Session::Session(std::optional<MPI_Fint> comm, ContextOptions options) {
    options.stop = &stop_;
    run([&] {
        context_ = std::make_unique<Context>(comm ? Context(communicator(*comm), options)
                                                  : Context::alone(options));
    });
}

// The child of a fork has none of the threads, and none of the GPU, that the context would wait
// for.
Session::~Session() {
    if (getpid() != process_) std::ignore = context_.release();
}

void Session::run(const std::function<void()>& work) {
    std::exception_ptr failure;
    {
        std::optional<InterruptRelay> relay;
        if (ends_on_sigint) relay.emplace(stop_);
        run_signal_handlers();
        PyThreadState* const thread = PyEval_SaveThread();
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
        }
        take_gil([&] { PyEval_RestoreThread(thread); });
    }
    if (raised_) std::rethrow_exception(std::exchange(raised_, nullptr));
    run_signal_handlers();
    if (failure) std::rethrow_exception(failure);
}

FactorOptions Session::observed(FactorOptions options) {
    if (!progress) return options;
    options.progress = [this](double done) {
        PyGILState_STATE state{};
        take_gil([&] { state = PyGILState_Ensure(); });
        try {
            if (!raised_) take_gil([&] { progress(done); });
        } catch (...) {
            raised_ = std::current_exception();
            set_stopping(true);
        }
        PyGILState_Release(state);
    };
    return options;
}

void Session::set_stopping(bool stopping) {
    stop_ = stopping ? SIGINT : 0;
}

}  // namespace lusolve::python
