#include "api/fill.hpp"

#include "api/operation.hpp"
#include "api/threaded_fill.hpp"
#include "comm/protocol/metronome.hpp"
#include "comm/staging.hpp"

namespace lusolve::detail {
namespace {

/// A square of the widest type then fills a stage.
constexpr Index largest_side = 512;

/// Threads get tiles that stay in their caches, and several each, so that they end together.
Index side_of_tiles(const Spread& spread, FillOptions options) {
    if (options.block > 0) return std::min(options.block, largest_side);
    if (options.threads == 0) return largest_side;
    const auto count = [&](Index side) {
        return ceil_div(spread.rows.held().size(), side) *
               ceil_div(spread.cols.held().size(), side);
    };
    Index side = 256;
    while (side > 16 && count(side) < 8 * Index{options.threads}) side /= 2;
    return side;
}

/// Each tile is uploaded while the next is filled.
template <class T>
void fill_on_calling_thread(Engine& engine, const Tiles<T>& tiles) {
    for (Index tile = 0; tile < tiles.count(); ++tile) {
        const auto fill = [&](View<T> entries) {
            engine.team().on_calling_thread([&] { tiles.fill(tile, entries); });
        };
        if (tiles.is_uploaded()) {
            upload_tile(engine, Lane::lead, tiles.place(tile), fill);
        } else {
            fill(tiles.place(tile));
        }
    }
}

/// `begin` is for the body that checks the arguments, and returns the shape of a tile.
template <class T>
void fill_tiles(const MatrixState& matrix, const BlockFunction<T>& fill, Index thread_count,
                const std::function<TileShape()>& begin) {
    Operation operation(matrix.context(), signature_for<T>("filling a matrix"));
    std::optional<Tiles<T>> tiles;
    std::optional<ThreadedFill<T>> threads;
    operation.counts_as(&Figures::Seconds::assemble).writes("the matrix", matrix).prepare([&] {
        tiles.emplace(matrix, begin(), fill);
        if (thread_count > 0) threads.emplace(operation.engine(), *tiles, thread_count);
    });
    operation.run([&] {
        if (threads) return threads->run();
        fill_on_calling_thread(operation.engine(), tiles.value());
    });
}

}  // namespace

template <class T>
void fill_entries(const MatrixState& matrix, const std::function<T(Index, Index)>& entry) {
    std::optional<Metronome> metronome;  // an entry may be an integral that takes a while
    const auto fill = [&](const Block<T>& block) {
        Metronome& beat = metronome.value();
        for (Index j = 0; j < std::ssize(block.cols); ++j) {
            for (Index i = 0; i < std::ssize(block.rows); ++i) {
                if (beat.is_due()) matrix.context()->team().checkpoint();
                block(i, j) = entry(block.rows[i], block.cols[j]);
            }
        }
    };
    fill_tiles<T>(matrix, fill, 0, [&] {
        require_function(entry, "the entries");
        metronome.emplace();
        const Index height = std::clamp<Index>(matrix.held<T>().rows, 1, stage_capacity<T>);
        return TileShape{height, stage_capacity<T> / height};  // so the calls go down each column
    });
}

template <class T>
void fill_blocks(const MatrixState& matrix, const BlockFunction<T>& fill, FillOptions options) {
    const auto from_zeros = [&](const Block<T>& block) {
        for (Index j = 0; j < std::ssize(block.cols); ++j) {
            std::fill_n(&block(0, j), block.rows.size(), T{});
        }
        fill(block);
    };
    fill_tiles<T>(matrix, from_zeros, options.threads, [&] {
        require_function(fill, "the blocks");
        if (options.threads < 0 || options.block < 0) {
            throw failure(Status::invalid_input,
                          "{} threads cannot fill blocks of {}; 0 is the default", options.threads,
                          options.block);
        }
        const Index side = side_of_tiles(matrix.spread(), options);
        return TileShape{side, side};
    });
}

template <class T>
void fill_on_device(const MatrixState& matrix, const DeviceFunction<T>& fill, Index first) {
    Operation operation(matrix.context(), signature_for<T>("filling a matrix on the device"));
    Engine& engine = operation.engine();
    std::vector<Index> indices;
    Buffer<Index> lists;
    operation.counts_as(&Figures::Seconds::assemble).writes("the matrix", matrix).prepare([&] {
        require_function(fill, "the device");
        if (matrix.location() != Location::device) {
            throw Error(Status::invalid_input,
                        "the matrix is in host memory, not on a GPU; fill it by blocks");
        }
        indices = global_indices(matrix.spread().rows, first);
        std::ranges::copy(global_indices(matrix.spread().cols, first), std::back_inserter(indices));
        lists = engine.memory().allocate<Index>(std::ssize(indices), "the indices of a block");
    });
    operation.run([&] {
        const View<T> held = matrix.held<T>();
        if (held.empty()) return;
        upload(engine, Lane::lead, indices, lists.get());
        engine.queue(Lane::lead).zero(held);
        engine.synchronize();
        const std::span<const Index> both(lists.get(), indices.size());
        std::function<bool()> has_run;
        engine.team().on_calling_thread([&] {
            const ContextState& context = operation.context();
            fill({both.first(held.rows), both.last(held.cols), held.data, held.ld}, context.stream);
            has_run = mark_stream(context.gpu().value(), context.stream);
        });
        engine.team().wait_until(has_run);
    });
}

#define INSTANTIATE(T)                                                                     \
    template void fill_entries(const MatrixState&, const std::function<T(Index, Index)>&); \
    template void fill_blocks(const MatrixState&, const BlockFunction<T>&, FillOptions);   \
    template void fill_on_device(const MatrixState&, const DeviceFunction<T>&, Index);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::detail
