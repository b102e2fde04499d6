#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <optional>

#include <lusolve/lusolve.hpp>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace lusolve::python {

/// A context whose calls release the GIL, and end on Ctrl-C.
class Session {
public:
    /// Collective over a communicator, which is given by its Fortran handle. Or else alone.
    Session(std::optional<MPI_Fint> comm, ContextOptions options);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    Context& context() { return *context_; }

    /// Runs `work` without the GIL. What Python raises meanwhile comes before the library's Error.
    void run(const std::function<void()>& work);

    template <class Work>
    auto result_of(const Work& work) {
        std::optional<decltype(work())> result;
        run([&] { result.emplace(work()); });
        return std::move(result).value();
    }

    /// The same options, but they tell `progress`.
    FactorOptions observed(FactorOptions options);

    /// Any thread may say whether calls are to end.
    void set_stopping(bool stopping);

    bool ends_on_sigint = false;  ///< Only for Python's main thread.
    std::function<void(double)> progress;

private:
    std::atomic<int> stop_ = 0;
    std::exception_ptr raised_;  ///< By `progress`.
    pid_t process_ = getpid();
    std::unique_ptr<Context> context_;
};

}  // namespace lusolve::python
