#include "factor/survey.hpp"

#include <algorithm>
#include <limits>

#include "comm/gather.hpp"
#include "comm/staging.hpp"

namespace lusolve {
namespace {

/// Folds the partial values for each local index of `axis` over the `across` ranks, which hold
/// the same indices, and returns the values for all global indices.
template <class Fold>
std::vector<double> combine(Context& context, const Axis& axis, Scope across,
                            std::vector<double> partial, const Fold& fold) {
    const ProcessGrid& grid = context.grid();
    std::vector<double> folded(axis.max_local_size());
    for (const auto& part : all_gather(context.team(), grid.members(across), std::move(partial))) {
        std::transform(part.begin(), part.end(), folded.begin(), folded.begin(), fold);
    }
    const Scope along = across == Scope::row ? Scope::column : Scope::row;
    const auto parts = all_gather(context.team(), grid.members(along), std::move(folded));
    std::vector<double> whole(axis.size);
    for (int owner = 0; owner < axis.procs; ++owner) {
        const Axis theirs = axis.seen_by(owner);
        theirs.for_each_run({0, theirs.local_size()}, [&](Range run, Index global) {
            std::copy_n(&parts[owner][run.begin], run.size(), &whole[global]);
        });
    }
    return whole;
}

template <class T>
Index first_row_not_finite(Context& context, const Matrix<T>& A, Index column) {
    const auto entries = download(context, Lane::lead, A.part({0, A.rows()}, {column, column + 1}));
    const auto bad = std::ranges::find_if_not(entries, is_finite<T>);
    const Index mine =
        bad == entries.end() ? A.rows() : A.layout().rows.global(bad - entries.begin());
    return std::ranges::min(all_gather(context.team(), mine));
}

}  // namespace

double Survey::infinity_norm() const {
    const double norm = row_sums.empty() ? 0 : std::ranges::max(row_sums);
    return not_finite ? norm : std::min(norm, std::numeric_limits<double>::max());
}

template <class T>
Survey survey(Context& context, const Matrix<T>& A) {
    return context.call(signature_for<T>("surveying a matrix").with("the matrix", A.layout()), [&] {
        const View<const T> local = A.local();
        const auto sums = context.memory().allocate<double>(local.rows, "row sums");
        const auto maxima = context.memory().allocate<double>(local.cols, "column maxima");
        context.kernels<T>().survey(context.queue(Lane::lead), local, sums.get(), maxima.get());
        auto row_sums = download(context, Lane::lead, dense_view(sums.get(), local.rows, 1));
        auto column_maxima = download(context, Lane::lead, dense_view(maxima.get(), local.cols, 1));

        Survey found{
            combine(context, A.layout().rows, Scope::row, std::move(row_sums), std::plus{}),
            combine(context, A.layout().cols, Scope::column, std::move(column_maxima),
                    [](double a, double b) { return std::max(a, b); })};
        const auto bad = std::ranges::find_if_not(found.column_maxima, is_finite<double>);
        if (bad != found.column_maxima.end()) {
            const Index column = bad - found.column_maxima.begin();
            found.not_finite = {first_row_not_finite(context, A, column), column};
        }
        return found;
    });
}

void require_finite(const Survey& survey, std::string_view name) {
    if (!survey.not_finite) return;
    throw Error(Status::invalid_input, "{} has a NaN or an infinity in row {}, column {}", name,
                survey.not_finite->row + 1, survey.not_finite->col + 1);
}

void precheck(const Survey& survey, std::string_view name) {
    require_finite(survey, name);
    const auto require_nonzero = [&](const std::vector<double>& sizes, std::string_view what) {
        const auto zero = std::ranges::find(sizes, 0.0);
        if (zero == sizes.end()) return;
        const auto others = std::count(zero + 1, sizes.end(), 0.0);
        throw Error(Status::singular,
                    "{} is singular: {} {} is all zeros{}; check how it was assembled", name, what,
                    zero - sizes.begin() + 1,
                    others > 0 ? fmt::format(", like {} more", others) : "");
    };
    require_nonzero(survey.row_sums, "row");
    require_nonzero(survey.column_maxima, "column");
}

#define INSTANTIATE(T) template Survey survey(Context&, const Matrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve
