#include "solve/multiply.hpp"

#include "comm/collectives.hpp"
#include "comm/staging.hpp"
#include "solve/solve.hpp"

namespace lusolve {
namespace {

constexpr Lane lane = Lane::lead;

/// Columns of X that are multiplied at a time.
constexpr Index most_columns = 256;

/// Turns rows of X that are laid out like A's rows into rows laid out like A's columns.
template <class T>
class Realignment {
public:
    Realignment(Context& context, const Layout& A, Index width) : context_(context) {
        std::vector<std::vector<Index>> targets(A.rows.procs);
        std::vector<Index> lists;
        for (Index j = 0; j < A.cols.local_size(); ++j) {
            const Index global = A.cols.global(j);
            targets[A.rows.owner(global)].push_back(j);
            if (A.rows.owns(global)) lists.push_back(A.rows.local(global));
        }
        for (const auto& rows : targets) {
            targets_.push_back({std::ssize(lists), std::ssize(lists) + std::ssize(rows)});
            lists.insert(lists.end(), rows.begin(), rows.end());
        }
        lists_ = context.memory().allocate<Index>(std::ssize(lists), "row lists");
        wire_ = context.memory().allocate<T>(A.cols.local_size() * width, "a product");
        upload(context, lane, lists, lists_.get());
    }

    /// Collective over the process column.
    void apply(View<const T> by_rows, View<T> by_columns) {
        Kernels<T>& kernels = context_.kernels<T>();
        Queue& queue = context_.queue(lane);
        for (int owner = 0; owner < std::ssize(targets_); ++owner) {
            const View<T> parcel = dense_view(wire_.get(), targets_[owner].size(), by_rows.cols);
            if (owner == context_.grid().row())
                kernels.gather_rows(queue, by_rows, lists_.get(), parcel);
            context_.broadcast(lane, Scope::column, owner, parcel.bytes());
            kernels.scatter_rows(queue, parcel, lists_.get() + targets_[owner].begin, by_columns);
        }
    }

private:
    Context& context_;
    Buffer<Index> lists_;  ///< The rows that this rank gives, then where each process row's go.
    std::vector<Range> targets_;
    Buffer<T> wire_;
};

}  // namespace

template <class T>
void subtract_product(Context& context, const Matrix<T>& A, const Matrix<T>& X, Matrix<T>& R) {
    const auto signature = signature_for<T>("a product")
                               .with("A", A.layout())
                               .with("X", X.layout())
                               .with("R", R.layout());
    context.call(signature, [&] {
        check_system(A.layout(), X.layout());
        if (R.layout() != X.layout())
            throw Error(Status::invalid_input, "X and B differ in layout");
        const View<const T> local = A.local();
        const Axis& cols = X.layout().cols;
        const Index width = std::min(most_columns, cols.size);
        const auto buffer = [&](Index rows) {
            return context.memory().allocate<T>(packed_size(rows, width), "a product");
        };
        const auto wire = buffer(local.rows);
        const auto partial_sums = buffer(local.rows);
        const auto realigned = buffer(local.cols);
        Realignment<T> realignment(context, A.layout(), width);
        Queue& queue = context.queue(lane);

        for (Range piece; piece.end < cols.size;) {
            piece = {piece.end, std::min(piece.end + width, cols.rest_of_block(piece.end).end)};
            const int home = cols.owner(piece.begin);
            View<const T> mine{nullptr, local.rows, piece.size()};
            View<T> sum = packed_view(partial_sums.get(), local.rows, piece.size());
            if (home == cols.me) {
                mine = X.part({0, X.rows()}, piece);
                sum = R.part({0, R.rows()}, piece);
            } else {
                queue.zero(sum);
            }
            const View<T> operand = packed_view(realigned.get(), local.cols, piece.size());
            realignment.apply(share(context, lane, Scope::row, home, mine, wire.get()), operand);
            context.kernels<T>().subtract_product(queue, local, operand, sum);
            collect_sum(context, lane, home, sum, wire.get());
        }
    });
}

template <class T>
void sum_columns(Context& context, const Matrix<T>& A, Matrix<T>& B) {
    context.call(signature_for<T>("summing columns").with("B", B.layout()), [&] {
        Matrix<T> minus_ones(context, B.layout(), "a vector of ones");
        const View<T> local = minus_ones.local();
        const std::vector<T> values(local.rows * local.cols, T{-1});
        upload(context, lane, dense_view(values.data(), local.rows, local.cols), local);
        context.queue(lane).zero(B.local());
        subtract_product(context, A, minus_ones, B);
    });
}

#define INSTANTIATE(T)                                                                        \
    template void subtract_product(Context&, const Matrix<T>&, const Matrix<T>&, Matrix<T>&); \
    template void sum_columns(Context&, const Matrix<T>&, Matrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve
