#pragma once

#include <array>

#include "comm/engine.hpp"

namespace lusolve {

/// Two buffers that take turns, so that one is filled while the bulk lane still reads the other.
template <class T>
class Turns {
public:
    Turns(Engine& engine, Index count, std::string_view purpose)
        : engine_(engine),
          buffers_{engine.memory().allocate<T>(count, purpose),
                   engine.memory().allocate<T>(count, purpose)} {}

    /// Ends a turn, all of whose readers have been queued. `writer` may fill the buffer returned.
    T* next(Lane writer) {
        ends_.at(turn_) = engine_.queue(Lane::bulk).mark();
        turn_ = 1 - turn_;
        engine_.queue(writer).wait(ends_.at(turn_));
        return buffers_.at(turn_).get();
    }

    /// While the device is idle. After a failure, the readers may have been dropped.
    void restart() { ends_ = {}; }

private:
    Engine& engine_;
    std::array<Buffer<T>, 2> buffers_;
    std::array<Fence, 2> ends_;
    std::size_t turn_ = 0;
};

}  // namespace lusolve
