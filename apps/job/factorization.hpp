#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "cli/memory_budget.hpp"
#include "factor/lu.hpp"
#include "job/task.hpp"
#include "lusolve/lusolve.hpp"

namespace lusolve::cli {

/// The factors of A, whether they are computed now, read from a file or kept from an earlier job.
/// Each step is collective, fills the report in, and skips what was done before or needs an A that
/// is not there.
template <class T>
class Factorization {
public:
    /// Allocates A and the workspace, or fails unless `other_bytes` fit beside them on this rank.
    Factorization(const Task& task, double other_bytes);
    Factorization(const Factorization&) = delete;
    Factorization& operator=(const Factorization&) = delete;

    /// Ends the trace, which would otherwise record all later jobs.
    ~Factorization();

    /// A matrix that goes with A.
    Matrix<T> new_matrix(Index cols) const;

    void read();

    /// Fills another matrix from its source, and scans it.
    void read(const Source& source, Matrix<T>& matrix, const char* activity);

    /// Makes room for a copy of A now, or fails and blames `purpose`.
    void insist_on_original(std::string_view purpose);

    /// Copies A, which the factors are about to overwrite, if that leaves `bytes_to_spare`.
    void keep_original(double bytes_to_spare);

    /// Starts the trace, and gets the factors.
    const Lu<T>& factor();

    /// Times work with the factors, which may find them singular after all.
    void solve(const std::function<void()>& work);

    /// Writes the trace, and then measures the condition, the pivot growth and the determinant.
    void assess();

    /// Once A is factored, this uses the factors up unless a copy of A was kept.
    const Matrix<T>& original();

    /// Throws `inaccurate` unless op(A) X = B, or without A unless X is finite. Uses `original`,
    /// and ruins B.
    void check(const Matrix<T>& X, Matrix<T>& B, Op op);

    /// Throws `inaccurate` unless it is.
    void check_finite(const Matrix<T>& X);

    /// These three fill the task's products in, as far as they were asked for.
    void write(const Matrix<T>& X, bool is_vector);
    void write_factors();
    void keep_factors();

private:
    /// What can outlast the job.
    struct Factored {
        Matrix<T> matrix;  ///< A, until the factors overwrite it.
        std::optional<Lu<T>> lu;
        std::optional<Precision> assessed;  ///< Of the factors, when the next three were measured.
        double rcond = 0;
        std::optional<double> growth;
        std::optional<LogDeterminant> determinant;
        std::string fallback;  ///< Why mixed precision was not even tried.
    };
    struct Original {
        Matrix<T> matrix;
        std::optional<double> infinity_norm;  ///< Each once it has been needed.
        std::optional<double> one_norm;
    };
    struct State {
        std::shared_ptr<Factored> factored;
        std::shared_ptr<Original> copy;
    };

    void allocate_copy();
    void eliminate();
    void read_factors();
    void fill(const Source& source, Matrix<T>& matrix, const char* activity);
    void note_precision();
    void note_fallback(const std::string& reason);
    void noting_singularity(const std::function<void()>& step);
    Precision precision() const;
    bool refines() const;
    double mixed_bytes() const;
    const Lu<T>& lu() const { return factored_->lu.value(); }

    /// The seconds that collective work takes on the slowest rank.
    double time(const std::function<void()>& work) const;

    /// What each rank has moved since this one had moved `before`.
    std::vector<Volume> traffic_since(Volume before) const;

    const Task& task_;
    const System& system_;
    Engine& engine_;
    Report& report_;
    Layout layout_;
    MemoryBudget budget_;
    std::string_view why_native_ = task_.why_native;
    std::shared_ptr<Factored> factored_;
    std::shared_ptr<Original> copy_;
    std::uint64_t fingerprint_ = 0;
    std::optional<LuPlan<T>> reserved_;  ///< Holds the workspace's place until A is factored.
};

}  // namespace lusolve::cli
