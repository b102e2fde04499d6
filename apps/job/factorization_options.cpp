#include "job/factorization_options.hpp"

#include "cli/values.hpp"

namespace lusolve::cli {

void FactorizationOptions::declare(Options& declared) {
    declared.value("--pivot", "RULE", pivot, one_of(pivot_rules),
                   "partial (LAPACK's), tournament (for tall grids, or to fit) or none");
    declared.value("--precision", "NAME", precision, one_of(precisions),
                   "native, or mixed: single-precision factors from the tensor cores, refined");
    declared.value("--products", "KIND", products, one_of(product_kinds),
                   "auto (the tensor cores, where faster and as accurate) or native");
    declared.flag("--equilibrate", equilibrate,
                  "Always scale A, and give the rcond of the scaled matrix");
    declared.flag("--allow-ill-conditioned", allow_ill_conditioned,
                  "Accept a result with a small residual but fewer than three right digits");
    declared.flag("--no-precheck", no_precheck,
                  "Skip the scan for zero rows, zero columns, NaN and Inf");
}

}  // namespace lusolve::cli
