#pragma once

#include <algorithm>

#include "comm/staging.hpp"

namespace lusolve {

template <class T>
struct StagedTile {
    Engine::Stage* stage;
    View<T> entries;  ///< In the stage, with a line of the file in each column.
    View<T> to;
};

/// Takes the tiles of a file to a slab on the device, and transposes those of a row-major one.
template <class T>
class TileUploader {
public:
    TileUploader(Engine& engine, View<T> slab, bool row_major)
        : engine_(engine),
          row_major_(row_major),
          buffer_(engine.memory().allocate<T>(
              row_major ? std::min(stage_capacity<T>, slab.rows * slab.cols) : 0,
              "reading a file")) {}

    /// Room for a block of the slab that fits a stage.
    StagedTile<T> begin(View<T> to) const {
        Engine::Stage& stage = engine_.next_stage();
        auto* const memory = reinterpret_cast<T*>(stage.memory.get());
        return {&stage,
                row_major_ ? dense_view(memory, to.cols, to.rows)
                           : dense_view(memory, to.rows, to.cols),
                to};
    }

    /// Queues the copy, which runs while the next tile is read.
    void finish(const StagedTile<T>& tile) const {
        if (tile.to.empty()) return;
        Queue& queue = engine_.queue(Lane::lead);
        const View<T> as_stored =
            row_major_ ? dense_view(buffer_.get(), tile.to.cols, tile.to.rows) : tile.to;
        queue.copy(tile.entries, as_stored);
        tile.stage->last_use = queue.mark();
        if (row_major_) engine_.kernels<T>().transpose(queue, as_stored, tile.to);
    }

private:
    Engine& engine_;
    bool row_major_;
    Buffer<T> buffer_;
};

}  // namespace lusolve
