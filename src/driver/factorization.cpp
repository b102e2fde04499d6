#include "driver/factorization.hpp"

namespace lusolve {
namespace {

/// LAPACK's rule (LAQGE).
bool is_unbalanced(const std::vector<Sizes>& lines) {
    return std::ranges::min(lines, {}, &Sizes::largest).largest < 0.1 * largest_entry(lines);
}

/// Whether units would choose the pivots, or growth and cancellation could leave the range of F.
template <class F>
bool needs_scaling(const Survey& A) {
    if (A.not_finite || A.rows.empty() || A.rows.size() != A.columns.size()) return false;
    const double reach = std::ldexp(1.0, std::numeric_limits<Real<F>>::max_exponent / 8);
    const double largest = largest_entry(A.rows);
    return is_unbalanced(A.rows) || is_unbalanced(A.columns) || largest > reach ||
           largest < 1 / reach;
}

}  // namespace

template <class T>
template <class F>
Equilibration Factorization<T>::equilibrate(Engine& engine, const DeviceMatrix<T>& A,
                                            const Request<T>& request) {
    const auto& [original, survey, options, shuffles_columns] = request;
    if (!survey) return {};
    const bool is_guarded = options.safeguards || precision() == Precision::mixed;
    Equilibration found{{}, survey->columns};
    if (options.equilibrate || (is_guarded && needs_scaling<F>(*survey))) {
        found = find_scaling(engine, A, *survey);
    }
    figures.equilibrated = options.equilibrate;
    figures.one_norm_of_s = largest_sum(found.columns);
    figures.one_norm = options.equilibrate ? figures.one_norm_of_s : survey->one_norm();
    figures.largest_of_s = largest_entry(found.columns);
    return found;
}

#define INSTANTIATE_FOR(T, F)                                                                \
    template Equilibration Factorization<T>::equilibrate<F>(Engine&, const DeviceMatrix<T>&, \
                                                            const Request<T>&);
#define INSTANTIATE(T) INSTANTIATE_FOR(T, T)
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
INSTANTIATE_FOR(double, float)
INSTANTIATE_FOR(std::complex<double>, std::complex<float>)
#undef INSTANTIATE
#undef INSTANTIATE_FOR

}  // namespace lusolve
