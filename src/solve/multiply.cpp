#include "solve/multiply.hpp"

#include "comm/collectives.hpp"
#include "comm/replicate.hpp"
#include "solve/solve.hpp"

namespace lusolve {
namespace {

/// Columns of X that are multiplied at a time.
constexpr Index most_columns = 256;

void append(std::vector<Index>& list, Index first, Index count) {
    list.resize(list.size() + count);
    std::iota(list.end() - count, list.end(), first);
}

/// Turns rows of X that are laid out like A's rows into rows laid out like A's columns, and back.
template <class T>
class Realignment {
public:
    Realignment(Engine& engine, const Layout& A, Index width) : engine_(engine) {
        std::vector<std::vector<Index>> targets(A.rows.procs);
        std::vector<Index> lists;
        lists.reserve(2 * A.cols.local_size());
        A.cols.for_each_run({0, A.cols.local_size()}, [&](Range run, Index global) {
            while (!run.empty()) {
                const Index count = std::min(run.size(), A.rows.rest_of_block(global).size());
                append(targets[A.rows.owner(global)], run.begin, count);
                if (A.rows.owns(global)) append(lists, A.rows.local(global), count);
                run.begin += count;
                global += count;
            }
        });
        for (const auto& rows : targets) {
            targets_.push_back({std::ssize(lists), std::ssize(lists) + std::ssize(rows)});
            lists.insert(lists.end(), rows.begin(), rows.end());
        }
        lists_ = engine.memory().allocate<Index>(std::ssize(lists), "row lists");
        wire_ = engine.memory().allocate<T>(A.cols.local_size() * width, "a product");
        upload(engine, Lane::lead, lists, lists_.get());
    }

    /// Collective over the process column.
    void apply(View<const T> by_rows, View<T> by_columns) {
        Kernels<T>& kernels = engine_.kernels<T>();
        Queue& queue = engine_.queue(Lane::lead);
        for (int owner = 0; owner < std::ssize(targets_); ++owner) {
            const View<T> parcel = dense_view(wire_.get(), targets_[owner].size(), by_rows.cols);
            if (owner == engine_.grid().row()) {
                kernels.gather_rows(queue, by_rows, lists_.get(), parcel);
            }
            engine_.broadcast(Lane::lead, Scope::column, owner, parcel.bytes());
            kernels.scatter_rows(queue, parcel, lists_.get() + targets_[owner].begin, by_columns);
        }
    }

    /// Collective over the process column. Adds up its `by_columns` in the rows of `by_rows` that
    /// `apply` reads. `buffer` holds a packed `by_columns`.
    void sum_back(View<const T> by_columns, View<T> by_rows, T* buffer) {
        Kernels<T>& kernels = engine_.kernels<T>();
        Queue& queue = engine_.queue(Lane::lead);
        for (int owner = 0; owner < std::ssize(targets_); ++owner) {
            const View<T> parcel = dense_view(wire_.get(), targets_[owner].size(), by_rows.cols);
            kernels.gather_rows(queue, by_columns, lists_.get() + targets_[owner].begin, parcel);
            collect_sum(engine_, Lane::lead, Scope::column, owner, parcel, buffer);
            if (owner == engine_.grid().row()) {
                kernels.scatter_rows(queue, parcel, lists_.get(), by_rows);
            }
        }
    }

private:
    Engine& engine_;
    Buffer<Index> lists_;  ///< The rows that this rank gives, then where each process row's go.
    std::vector<Range> targets_;
    Buffer<T> wire_;
};

/// One rank's part in a product, for up to `width` columns at a time.
template <class T>
class Multiplier {
public:
    Multiplier(Engine& engine, const DeviceMatrix<T>& A, Form form, Index width)
        : engine_(engine), A_(A.local()), form_(form), realignment_(engine, A.layout(), width) {
        const auto buffer = [&](Index rows, Index cols) {
            return engine.memory().allocate<T>(packed_size(rows, cols), "a product");
        };
        wire_ = buffer(std::max(A_.rows, A_.cols), width);
        partial_sums_ = buffer(A_.rows, width);
        realigned_ = buffer(A_.cols, width);
        magnitudes_ = buffer(A_.rows, form.magnitudes ? std::min(most_columns, A_.cols) : 0);
    }

