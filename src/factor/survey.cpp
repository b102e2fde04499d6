#include "factor/survey.hpp"

#include <algorithm>
#include <limits>

#include "comm/replicate.hpp"

namespace lusolve {
namespace {

Sizes joined(Sizes a, Sizes b) {
    return {a.sum + b.sum, std::max(a.largest, b.largest)};
}

/// Joins the partial sizes for each local index of `axis` over the `across` ranks, which hold the
/// same indices, and returns the sizes for all global indices.
std::vector<Sizes> combine(Engine& engine, const Axis& axis, Scope across,
                           std::vector<Sizes> partial) {
    const ProcessGrid& grid = engine.grid();
    std::vector<Sizes> folded(axis.max_local_size());
    for (const auto& part : all_gather(engine.team(), grid.members(across), std::move(partial))) {
        std::ranges::transform(part, folded, folded.begin(), joined);
    }
    const Scope along = across == Scope::row ? Scope::column : Scope::row;
    const auto parts = all_gather(engine.team(), grid.members(along), std::move(folded));
    std::vector<Sizes> whole(axis.size);
    for (int owner = 0; owner < axis.procs; ++owner) {
        const Axis theirs = axis.seen_by(owner);
        theirs.for_each_run({0, theirs.local_size()}, [&](Range run, Index global) {
            std::copy_n(&parts[owner][run.begin], run.size(), &whole[global]);
        });
    }
    return whole;
}

template <class T>
Index first_row_not_finite(Engine& engine, const DeviceMatrix<T>& A, Index column) {
    const auto entries = download(engine, Lane::lead, A.part({0, A.rows()}, {column, column + 1}));
    const auto bad = std::ranges::find_if_not(entries, is_finite<T>);
    const Index mine =
        bad == entries.end() ? A.rows() : A.layout().rows.global(bad - entries.begin());
    return std::ranges::min(from_members(engine, mine));
}

/// Runs `kernel(Sizes*)` for this rank's indices of `axis`, and combines the results.
template <class Kernel>
std::vector<Sizes> measure(Engine& engine, const Axis& axis, Scope across, const Kernel& kernel) {
    const auto sizes = engine.memory().allocate<Sizes>(axis.local_size(), "norms");
    kernel(sizes.get());
    engine.synchronize();  // also with nothing to download: other ranks may await its transfers
    return combine(engine, axis, across,
                   download(engine, Lane::lead, dense_view(sizes.get(), axis.local_size(), 1)));
}

template <class T>
std::vector<Sizes> columns_through(Engine& engine, const DeviceMatrix<T>& A, Weights weights) {
    return measure(engine, A.layout().cols, Scope::column, [&](Sizes* sizes) {
        engine.kernels<T>().survey_columns(engine.queue(Lane::lead), A.local(), weights, sizes);
    });
}

template <class T>
Signature survey_signature(std::string_view call, const DeviceMatrix<T>& A) {
    return signature_for<T>(call).with("the matrix", A.layout());
}

}  // namespace

double largest_entry(const std::vector<Sizes>& lines) {
    return lines.empty() ? 0 : std::ranges::max(lines, {}, &Sizes::largest).largest;
}

bool all_finite(const std::vector<Sizes>& lines) {
    return std::ranges::all_of(lines, is_finite<double>, &Sizes::largest);
}

double largest_sum(const std::vector<Sizes>& lines) {
    const double norm = lines.empty() ? 0 : std::ranges::max(lines, {}, &Sizes::sum).sum;
    return all_finite(lines) ? std::min(norm, std::numeric_limits<double>::max()) : norm;
}

template <class T>
std::vector<Sizes> survey_rows(Engine& engine, const DeviceMatrix<T>& A,
                               const std::vector<double>& column_scales) {
    return engine.call(survey_signature("surveying rows", A), [&] {
        const auto scales = upload_share(engine, A.layout().cols, column_scales);
        return measure(engine, A.layout().rows, Scope::row, [&](Sizes* sizes) {
            engine.kernels<T>().survey_rows(engine.queue(Lane::lead), A.local(),
                                            {.columns = scales.get()}, sizes);
        });
    });
}

template <class T>
std::vector<Sizes> survey_columns(Engine& engine, const DeviceMatrix<T>& A,
                                  const std::vector<double>& row_scales) {
    return engine.call(survey_signature("surveying columns", A), [&] {
        const auto scales = upload_share(engine, A.layout().rows, row_scales);
        return columns_through(engine, A, {.rows = scales.get()});
    });
}

Buffer<Index> upload_diagonal(Engine& engine, const Layout& LU) {
    std::vector<Index> ends(LU.cols.size);
    for (Index j = 0; j < LU.cols.size; ++j) ends[j] = LU.rows.local(std::min(j + 1, LU.rows.size));
    return upload_share(engine, LU.cols, ends);
}

template <class T>
double largest_of_u(Engine& engine, const DeviceMatrix<T>& LU) {
    return engine.call(survey_signature("the pivot growth", LU), [&] {
        const Buffer<Index> diagonal = upload_diagonal(engine, LU.layout());
        return largest_entry(columns_through(engine, LU, {.bottoms = diagonal.get()}));
    });
}

template <class T>
Survey survey(Engine& engine, const DeviceMatrix<T>& A) {
    return engine.call(survey_signature("surveying a matrix", A), [&] {
        Survey found{survey_rows(engine, A), survey_columns(engine, A)};
        const auto bad =
            std::ranges::find_if_not(found.columns, is_finite<double>, &Sizes::largest);
        if (bad != found.columns.end()) {
            const Index column = bad - found.columns.begin();
            found.not_finite = {first_row_not_finite(engine, A, column), column};
        }
        return found;
    });
}

void require_finite(const Survey& survey, std::string_view name) {
    if (!survey.not_finite) return;
    throw failure(Status::invalid_input, "{} has a NaN or an infinity in row {}, column {}", name,
                  survey.not_finite->row + 1, survey.not_finite->col + 1);
}

void precheck(const Survey& survey, std::string_view name) {
    require_finite(survey, name);
    const auto require_nonzero = [&](const std::vector<Sizes>& sizes, std::string_view what) {
        const auto zero = std::ranges::find(sizes, 0.0, &Sizes::largest);
        if (zero == sizes.end()) return;
        const auto others = std::ranges::count(zero + 1, sizes.end(), 0.0, &Sizes::largest);
        throw failure(Status::singular,
                      "{} is singular: {} {} is all zeros{}; check how it was assembled", name,
                      what, zero - sizes.begin() + 1,
                      others > 0 ? fmt::format(", like {} more", others) : "");
    };
    require_nonzero(survey.rows, "row");
    require_nonzero(survey.columns, "column");
}

#define INSTANTIATE(T)                                                          \
    template Survey survey(Engine&, const DeviceMatrix<T>&);                    \
    template std::vector<Sizes> survey_rows(Engine&, const DeviceMatrix<T>&,    \
                                            const std::vector<double>&);        \
    template std::vector<Sizes> survey_columns(Engine&, const DeviceMatrix<T>&, \
                                               const std::vector<double>&);     \
    template double largest_of_u(Engine&, const DeviceMatrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
