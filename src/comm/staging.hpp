#pragma once

#include <algorithm>
#include <vector>

#include "comm/engine.hpp"

/// Copies between ordinary host memory and device memory, through an engine's stages. For bodies.
namespace lusolve {

template <class T>
constexpr Index stage_capacity = Engine::Stage::bytes / size_of<T>;

/// Calls `visit(rows, columns)` on tiles of an m x n array that each fit a stage.
template <class T, class Visit>
void for_each_tile(Index m, Index n, const Visit& visit) {
    const Index height = std::clamp<Index>(m, 1, stage_capacity<T>);
    for_each_piece({0, n}, stage_capacity<T> / height, [&](Range columns) {
        for_each_piece({0, m}, height, [&](Range rows) { visit(rows, columns); });
    });
}

template <class T>
void copy_on_host(ConstView<T> from, View<T> to) {
    if (to.empty()) return;
    for (Index j = 0; j < to.cols; ++j) std::copy_n(&from(0, j), to.rows, &to(0, j));
}

/// Queues the copy of one tile, which `fill(View<T>)` writes straight into a stage.
template <class T, class Fill>
void upload_tile(Engine& engine, Lane lane, View<T> to, const Fill& fill) {
    Engine::Stage& stage = engine.next_stage();
    const View<T> tile = dense_view(reinterpret_cast<T*>(stage.memory.get()), to.rows, to.cols);
    fill(tile);
    engine.queue(lane).copy(tile, to);
    stage.last_use = engine.queue(lane).mark();
}

/// Queues a copy to the device. `from` may change as soon as this returns.
template <class T>
void upload(Engine& engine, Lane lane, ConstView<T> from, View<T> to) {
    for_each_tile<T>(to.rows, to.cols, [&](Range rows, Range columns) {
        upload_tile(engine, lane, to.block(rows, columns),
                    [&](View<T> tile) { copy_on_host(from.block(rows, columns), tile); });
    });
}

template <class T>
void upload(Engine& engine, Lane lane, const std::vector<T>& from, T* to) {
    const Index count = std::ssize(from);
    upload(engine, lane, dense_view(from.data(), count, 1), dense_view(to, count, 1));
}

/// Waits for what is queued on `lane`, and copies to the host.
template <class T>
void download(Engine& engine, Lane lane, ConstView<T> from, View<T> to) {
    for_each_tile<T>(from.rows, from.cols, [&](Range rows, Range columns) {
        auto* const stage = reinterpret_cast<T*>(engine.next_stage().memory.get());
        const View<T> tile = dense_view(stage, rows.size(), columns.size());
        engine.queue(lane).copy(from.block(rows, columns), tile);
        engine.wait(engine.queue(lane).mark());
        copy_on_host(tile, to.block(rows, columns));
    });
}

/// The same, and returns `from`, column by column.
template <class T>
std::vector<std::remove_const_t<T>> download(Engine& engine, Lane lane, View<T> from) {
    std::vector<std::remove_const_t<T>> values(from.rows * from.cols);
    download(engine, lane, from, dense_view(values.data(), from.rows, from.cols));
    return values;
}

}  // namespace lusolve
