#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include <mpi.h>

#include "comm/protocol/transfer.hpp"

namespace lusolve {

/// Moves host memory over MPI, point to point. Messages are counted for each peer, so that after
/// a failure all of them can be drained, and MPI holds on to no buffer.
class Transport {
public:
    struct Ticket {
        Transfer transfer;
        std::shared_ptr<void> storage;  ///< Kept until MPI is done with the transfer.
        Index pending = 0;
        std::atomic<bool> done = false;
    };

    explicit Transport(MPI_Comm comm);

    /// Hands a transfer to the next `progress`. The one member that any thread may call.
    std::shared_ptr<const Ticket> post(Transfer transfer, std::shared_ptr<void> storage);

    /// Returns whether anything began or ended.
    bool progress();

    /// Counts pieces of messages, so that a long transfer is not taken for a stall.
    Traffic traffic() const { return traffic_; }
    Index sent_to(int rank) const { return peers_.at(rank).sent; }

    /// Begins no more transfers, so that `sent_to` is final.
    void close() { closed_ = true; }

    /// Cancels the receives, and lets `progress` swallow what each rank says it has sent.
    void drain(const std::vector<Index>& sent_by_rank);

    /// The ranks that draining still waits for.
    std::vector<int> undrained() const;

    /// After draining: forgets the unfinished transfers, and takes new ones.
    void reopen();

private:
    struct Request {
        MPI_Request handle;
        int peer;
        bool incoming;
        std::shared_ptr<Ticket> ticket;  ///< Null for a message that is being swallowed.
        std::vector<std::byte> sink;
    };

    struct Peer {
        Index sent = 0;
        Index received = 0;
        Index owed = 0;  ///< While draining: what `received` must reach.
    };

    void begin(const std::shared_ptr<Ticket>& ticket);
    bool complete(Request& request);
    void swallow(int rank);

    MPI_Comm comm_;
    std::mutex mutex_;
    std::vector<std::shared_ptr<Ticket>> posted_;
    std::list<Request> requests_;
    std::vector<Peer> peers_;
    Traffic traffic_;
    bool closed_ = false;
};

}  // namespace lusolve
