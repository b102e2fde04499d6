#include "comm/device_matrix.hpp"

#include "comm/block_stream.hpp"

namespace lusolve {
namespace {

/// Columns begin on cache lines, and a row does not fall into a single cache set.
template <class T>
Index padding(Index rows) {
    constexpr Index line = 128 / size_of<T>;
    const Index to_line = (line - rows % line) % line;
    return ceil_div(rows, line) % 32 == 0 ? to_line + line : to_line;
}

}  // namespace

void check_layout(const ProcessGrid& grid, const Layout& layout, std::string_view name) {
    const auto check = [&](const Axis& axis, Scope scope, std::string_view what) {
        if (axis.size < 0 || axis.block < 1) {
            throw failure(Status::invalid_input, "{} cannot have {} {} in blocks of {}", name,
                          axis.size, what, axis.block);
        }
        if (axis.procs != grid.size(scope) || axis.me != grid.position(scope) || axis.source < 0 ||
            axis.source >= axis.procs) {
            throw failure(Status::invalid_input,
                          "the {} of {} are dealt to {} processes from number {}, which does not "
                          "fit this {} grid",
                          what, name, axis.procs, axis.source, grid.shape.text());
        }
    };
    check(layout.rows, Scope::column, "rows");
    check(layout.cols, Scope::row, "columns");
}

template <class T>
double DeviceMatrix<T>::bytes_needed(const Layout& layout) {
    const Index rows = layout.rows.local_size();
    if (rows == 0) return 0;
    return (double(rows) + double(padding<T>(rows))) * double(layout.cols.local_size()) * sizeof(T);
}

template <class T>
Index DeviceMatrix<T>::entries_needed(const Layout& layout) {
    return static_cast<Index>(std::min(bytes_needed(layout) / sizeof(T), 0x1p62));
}

template <class T>
View<T> DeviceMatrix<T>::padded_view(T* memory, const Layout& layout) {
    const Index rows = layout.rows.local_size();
    return {memory, rows, layout.cols.local_size(), rows + padding<T>(rows)};
}

template <class T>
DeviceMatrix<T>::DeviceMatrix(Engine& engine, const Layout& layout, std::string_view name)
    : layout_(layout) {
    engine.call(signature_for<T>("allocating a matrix").with(name, layout), [&] {
        check_layout(engine.grid(), layout, name);
        storage_ = engine.memory().allocate<T>(entries_needed(layout), name);
        local_ = padded_view(storage_.get(), layout);
    });
}

template <class T>
void copy(Engine& engine, const DeviceMatrix<T>& from, DeviceMatrix<T>& to) {
    const auto signature = signature_for<T>("copying a matrix")
                               .with("the original", from.layout())
                               .with("the copy", to.layout());
    engine.call(signature, [&] {
        if (from.layout() != to.layout()) {
            throw failure(Status::invalid_input,
                          "a {}x{} matrix and its {}x{} copy differ in layout", from.rows(),
                          from.cols(), to.rows(), to.cols());
        }
        BlockStream<T> stream(engine, to);
        stream.for_each_slab([&](Range columns) {
            const Window<T> slab = stream.blank({0, to.rows()}, columns);
            copy_block(engine, from, slab);
            stream.store(slab);
        });
    });
}

template <class T>
void generate(Engine& engine, const Generator& generator, DeviceMatrix<T>& A) {
    const auto signature = signature_for<T>("generating a matrix")
                               .with("the matrix", A.layout())
                               .with("the kind", static_cast<int>(generator.kind))
                               .with("the seed", generator.seed);
    engine.call(signature, [&] {
        write_slabs(engine, A, [&](View<T> slab, Range held) {
            engine.kernels<T>().generate(engine.queue(Lane::lead), generator, A.layout(),
                                         held.begin, slab);
        });
    });
}

#define INSTANTIATE(T)                                                     \
    template class DeviceMatrix<T>;                                        \
    template void copy(Engine&, const DeviceMatrix<T>&, DeviceMatrix<T>&); \
    template void generate(Engine&, const Generator&, DeviceMatrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
