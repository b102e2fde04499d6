#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cli/session.hpp"
#include "io/factor_file.hpp"
#include "io/store.hpp"
#include "job/kept_factors.hpp"
#include "job/system.hpp"

namespace lusolve::cli {

/// What `serve` adds to a job's options.
struct ServeOptions {
    std::shared_ptr<const KeptFactors> kept;  ///< What --factors names, if that is no file.
    std::string keep_as;                      ///< The name to keep the factors under, or empty.
    bool takes_fingerprint = false;           ///< Of what the factors to keep are made from.
    bool writes = true;                       ///< False if an earlier run wrote the job's files.
};

/// What a job leaves. Its file is hidden until `commit`, and otherwise goes with this.
struct Outputs {
    std::string description;  ///< Of the system.
    std::unique_ptr<MatrixOutput> matrix;
    std::unique_ptr<FactorOutput> factors;
    std::shared_ptr<const KeptFactors> kept;

    /// Collective.
    void commit() const {
        if (matrix) matrix->commit();
        if (factors) factors->commit();
    }
};

/// All that is settled before the first entry is read.
struct Task {
    Session& session;
    Report& report;
    const Hardware& hardware;
    const System& system;
    FactorizationOptions options;
    bool fits;                    ///< On the devices, unless the factors are there already.
    Index right_hand_sides;       ///< That the factors are to be used for.
    std::string_view why_native;  ///< Why mixed factors of a double type will not do, if so.
    bool to_last_digit;           ///< Whether to refine beyond the promise.
    std::filesystem::path trace;  ///< Or empty.
    const ServeOptions& serving;
    Outputs& products;  ///< With the output that was asked for, still to be written.
};

}  // namespace lusolve::cli
