#include "solve/factorization_options.hpp"

#include <array>

#include "cli/values.hpp"

namespace lusolve::cli {
namespace {

using Name = std::pair<std::string_view, std::string_view>;
constexpr std::array pivot_rules{Name{"partial", "partial"}};

}  // namespace

void FactorizationOptions::declare(Options& declared) {
    declared.value("--pivot", "RULE", pivot, one_of(pivot_rules), "partial, as in LAPACK");
    declared.value("--precision", "NAME", precision, one_of(precisions),
                   "native, or mixed: single-precision factors from the tensor cores, refined");
    declared.flag("--equilibrate", equilibrate, "Scale the rows and columns of A first");
    declared.flag("--no-precheck", no_precheck,
                  "Skip the scan for zero rows, zero columns, NaN and Inf");
}

}  // namespace lusolve::cli
