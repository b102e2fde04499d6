#pragma once

#include <cstddef>
#include <span>

#include "comm/process_grid.hpp"
#include "comm/protocol/transfer.hpp"
#include "device/queue.hpp"

namespace lusolve {

/// Moves device memory within process rows and columns. A transfer is queued like a kernel, and
/// holds its queue until it is complete. Peers are positions within the scope.
class Channel {
public:
    virtual ~Channel() = default;

    /// Collective. Makes the channel usable, at first and after `abort`; otherwise does nothing.
    virtual void connect() {}

    virtual void exchange(Queue& queue, Scope scope, const Transfer& transfer) = 0;
    virtual void broadcast(Queue& queue, Scope scope, int root, std::span<std::byte> bytes) = 0;

    /// Throws if a transfer has failed since it was queued.
    virtual void check() {}

    /// Transfers that do not pass through the team's transport. Any thread may ask.
    virtual Traffic traffic() const { return {}; }

    /// Breaks those transfers off. Another thread may be inside the channel.
    virtual void abort() {}
};

}  // namespace lusolve
