#include "scalapack/driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "scalapack/agreement.hpp"
#include "scalapack/arguments.hpp"
#include "scalapack/compute.hpp"
#include "scalapack/logbook.hpp"
#include "scalapack/messages.hpp"
#include "scalapack/session.hpp"

namespace lusolve::scalapack {
namespace {

/// One call on a rank of the grid. It tries the GPUs, the CPU and the program's own ScaLAPACK in
/// turn, and all ranks take each step together.
class Driver {
public:
    Driver(const Call& call, const Grid& grid, const Forward& forward)
        : call_(call), grid_(grid), forward_(forward), session_(Session::of(grid)) {}

    int run() {
        const double start = MPI_Wtime();
        const Outcome outcome = check_and_compute();
        if (session_.settings().log == LogLevel::info) {
            log_call(call_, grid_, outcome, MPI_Wtime() - start);
        }
        return outcome.info;
    }

private:
    Outcome check_and_compute() {
        const auto [info, backend] =
            agree(session_.cpu(), call_, grid_, session_.settings().backend);
        if (info != 0) {
            report_argument(grid_, call_.name(), info);
            return {info, "an illegal argument"};
        }
        if (call_.is_query()) return {0, "a workspace query"};
        if (call_.is_empty()) return {0, "nothing to do"};

        Outcome outcome = compute(backend);
        if (call_.routine == Routine::getrs && call_.B && outcome.info > 0) {
            // P?GETRS has no INFO for this: ScaLAPACK's divides by the zero.
            warn_once(fmt::format("U({0},{0}) is zero, so the solution is NaN", outcome.info));
            invalidate(session_.cpu(), call_.type, *call_.B);
            outcome.info = 0;
        }
        return outcome;
    }

    Outcome compute(BackendKind backend) {
        std::string why_not;
        Context* const gpus = session_.gpus_for(call_, backend, why_not);
        if (gpus == nullptr) return compute_on_cpu(why_not);
        const std::string how = gpus->computing_grid().text() + " GPU grid";
        try {
            if (call_.factors() && must_stream(*gpus, call_)) {
                return {stream(*gpus, backend), "on cuda", how + ", streamed"};
            }
            return {compute_on_copies(*gpus, call_, grid_, precision(), products()), "on cuda",
                    how};
        } catch (const RecoverableError& error) {
            leave_gpus(error);
            return compute_on_cpu("the GPUs failed");
        }
    }

    void leave_gpus(const Error& error) {
        warn_once(fmt::format("leaving the GPUs for the CPU: {}", error.what()));
        if (error.status() == Status::rank_lost) session_.give_up_gpus(error.what());
    }

    /// The factors are then in the caller's arrays. Where other ranks hold them than compute, the
    /// solve goes where a P?GETRS would.
    int stream(Context& context, BackendKind backend) {
        Call solve = call_;
        solve.routine = Routine::getrs;
        std::string unused;
        const bool has_solve = call_.right_sides() > 0;
        const bool stays = has_solve && (context.computing_grid() == context.grid() ||
                                         session_.gpus_for(solve, backend, unused) != nullptr);
        try {
            const int info = compute_streamed(context, call_, grid_, products(), stays);
            if (info != 0 || stays || !has_solve) return info;
        } catch (const RecoverableError& error) {
            leave_gpus(error);
        }
        try {
            return compute_in_place(session_.cpu(), solve, grid_, products());
        } catch (const RecoverableError& error) {
            throw Error(error);  // A is no longer as it was
        }
    }

    Outcome compute_on_cpu(const std::string& why) {
        const bool in_place = precision() == Precision::native && runs_in_place(call_, grid_);
        try {
            if (call_.factors() && must_stream(session_.cpu(), call_)) {
                return {stream(session_.cpu(), BackendKind::cpu), "on cpu", why + ", streamed"};
            }
            return {in_place
                        ? compute_in_place(session_.cpu(), call_, grid_, products())
                        : compute_on_copies(session_.cpu(), call_, grid_, precision(), products()),
                    "on cpu", why};
        } catch (const RecoverableError& error) {
            void* const original = dlsym(RTLD_NEXT, (call_.name() + '_').c_str());
            if (error.status() != Status::resource || original == nullptr) throw;
            warn_once(fmt::format("leaving the call to ScaLAPACK: {}", error.what()));
            return {forward_(original), "by ScaLAPACK", "no memory for a copy"};
        }
    }

    Precision precision() const {
        const bool solves = call_.routine == Routine::gesv && call_.right_sides() > 0;
        return solves ? session_.settings().precision : Precision::native;
    }

    Products products() const { return session_.settings().products; }

    /// For what all ranks know.
    void warn_once(const std::string& text) const {
        if (grid_.rank() == 0) warn(call_.name() + ": " + text);
    }

    const Call& call_;
    const Grid& grid_;
    const Forward& forward_;
    Session& session_;
};

}  // namespace

int run(const Call& call, const Forward& forward) noexcept {
    const Grid grid(call.A.whole.context);
    try {
        if (grid.has_this_rank()) return Driver(call, grid, forward).run();
        report_argument(grid, call.name(), outsiders_objection(call));
        return outsiders_objection(call);
    } catch (const Error& error) {
        end_job(call, grid, error);
    } catch (const std::exception& error) {
        end_job(call, grid, Error(Status::resource, error.what()));
    }
}

}  // namespace lusolve::scalapack
