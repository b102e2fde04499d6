#include "job/factorization_options.hpp"

#include "cli/values.hpp"

namespace lusolve::cli {

void FactorizationOptions::declare(Options& declared) {
    declared.value("--pivot", "RULE", pivot, one_of(pivot_rules),
                   "partial (LAPACK's), tournament (for tall grids) or none");
    declared.value("--precision", "NAME", precision, one_of(precisions),
                   "native, or mixed: single-precision factors from the tensor cores, refined");
    declared.flag("--equilibrate", equilibrate, "Scale the rows and columns of A first");
    declared.flag("--no-precheck", no_precheck,
                  "Skip the scan for zero rows, zero columns, NaN and Inf");
}

}  // namespace lusolve::cli
