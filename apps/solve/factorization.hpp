#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "cli/hardware.hpp"
#include "cli/memory_budget.hpp"
#include "cli/session.hpp"
#include "factor/lu.hpp"
#include "io/store.hpp"
#include "lusolve/lusolve.hpp"
#include "solve/system.hpp"

namespace lusolve::cli {

/// The options of every subcommand that factors a matrix.
struct FactorizationOptions {
    std::string_view pivot = "partial";
    Precision precision = Precision::native;
    bool equilibrate = false;
    bool no_precheck = false;
    std::filesystem::path trace;

    void declare(Options& declared);
};

/// All that is settled before the first entry is read.
struct Task {
    Session& session;
    const Hardware& hardware;
    const System& system;
    const FactorizationOptions& options;
    MatrixOutput* output;  ///< Takes the result, unless it is null. The caller commits it.
};

/// A, from its source to its factors. Each step is collective, and fills the report in.
template <class T>
class Factorization {
public:
    /// Allocates A and the workspace, or fails unless `other_bytes` fit beside them on this rank.
    Factorization(const Task& task, double other_bytes);

    /// A matrix that goes with A.
    Matrix<T> new_matrix(Index cols) const;

    void read();

    /// Fills another matrix from its source, and scans it.
    void read(const Source& source, Matrix<T>& matrix, const char* activity);

    /// Makes room for a copy of A now, or fails and blames `option`.
    void insist_on_original(std::string_view option);

    /// Copies A, which the factors are about to overwrite, if that leaves `bytes_to_spare`.
    void keep_original(double bytes_to_spare);

    /// Factors A, and starts the trace before that.
    const Lu<T>& factor();

    /// Times work with the factors, which may find them singular after all.
    void solve(const std::function<void()>& work);

    /// Writes the trace, and then measures the condition and the determinant.
    void assess();

    /// Once A is factored, this uses the factors up unless a copy of A was kept.
    const Matrix<T>& original();

    /// Throws `inaccurate` unless op(A) X = B. Uses `original`.
    void check(const Matrix<T>& X, const Matrix<T>& B, Op op);

    void write(const Matrix<T>& X, bool is_vector);

    /// The seconds that collective work takes on the slowest rank.
    double time(const std::function<void()>& work) const;

private:
    void fill(const Source& source, Matrix<T>& matrix, const char* activity);
    void note_precision();
    double mixed_bytes() const;
    void noting_singularity(const std::function<void()>& step);

    const Task& task_;
    Engine& engine_;
    Report& report_;
    Layout layout_;
    MemoryBudget budget_;
    std::optional<Matrix<T>> A_;
    std::optional<Matrix<T>> copy_;
    std::optional<LuPlan<T>> reserved_;  ///< Holds the workspace's place until A is factored.
    std::optional<Lu<T>> lu_;
};

}  // namespace lusolve::cli
