#include "factor/survey.hpp"

#include <algorithm>
#include <limits>

#include "comm/block_stream.hpp"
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
    const Window<T> block = BlockStream<T>(engine, A).load({0, A.rows()}, {column, column + 1});
    const auto entries = download(engine, Lane::lead, block.entries);
    const auto bad = std::ranges::find_if_not(entries, is_finite<T>);
    const Index mine =
        bad == entries.end() ? A.rows() : A.layout().rows.global(bad - entries.begin());
    return std::ranges::min(from_members(engine, mine));
}

/// The rows, the columns or both, each under its own weights, in one pass over A.
template <class T>
Survey measure(Engine& engine, const DeviceMatrix<T>& A, std::optional<Weights> for_rows,
               std::optional<Weights> for_columns) {
    const auto& [rows, cols] = A.layout();
    Kernels<T>& kernels = engine.kernels<T>();
    Queue& lead = engine.queue(Lane::lead);
    std::vector<Sizes> of_rows(for_rows ? rows.local_size() : 0);
    const Index width = for_columns ? cols.local_size() : 0;
    const auto memory = engine.memory().allocate<Sizes>(std::ssize(of_rows) + width, "norms");
    const View<Sizes> of_slab = dense_view(memory.get(), std::ssize(of_rows), 1);
    const View<Sizes> of_columns = dense_view(of_slab.data + of_slab.rows, width, 1);

    read_slabs(engine, A, [&](View<const T> slab, Range held) {
        if (held.empty()) return;
        if (for_columns) {
            kernels.survey_columns(lead, slab, for_slab(*for_columns, held),
                                   of_columns.data + held.begin);
        }
        if (!for_rows) return;
        kernels.survey_rows(lead, slab, for_slab(*for_rows, held), of_slab.data);
        std::ranges::transform(download(engine, Lane::lead, of_slab), of_rows, of_rows.begin(),
                               joined);
    });
    std::vector<Sizes> own_columns = download(engine, Lane::lead, of_columns);
    engine.synchronize();  // also with nothing to download: other ranks may await its transfers

    Survey found;
    if (for_rows) found.rows = combine(engine, rows, Scope::row, std::move(of_rows));
    if (for_columns) found.columns = combine(engine, cols, Scope::column, std::move(own_columns));
    return found;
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
        return measure(engine, A, Weights{.columns = scales.get()}, {}).rows;
    });
}

template <class T>
std::vector<Sizes> survey_columns(Engine& engine, const DeviceMatrix<T>& A,
                                  const std::vector<double>& row_scales) {
    return engine.call(survey_signature("surveying columns", A), [&] {
        const auto scales = upload_share(engine, A.layout().rows, row_scales);
        return measure(engine, A, {}, Weights{.rows = scales.get()}).columns;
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
        return largest_entry(measure(engine, LU, {}, Weights{.bottoms = diagonal.get()}).columns);
    });
}

template <class T>
Survey survey(Engine& engine, const DeviceMatrix<T>& A) {
    return engine.call(survey_signature("surveying a matrix", A), [&] {
        Survey found = measure(engine, A, Weights{}, Weights{});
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
