#include "api/assemble.hpp"
#include "api/copy_between.hpp"
#include "api/files.hpp"
#include "api/fill.hpp"
#include "api/operation.hpp"

namespace lusolve {
namespace {

using detail::Access;
using detail::ContextState;
using detail::MatrixState;
using detail::Operation;
using detail::state_of;

Signature signature_of(std::string_view call, ScalarType type) {
    return Signature(call).with("the type", letter_of(type));
}

std::shared_ptr<MatrixState> zeros(const std::shared_ptr<ContextState>& context, ScalarType type,
                                   Index rows, Index cols, Distribution how) {
    if (how.row_block == 0) how.row_block = context->good_block(rows);
    Engine& engine = context->engine();
    Operation operation(context,
                        signature_of("making a matrix", type)
                            .with("the matrix", detail::layout_on(engine.grid(), rows, cols, how)));
    std::shared_ptr<MatrixState> matrix;
    operation.prepare([&] {
        const Layout layout = detail::checked_layout(engine.grid(), rows, cols, how);
        matrix =
            std::make_shared<MatrixState>(MatrixState::allocate(context, type, layout, "a matrix"));
        engine.queue(Lane::lead).zero(matrix->spread().held());
    });
    return matrix;
}

/// Of an array that `root` holds whole, with the shape and type of `matrix`.
Spread whole_on(int root, const MatrixState& matrix, const void* array, Index ld) {
    const Team& team = matrix.context()->team();
    if (root < 0 || root >= team.size()) {
        throw failure(Status::invalid_input, "the root is rank {}, but there are {} ranks", root,
                      team.size());
    }
    const ProcessGrid grid({1, 1}, team.rank(), {root});
    const Distribution one_block{std::max<Index>({matrix.rows(), matrix.cols(), 1})};
    Spread whole = spread_of(grid, detail::layout_on(grid, matrix.rows(), matrix.cols(), one_block),
                             matrix.spread().entry_bytes);
    whole.array = static_cast<std::byte*>(const_cast<void*>(array));
    whole.ld = ld;
    detail::check_array(whole);
    if (matrix.context()->gpu() && !whole.held().empty() && !is_on_host(array)) {
        throw Error(Status::invalid_input, "the whole matrix must be in host memory");
    }
    return whole;
}

void scatter_bytes(const void* array, Index ld, int root, const MatrixState& to) {
    Operation operation(to.context(),
                        signature_of("scattering a matrix", to.type()).with("the root", root));
    std::optional<Spread> whole;
    operation.writes("the matrix", to).prepare([&] { whole = whole_on(root, to, array, ld); });
    operation.run([&] { to.context()->redistributor().copy(whole.value(), to.spread()); });
}

void gather_bytes(const MatrixState& from, void* array, Index ld, int root) {
    Operation operation(from.context(),
                        signature_of("gathering a matrix", from.type()).with("the root", root));
    std::optional<Spread> whole;
    operation.reads("the matrix", from).prepare([&] { whole = whole_on(root, from, array, ld); });
    operation.run([&] { from.context()->redistributor().copy(from.spread(), whole.value()); });
}

void copy_bytes(const MatrixState& from, const MatrixState& to) {
    Operation operation(to.context(), signature_of("copying a matrix", to.type()));
    operation.reads("the original", from).writes("the copy", to).prepare([&] {
        detail::require_shape(to, "the copy", from.rows(), from.cols());
    });
    operation.run([&] { to.context()->redistributor().copy(from.spread(), to.spread()); });
}

Index global_index(const Stretch& stretch, Index local) {
    const Range held = stretch.held();
    if (local < 0 || local >= held.size()) {
        throw failure(Status::invalid_input, "{} is no local index: this rank has {}", local,
                      held.size());
    }
    return stretch.axis.global(held.begin + local) - stretch.range.begin;
}

std::optional<Index> local_index(const Stretch& stretch, Index global) {
    if (global < 0 || global >= stretch.size() || stretch.owner(global) != stretch.axis.me) {
        return std::nullopt;
    }
    return stretch.part({0, global}).held().size();
}

void zero_bytes(const MatrixState& matrix) {
    Operation operation(matrix.context(), signature_of("zeroing a matrix", matrix.type()));
    operation.writes("the matrix", matrix).prepare();
    operation.run([&] {
        const View<std::byte> held = matrix.spread().held();
        if (matrix.is_on_device()) return operation.engine().queue(Lane::lead).zero(held);
        for (Index j = 0; j < held.cols && !held.empty(); ++j) {
            std::fill_n(&held(0, j), held.rows, std::byte{});
        }
    });
}

}  // namespace

template <class T>
Matrix<T>::Matrix(Context& context, Index rows, Index cols, const Distribution& distribution)
    : state_(zeros(Access::state(context), type_of<T>, rows, cols, distribution)) {}

template <class T>
Matrix<T>::Matrix(std::shared_ptr<MatrixState> state) : state_(std::move(state)) {}

template <class T>
Matrix<T> Matrix<T>::wrap(Context& context, Index rows, Index cols,
                          const Distribution& distribution, T* local, Index ld, Location location) {
    return Matrix(std::make_shared<MatrixState>(MatrixState::wrap(
        Access::state(context), type_of<T>, rows, cols, distribution, local, ld, location)));
}

template <class T>
Matrix<T>::Matrix(Matrix&& other) noexcept = default;

template <class T>
Matrix<T>& Matrix<T>::operator=(Matrix&& other) noexcept = default;

template <class T>
Matrix<T>::~Matrix() = default;

template <class T>
Matrix<T> Matrix<T>::submatrix(Index row, Index col, Index rows, Index cols) {
    return Matrix(std::make_shared<MatrixState>(state_of(*this).submatrix(row, col, rows, cols)));
}

template <class T>
Index Matrix<T>::rows() const {
    return state_of(*this).rows();
}

template <class T>
Index Matrix<T>::cols() const {
    return state_of(*this).cols();
}

template <class T>
Distribution Matrix<T>::distribution() const {
    const auto [row_axis, col_axis] = state_of(*this).layout();
    return {row_axis.block, col_axis.block, row_axis.source, col_axis.source};
}

template <class T>
void Matrix<T>::fill(const std::function<T(Index, Index)>& entry) {
    detail::fill_entries(state_of(*this), entry);
}

template <class T>
void Matrix<T>::fill_blocks(const BlockFunction<T>& fill, const FillOptions& options) {
    detail::fill_blocks(state_of(*this), fill, options);
}

template <class T>
void Matrix<T>::fill_on_device(const DeviceFunction<T>& fill) {
    detail::fill_on_device(state_of(*this), fill, 0);
}

template <class T>
void Matrix<T>::assemble(const std::function<void(Assembler<T>&)>& add_blocks) {
    detail::assemble(state_of(*this), add_blocks);
}

template <class T>
void Matrix<T>::zero() {
    zero_bytes(state_of(*this));
}

template <class T>
Matrix<T> Matrix<T>::load(Context& context, const std::string& path, const FileOptions& options) {
    return Matrix(std::make_shared<MatrixState>(
        detail::load_matrix(Access::state(context), type_of<T>, path, options)));
}

template <class T>
void Matrix<T>::load_from(const std::string& path, const FileOptions& options) {
    detail::load_into(state_of(*this), path, options);
}

template <class T>
void Matrix<T>::save(const std::string& path, const FileOptions& options) const {
    detail::save_matrix(state_of(*this), path, options);
}

template <class T>
void Matrix<T>::copy_from(const Matrix& other) {
    copy_bytes(state_of(other), state_of(*this));
}

template <class T>
void Matrix<T>::scatter(const T* whole, Index ld, int root) {
    scatter_bytes(whole, ld, root, state_of(*this));
}

template <class T>
void Matrix<T>::gather(T* whole, Index ld, int root) const {
    gather_bytes(state_of(*this), whole, ld, root);
}

template <class T>
T* Matrix<T>::data() {
    return reinterpret_cast<T*>(state_of(*this).spread().held().data);
}

template <class T>
const T* Matrix<T>::data() const {
    return reinterpret_cast<const T*>(state_of(*this).spread().held().data);
}

template <class T>
Index Matrix<T>::ld() const {
    return state_of(*this).spread().ld;
}

template <class T>
Location Matrix<T>::location() const {
    return state_of(*this).location();
}

template <class T>
Index Matrix<T>::local_rows() const {
    return state_of(*this).spread().rows.held().size();
}

template <class T>
Index Matrix<T>::local_cols() const {
    return state_of(*this).spread().cols.held().size();
}

template <class T>
Index Matrix<T>::global_row(Index local) const {
    return global_index(state_of(*this).spread().rows, local);
}

template <class T>
Index Matrix<T>::global_col(Index local) const {
    return global_index(state_of(*this).spread().cols, local);
}

template <class T>
std::optional<Index> Matrix<T>::local_row(Index global) const {
    return local_index(state_of(*this).spread().rows, global);
}

template <class T>
std::optional<Index> Matrix<T>::local_col(Index global) const {
    return local_index(state_of(*this).spread().cols, global);
}

template <class T>
void copy_between(Context& context, const Matrix<T>* from, Matrix<T>* to) {
    detail::copy_between(Access::state(context), from != nullptr ? &state_of(*from) : nullptr,
                         to != nullptr ? &state_of(*to) : nullptr);
}

#define INSTANTIATE(T)        \
    template class Matrix<T>; \
    template void copy_between(Context&, const Matrix<T>*, Matrix<T>*);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
