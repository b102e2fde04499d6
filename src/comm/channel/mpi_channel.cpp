#include "comm/channel/mpi_channel.hpp"

#include "comm/protocol/team.hpp"
#include "device/host/host_queue.hpp"

namespace lusolve {

void MpiChannel::exchange(Queue& queue, Scope scope, const Transfer& transfer) {
    if (transfer.empty()) return;
    Transfer by_rank = transfer;
    for (auto& message : by_rank.sends) message.peer = grid_.rank_at(scope, message.peer);
    for (auto& message : by_rank.receives) message.peer = grid_.rank_at(scope, message.peer);
    HostQueue::from(queue).await(
        [this, by_rank, ticket = std::shared_ptr<const Transport::Ticket>()]() mutable {
            if (!ticket) ticket = team_.post(std::move(by_rank));
            return ticket->done.load();
        });
}

/// A wide tree: every level may have to wait for a piece of some rank's update to end.
void MpiChannel::broadcast(Queue& queue, Scope scope, int root, std::span<std::byte> bytes) {
    constexpr int fan_out = 4;
    const int size = grid_.size(scope);
    const int node = (grid_.position(scope) - root + size) % size;
    Transfer from_parent;
    Transfer to_children;
    if (node > 0) from_parent.receive(((node - 1) / fan_out + root) % size, bytes);
    for (int child = node * fan_out + 1; child <= (node + 1) * fan_out && child < size; ++child) {
        to_children.send((child + root) % size, bytes);
    }
    exchange(queue, scope, from_parent);
    exchange(queue, scope, to_children);
}

}  // namespace lusolve