    /// Collective. R -= A X for `count` columns, of which only process column `home` has views.
    void subtract(int home, Index count, View<const T> X, View<T> R) {
        Queue& queue = engine_.queue(Lane::lead);
        const View<const T> shared =
            share(engine_, Lane::lead, Scope::row, home,
                  View<const T>{X.data, A_.rows, count, X.ld}, wire_.get());
        const View<T> by_columns = packed_view(realigned_.get(), A_.cols, count);
        const View<T> sum = packed_view(partial_sums_.get(), A_.rows, count);
        queue.zero(sum);
        if (form_.op == Op::none) {
            realignment_.apply(shared, by_columns);
            subtract_locally(by_columns, sum);
        } else {
            queue.zero(by_columns);
            subtract_locally(shared, by_columns);
            realignment_.sum_back(by_columns, sum, wire_.get());
        }
        collect_sum(engine_, Lane::lead, Scope::row, home, sum, wire_.get());
        if (home == engine_.grid().col()) engine_.kernels<T>().add(queue, sum, R);
    }

private:
    void subtract_locally(View<const T> X, View<T> R) {
        Kernels<T>& kernels = engine_.kernels<T>();
        Queue& queue = engine_.queue(Lane::lead);
        if (!form_.magnitudes) return kernels.subtract_product(queue, {A_, form_.op}, X, R);
        for_each_piece({0, A_.cols}, most_columns, [&](Range columns) {
            const View<T> piece = packed_view(magnitudes_.get(), A_.rows, columns.size());
            kernels.magnitudes(queue, A_.column_range(columns), piece);
            const bool flipped = form_.op != Op::none;
            kernels.subtract_product(queue, {piece, form_.op}, flipped ? X : X.row_range(columns),
                                     flipped ? R.row_range(columns) : R);
        });
    }

    Engine& engine_;
    View<const T> A_;
    Form form_;
    Realignment<T> realignment_;
    Buffer<T> wire_;
    Buffer<T> partial_sums_;
    Buffer<T> realigned_;
    Buffer<T> magnitudes_;
};

}  // namespace

template <class T>
void subtract_product(Engine& engine, const DeviceMatrix<T>& A, const DeviceMatrix<T>& X,
                      DeviceMatrix<T>& R, Form form) {
    const auto signature = signature_for<T>("a product")
                               .with("A", A.layout())
                               .with("X", X.layout())
                               .with("R", R.layout())
                               .with("the transposition", static_cast<char>(form.op));
    engine.call(signature, [&] {
        check_system(A.layout(), X.layout());
        if (R.layout() != X.layout()) {
            throw failure(Status::invalid_input, "X and B differ in layout");
        }
        const Axis& cols = X.layout().cols;
        const Index width = std::min(most_columns, cols.size);
        Multiplier<T> multiplier(engine, A, form, width);
        const Range all{0, X.rows()};
        for (Range piece; piece.end < cols.size;) {
            piece = {piece.end, std::min(piece.end + width, cols.rest_of_block(piece.end).end)};
            multiplier.subtract(cols.owner(piece.begin), piece.size(), X.part(all, piece),
                                R.part(all, piece));
        }
    });
}

template <class T>
Dense<T> negated_product(Engine& engine, const DeviceMatrix<T>& A, const Dense<T>& X, Form form) {
    const DeviceMatrix<T> given = beside(engine, A.layout(), X);
    DeviceMatrix<T> R(engine, given.layout(), "a few vectors");
    engine.queue(Lane::lead).zero(R.local());
    subtract_product(engine, A, given, R, form);
    return replicate(engine, R, {0, R.cols()});
}

template <class T>
void sum_columns(Engine& engine, const DeviceMatrix<T>& A, DeviceMatrix<T>& B, Op op) {
    engine.call(signature_for<T>("summing columns").with("B", B.layout()), [&] {
        DeviceMatrix<T> minus_ones(engine, B.layout(), "a vector of ones");
        const View<T> local = minus_ones.local();
        const std::vector<T> values(local.rows * local.cols, T{-1});
        upload(engine, Lane::lead, dense_view(values.data(), local.rows, local.cols), local);
        engine.queue(Lane::lead).zero(B.local());
        subtract_product(engine, A, minus_ones, B, {op});
    });
}

#define INSTANTIATE(T)                                                                         \
    template void subtract_product(Engine&, const DeviceMatrix<T>&, const DeviceMatrix<T>&,    \
                                   DeviceMatrix<T>&, Form);                                    \
    template Dense<T> negated_product(Engine&, const DeviceMatrix<T>&, const Dense<T>&, Form); \
    template void sum_columns(Engine&, const DeviceMatrix<T>&, DeviceMatrix<T>&, Op);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
