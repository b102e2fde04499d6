#include "api/matrix_state.hpp"

#include "comm/callers_gpu.hpp"

namespace lusolve::detail {
namespace {

bool is_within(Index first, Index count, Index size) {
    return first >= 0 && count >= 0 && first <= size && count <= size - first;
}

}  // namespace

Layout layout_on(const ProcessGrid& grid, Index rows, Index cols, const Distribution& how) {
    const Index col_block = how.col_block == 0 ? how.row_block : how.col_block;
    return {{rows, how.row_block, grid.shape.rows, how.source_row, grid.row()},
            {cols, col_block, grid.shape.cols, how.source_col, grid.col()}};
}

void check_array(const Spread& whole) {
    if (whole.held().empty()) return;
    const Index rows = whole.rows.held().size();
    if (whole.array == nullptr) {
        throw failure(Status::invalid_input, "the array is null, but it must hold {}x{} entries",
                      rows, whole.cols.held().size());
    }
    if (whole.ld < rows) {
        throw failure(Status::invalid_input,
                      "the leading dimension is {}, but there are {} local rows", whole.ld, rows);
    }
}

Layout checked_layout(const ProcessGrid& grid, Index rows, Index cols,
                      const Distribution& distribution) {
    const Layout layout = layout_on(grid, rows, cols, distribution);
    check_layout(grid, layout, "a matrix");
    return layout;
}

struct MatrixState::Storage {
    explicit Storage(std::shared_ptr<ContextState> its_context) : context(std::move(its_context)) {}
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;
    ~Storage() {
        const CurrentGpuKeeper keeper(context->gpu());
        memory.reset();
    }

