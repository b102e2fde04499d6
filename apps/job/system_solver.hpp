#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "driver/solver.hpp"
#include "driver/streaming.hpp"
#include "job/task.hpp"

namespace lusolve::cli {

/// A job's side of a Solver: reads what it works on, and reports what it did. The factors are
/// computed now, read from a file or kept from an earlier job. Each step is collective, and skips
/// what was done before or needs an A that is not there.
template <class T>
class SystemSolver {
public:
    /// Fails unless the checks fit on this rank beside matrices with `other_columns`, and A fits
    /// there too or can be streamed.
    SystemSolver(const Task& task, std::initializer_list<Index> other_columns);
    SystemSolver(const SystemSolver&) = delete;
    SystemSolver& operator=(const SystemSolver&) = delete;

    /// Ends the trace, which would otherwise record all later jobs.
    ~SystemSolver();

    /// One of those other matrices. They come before `read`, which takes the room that is left.
    DeviceMatrix<T> new_matrix(Index cols, std::string_view name) const;

    /// Reads A and scans it.
    void read();

    /// The same for right-hand sides.
    void read(const Source& source, DeviceMatrix<T>& B);

    /// Starts the trace, and gets the factors.
    void factor();

    /// Null if there is no A. `factor` may change where it is.
    const Original<T>* original() const;

    /// After `factor`.
    const Scaling& scaling() const { return solver().scaling(); }

    /// These two throw unless the result is accepted.
    Findings solve(const DeviceMatrix<T>& B, DeviceMatrix<T>& X, Op op);
    void invert(DeviceMatrix<T>& X);

    /// These three fill the task's products in, as far as they were asked for.
    void write(const DeviceMatrix<T>& X, bool is_vector);
    void write_factors();
    void keep_factors();

private:
    // What can outlast the job.
    struct Factored {
        DeviceMatrix<T> entries;  ///< A, or saved factors.
        std::optional<Solver<T>> solver;
        std::optional<LogDeterminant> determinant;
    };
    struct Given {                               ///< An A beside factors that were made elsewhere.
        std::optional<DeviceMatrix<T>> entries;  ///< Unless it is read again.
        Reference<T> reference;
    };
    struct State {
        std::shared_ptr<Factored> factored;
        std::shared_ptr<Given> given;
    };

    Solver<T>& solver() const { return state_.factored->solver.value(); }
    const Reference<T>* given() const { return state_.given ? &state_.given->reference : nullptr; }
    bool is_to_keep() const { return !task_.serving.keep_as.empty(); }
    FactorOptions options() const;
    Caller caller() const;

    DeviceMatrix<T> new_square(std::string_view name, Purpose purpose);
    void read_to_factor();
    void read_beside_factors();
    void read_factors();
    void fill_a(DeviceMatrix<T>& A);
    void fill(const Source& source, DeviceMatrix<T>& matrix, const char* activity);
    void scan(const Survey& of_a);
    void eliminate();
    Findings accept(const std::function<Findings()>& work);

    /// Runs collective work with the solver, and reports its history even if it fails.
    void drive(const std::function<void()>& work);
    void note_history(const History& before, double seconds);
    void note_findings(const Findings& findings);
    void note_singularity();

    /// What each rank has moved since this one had moved `before`.
    std::vector<Volume> traffic_since(Volume before) const;

    const Task& task_;
    const System& system_;
    Engine& engine_;
    Report& report_;
    Layout layout_;
    MemoryBudget budget_;
    MemoryPlan plan_;
    bool streams_ = false;  ///< Whether A and saved factors go to host memory.
    State state_;
    std::uint64_t fingerprint_ = 0;
};

}  // namespace lusolve::cli
