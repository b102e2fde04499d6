#pragma once

#include <optional>
#include <string>
#include <vector>

#include "grid/index.hpp"
#include "grid/scalar.hpp"

namespace lusolve::bench {

/// The seconds of each timed run.
struct Timings {
    std::vector<double> seconds;

    double median() const;

    /// The slowest less the fastest, over the median.
    double spread() const;
};

/// How one contender did.
struct Measurements {
    struct Solve {
        Index nrhs = 0;
        Timings timings;
        std::string refinement;  ///< As the contender tells it.
        double residual = 0;     ///< HPL's.
    };

    std::string name;
    Timings factor;
    std::vector<Solve> solves;
    Timings checked;  ///< All of the first solve, with its checks. A peer has none.
    int digits = 0;
};

/// The contest for one matrix.
struct Result {
    ScalarType type = ScalarType::d;
    Index n = 0;
    double gemm_tflops = 0;     ///< Of all ranks together.
    double emulated_share = 0;  ///< Of our factorization.
    Measurements ours;
    std::optional<Measurements> peer;
};

/// A few lines for people.
std::string to_table(const Result& result);

/// `setting` says what was run, and on what.
std::string to_json(const std::vector<std::pair<std::string, std::string>>& setting,
                    const std::vector<Result>& results);

}  // namespace lusolve::bench