    std::shared_ptr<ContextState> context;
    bool owned = false;
    std::shared_ptr<void> memory;
    std::vector<std::weak_ptr<Watch>> watches;
};

MatrixState::MatrixState(std::shared_ptr<ContextState> context, ScalarType type, Location location,
                         const ProcessGrid& grid, const Layout& layout)
    : storage_(std::make_shared<Storage>(std::move(context))),
      type_(type),
      location_(location),
      spread_(spread_of(grid, layout, with_scalar(type, [](auto x) { return Index{sizeof x}; }))) {
    spread_.on_gpu = location == Location::device;
}

MatrixState MatrixState::allocate(std::shared_ptr<ContextState> context, ScalarType type,
                                  const Layout& layout, std::string_view name) {
    Engine& engine = context->engine();
    const Location location = context->on_gpus() ? Location::device : Location::host;
    MatrixState matrix(std::move(context), type, location, engine.grid(), layout);
    matrix.storage_->owned = true;
    if (!engine.computes()) return matrix;
    with_scalar(type, [&]<class T>(T) {
        const auto memory = std::make_shared<DeviceMatrix<T>>(engine, layout, name);
        matrix.storage_->memory = memory;
        matrix.spread_.array = reinterpret_cast<std::byte*>(memory->local().data);
        matrix.spread_.ld = memory->local().ld;
    });
    return matrix;
}

MatrixState MatrixState::on_host(std::shared_ptr<ContextState> context, ScalarType type,
                                 const Layout& layout, void* local, Index ld) {
    const ProcessGrid& grid = context->engine().grid();
    MatrixState matrix(std::move(context), type, Location::host, grid, layout);
    matrix.spread_.array = static_cast<std::byte*>(local);
    matrix.spread_.ld = ld;
    return matrix;
}

MatrixState MatrixState::wrap(std::shared_ptr<ContextState> context, ScalarType type, Index rows,
                              Index cols, const Distribution& distribution, void* local, Index ld,
                              Location location) {
    const ProcessGrid& grid = context->arrangement().grid;
    MatrixState matrix(std::move(context), type, location, grid,
                       layout_on(grid, rows, cols, distribution));
    matrix.spread_.array = static_cast<std::byte*>(local);
    matrix.spread_.ld = ld;
    try {
        check_layout(grid, matrix.layout(), "a matrix");
        check_array(matrix.spread_);
        // BLAS checks the leading dimension of an empty array too.
        matrix.spread_.ld = std::max({ld, matrix.spread_.rows.held().size(), Index{1}});
    } catch (const Error& error) {
        matrix.defect_ = error;
    }
    return matrix;
}

MatrixState MatrixState::submatrix(Index row, Index col, Index rows, Index cols) const {
    MatrixState part = *this;
    if (is_within(row, rows, this->rows()) && is_within(col, cols, this->cols())) {
        part.spread_.rows = spread_.rows.part({row, row + rows});
        part.spread_.cols = spread_.cols.part({col, col + cols});
    } else if (!defect_) {
        part.defect_ = failure(Status::invalid_input,
                               "a {}x{} matrix has no {}x{} sub-matrix at offset ({}, {})",
                               this->rows(), this->cols(), rows, cols, row, col);
    }
    return part;
}

const std::shared_ptr<ContextState>& MatrixState::context() const {
    return storage_->context;
}

bool MatrixState::is_owned() const {
    return storage_->owned;
}

const Spread& MatrixState::spread() const {
    if (defect_) throw Error(*defect_);
    return spread_;
}

void MatrixState::sign(Signature& signature, std::string_view name) const {
    Layout shown = layout();
    shown.rows.size = rows();
    shown.cols.size = cols();
    const char* const wrapped = location_ == Location::host ? "a host array" : "a device array";
    signature.with(name, shown)
        .with(fmt::format("the offset of {}", name),
              fmt::format("({}, {})", spread_.rows.range.begin, spread_.cols.range.begin))
        .with(fmt::format("the storage of {}", name), is_owned() ? "its own" : wrapped);
}

void MatrixState::check(const ContextState& user, std::string_view name) const {
    const auto refuse = [&](std::string_view why) {
        throw failure(Status::invalid_input, "{} cannot be used: {}", name, why);
    };
    if (context().get() != &user) {
        refuse("it belongs to another context; copy_between moves a matrix from one to another");
    }
    if (defect_) refuse(defect_->what());
    if (is_owned()) return;

    const std::optional<int> gpu = user.gpu();
    if (location_ == Location::device && !gpu) {
        refuse("it wraps a device array, but this rank does not compute on a GPU");
    }
    if (!gpu || spread_.held().empty()) return;
    if (location_ == Location::device && !is_on_gpu(spread_.array, *gpu)) {
        refuse(fmt::format("its array is not on CUDA device {}", *gpu));
    }
    if (location_ == Location::host && !is_on_host(spread_.array)) {
        refuse("its array is on a GPU; wrap it with Location::device");
    }
}

bool MatrixState::fits(const Layout& layout) const {
    const ContextState& owner = *context();
    return spread_.on_gpu == owner.on_gpus() &&
           spread_.is_dealt_like(spread_of(owner.engine().grid(), layout, spread_.entry_bytes));
}

MatrixState MatrixState::seen_as(const Layout& layout) const {
    MatrixState same = *this;
    same.spread_.array = spread_.held().data;
    same.spread_.rows = {layout.rows, {0, rows()}};
    same.spread_.cols = {layout.cols, {0, cols()}};
    return same;
}

MatrixState MatrixState::as_if_loaded() const {
    MatrixState same = *this;
    same.spread_.on_gpu = context()->on_gpus();
    return same;
}

MatrixState MatrixState::streamed(const Layout& layout, std::shared_ptr<void> matrix,
                                  std::optional<Relay> relay) const {
    const auto keeper = std::make_shared<Storage>(context());
    keeper->memory = std::move(matrix);
    MatrixState same = *this;
    same.stream_ = {layout, {keeper, keeper->memory.get()}, std::move(relay)};
    return same;
}

bool MatrixState::overlaps(const MatrixState& other) const {
    return storage_ == other.storage_ && rows() > 0 && cols() > 0 && other.rows() > 0 &&
           other.cols() > 0 && spread_.rows.range.overlaps(other.spread_.rows.range) &&
           spread_.cols.range.overlaps(other.spread_.cols.range);
}

bool MatrixState::overlaps_here(const MatrixState& other) const {
    if (overlaps(other)) return true;
    const View<std::byte> mine = spread_.held();
    return !mine.empty() && !other.spread_.held().empty() && mine.data == other.spread_.held().data;
}

bool MatrixState::may_overlap(const MatrixState& other) const {
    return overlaps(other) || (!is_owned() && !other.is_owned());
}

bool MatrixState::is(const MatrixState& other) const {
    return storage_ == other.storage_ && spread_.rows.range == other.spread_.rows.range &&
           spread_.cols.range == other.spread_.cols.range;
}

std::shared_ptr<const MatrixState::Watch> MatrixState::watch() const {
    std::erase_if(storage_->watches, [](const auto& old) { return old.expired(); });
    auto made = std::make_shared<Watch>(Watch{spread_.rows.range, spread_.cols.range});
    storage_->watches.push_back(made);
    return made;
}

void MatrixState::note_write() const {
    if (rows() == 0 || cols() == 0) return;
    for (const std::weak_ptr<Watch>& weak : storage_->watches) {
        const std::shared_ptr<Watch> one = weak.lock();
        if (one && one->rows.overlaps(spread_.rows.range) &&
            one->cols.overlaps(spread_.cols.range)) {
            one->written = true;
        }
    }
}

}  // namespace lusolve::detail
