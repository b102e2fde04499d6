#include "solve/iterate.hpp"

#include "solve/equilibrate.hpp"

namespace lusolve {

template <class T>
Iterate<T>::Iterate(Engine& engine, const Original<T>& A, const Scaling& scaling, Op op,
                    const Layout& batch, Summation summation)
    : engine_(engine),
      layout_(batch),
      summation_(summation),
      scaling_(scaling.after(op)),
      relative_scales_(scaling_.columns),
      system_(engine, A, scaling, op, batch, summation),
      memory_(engine.memory().allocate<V>(
          packed_size(batch.rows.local_size(), blocks * batch.cols.local_size()), "refinement")) {
    const auto largest = double(range_of(relative_scales_).second);
    for (double& factor : relative_scales_) factor /= largest;
}

template <class T>
auto Iterate<T>::matrix(Block first, Index count) const -> DeviceMatrix<V> {
    const Index width = layout_.cols.local_size();
    Layout layout = layout_;
    layout.cols.block = layout.cols.size *= count;
    return {layout, packed_view(memory_.get(), layout_.rows.local_size(), blocks * width)
                        .column_range({first * width, (first + count) * width})};
}

template <class T>
void Iterate<T>::widen(View<const T> from, Block to) {
    if constexpr (std::is_same_v<T, V>) {
        lead().copy(from, view(to));
    } else {
        kernels().promote(lead(), from, view(to));
    }
}

template <class T>
void Iterate<T>::load(const DeviceMatrix<T>* B, const DeviceMatrix<T>& X, Range columns,
                      bool restarted) {
    const Range all{0, X.rows()};
    DeviceMatrix<V> sides = matrix(right);
    if (B != nullptr) {
        widen(B->part(all, columns), right);
    } else {
        Dense<V> ones(X.rows(), columns.size());
        for (Index j = 0; j < ones.cols; ++j) ones(columns.begin + j, j) = 1;
        assign(engine_, ones, sides);
    }
    DeviceMatrix<V> Y = matrix(head);
    widen(X.part(all, columns), head);
    lead().zero(view(tail));

    std::vector<Sizes> of_y;
    if (!restarted) of_y = survey_columns(engine_, Y, reciprocals(scaling_.columns));
    units_ = scale_right_hand_sides(engine_, scaling_.rows, sides, of_y);
    given_ = survey_columns(engine_, sides, reciprocals(scaling_.rows));
    scale(engine_, {reciprocals(scaling_.columns), reciprocals(units_)}, Y);
    if (!restarted) return;
    const std::vector<Sizes> sizes = survey_columns(engine_, Y);
    for (Index j = 0; j < Y.cols(); ++j) {
        if (std::isinf(sizes[j].largest)) lead().zero(Y.part(all, {j, j + 1}));
    }
}

template <class T>
void Iterate<T>::load_scaled(const Dense<V>& B, const Dense<V>& Y) {
    for (const auto& [whole, block] : {std::pair{&B, right}, std::pair{&Y, head}}) {
        DeviceMatrix<V> spread = matrix(block);
        assign(engine_, *whole, spread);
    }
    lead().zero(view(tail));
    units_.assign(B.cols, 1);
    given_.assign(B.cols, {});
}

template <class T>
void Iterate<T>::store(DeviceMatrix<T>& X, Range columns) {
    const View<T> to = X.part({0, X.rows()}, columns);
    const auto rows = upload_share(engine_, layout_.rows, scaling_.columns);
    const auto units = upload_share(engine_, layout_.cols, units_);
    if constexpr (std::is_same_v<T, V>) {
        lead().copy(view(head), to);
        kernels().scale(lead(), {rows.get(), units.get()}, to);
    } else {
        kernels().demote(lead(), {rows.get(), units.get()}, view(head), to);
    }
}

template <class T>
auto Iterate<T>::multiply() -> std::optional<Sums<V>> {
    if (summation_ == Summation::plain) {
        system_.negated_product(view(head), view(residual));
        kernels().add(lead(), view(right), view(residual));
        system_.negated_terms(view(head), view(terms));
        kernels().magnitudes(lead(), view(terms), view(ratio));
        return std::nullopt;
    }
    const Sums<V> both = system_.negated_sums(view(head, 2), 2);
    const Sums<V> of_heads = both.block({0, both.heads.rows}, {0, both.heads.cols / 2});
    kernels().add_doubled(lead(), view(right), of_heads.heads, of_heads.tails);
    lead().copy(of_heads.heads, view(residual));
    lead().copy(of_heads.sizes, view(ratio));
    return both;
}

template <class T>
std::vector<ColumnErrors> Iterate<T>::measure() {
    const std::optional<Sums<V>> sums = multiply();
    kernels().magnitudes(lead(), view(right), view(terms));
    kernels().add(lead(), view(ratio), view(terms));
    const auto divide_by_terms = [&](Block into) {
        lead().copy(view(terms), view(into));
        kernels().ratios(lead(), view(residual), view(into));
    };
    divide_by_terms(head_ratio);
    const auto r = survey_columns(engine_, matrix(residual), reciprocals(scaling_.rows));
    if (sums) {
        // The tails' own products are so small that their heads will do.
        const Index width = layout_.cols.local_size();
        kernels().add(lead(), sums->heads.column_range({width, 2 * width}), view(residual));
        kernels().add(lead(), sums->tails.column_range({0, width}), view(residual));
    }
    divide_by_terms(ratio);

    const Index count = layout_.cols.size;
    const auto all = survey_columns(engine_, matrix(residual, blocks - residual));
    const auto y = survey_columns(engine_, matrix(head), relative_scales_);
    const long double largest_scale = range_of(scaling_.columns).second;
    std::vector<ColumnErrors> columns(count);
    for (Index j = 0; j < count; ++j) {
        const auto of = [&](Block block) { return all[(block - residual) * count + j]; };
        const long double unit = units_[j];
        columns[j] = {.residual = of(residual),
                      .terms = of(terms),
                      .worst_ratio = of(ratio).largest,
                      .backward = of(head_ratio).largest,
                      .size = y[j].largest,
                      .x = unit * largest_scale * y[j].largest,
                      .b = unit * given_[j].largest,
                      .r = unit * r[j].largest};
    }
    return columns;
}

template <class T>
void Iterate<T>::add(View<const V> D) {
    if (summation_ == Summation::plain) return kernels().add(lead(), D, view(head));
    kernels().add_doubled(lead(), D, view(head), view(tail));
}

template <class T>
std::vector<Sizes> Iterate<T>::residual_bounds(const std::vector<double>& factors) {
    DeviceMatrix<V> bounds = matrix(terms);
    scale(engine_, {.columns = std::vector(factors.size(), noise())}, bounds);
    kernels().magnitudes(lead(), view(residual), view(ratio));
    kernels().add(lead(), view(ratio), bounds.local());
    return survey_rows(engine_, bounds, factors);
}

// Rounding errors add up as in a random walk, far below the n epsilon that is proven.
template <class T>
double Iterate<T>::noise() const {
    const double plain = std::sqrt(double(layout_.rows.size) + 16) * unit_roundoff<V>;
    return summation_ == Summation::plain ? plain : 4 * plain * unit_roundoff<V>;
}

#define INSTANTIATE(T) template class Iterate<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
