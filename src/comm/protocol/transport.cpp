#include "comm/protocol/transport.hpp"

#include <algorithm>

#include "comm/protocol/mpi_check.hpp"

namespace lusolve {
namespace {

/// Keeps counts within an int, and what draining must allocate small.
constexpr Index largest_message = 16 * MiB;

}  // namespace

Transport::Transport(MPI_Comm comm) : comm_(comm), peers_(ranks_in(comm)) {}

std::shared_ptr<const Transport::Ticket> Transport::post(Transfer transfer,
                                                         std::shared_ptr<void> storage) {
    auto ticket = std::make_shared<Ticket>();
    ticket->transfer = std::move(transfer);
    ticket->storage = std::move(storage);
    ticket->done = ticket->transfer.empty();
    const std::scoped_lock lock(mutex_);
    if (!ticket->done) posted_.push_back(ticket);
    return ticket;
}

void Transport::begin(const std::shared_ptr<Ticket>& ticket) {
    const auto start = [&](const auto& message, bool incoming, auto mpi_start) {
        for_each_piece({0, std::ssize(message.bytes)}, largest_message, [&](Range piece) {
            Request& request =
                requests_.emplace_back(Request{MPI_REQUEST_NULL, message.peer, incoming, ticket});
            check_mpi(mpi_start(&message.bytes[piece.begin], narrow(piece.size()), MPI_BYTE,
                                message.peer, data_tag, comm_, &request.handle));
            ++ticket->pending;
            ++traffic_.begun;
            if (!incoming) ++peers_.at(message.peer).sent;
        });
    };
    for (const auto& message : ticket->transfer.receives) start(message, true, MPI_Irecv);
    for (const auto& message : ticket->transfer.sends) start(message, false, MPI_Isend);
}

bool Transport::complete(Request& request) {
    MPI_Status status;
    if (!is_complete(request.handle, &status)) return false;
    int cancelled = 0;
    if (request.incoming) {
        check_mpi(MPI_Test_cancelled(&status, &cancelled));
        if (cancelled == 0) ++peers_.at(request.peer).received;
    }
    if (request.ticket && cancelled == 0) {
        ++traffic_.finished;
        if (--request.ticket->pending == 0) request.ticket->done = true;
    }
    return true;
}

void Transport::swallow(int rank) {
    const auto receiving = [&](const Request& r) { return r.incoming && r.peer == rank; };
    if (std::ranges::any_of(requests_, receiving)) return;  // it may yet add to the count
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    check_mpi(MPI_Improbe(rank, data_tag, comm_, &found, &message, &status));
    if (found == 0) return;
    Request& request = requests_.emplace_back(Request{MPI_REQUEST_NULL, rank, true});
    request.sink.resize(byte_count(status));
    check_mpi(
        MPI_Imrecv(request.sink.data(), byte_count(status), MPI_BYTE, &message, &request.handle));
}

bool Transport::progress() {
    std::vector<std::shared_ptr<Ticket>> fresh;
    if (closed_) {
        for (int rank = 0; rank < std::ssize(peers_); ++rank) {
            if (peers_[rank].received < peers_[rank].owed) swallow(rank);
        }
    } else {
        const std::scoped_lock lock(mutex_);
        fresh.swap(posted_);
    }
    for (const auto& ticket : fresh) begin(ticket);
    const auto ended = requests_.remove_if([this](Request& request) { return complete(request); });
    return ended > 0 || !fresh.empty();
}

void Transport::drain(const std::vector<Index>& sent_by_rank) {
    for (Request& request : requests_) {
        if (request.incoming) check_mpi(MPI_Cancel(&request.handle));
    }
    for (std::size_t rank = 0; rank < peers_.size(); ++rank) peers_[rank].owed = sent_by_rank[rank];
}

std::vector<int> Transport::undrained() const {
    std::vector<int> ranks;
    for (int rank = 0; rank < std::ssize(peers_); ++rank) {
        const auto with_rank = [&](const Request& request) { return request.peer == rank; };
        if (peers_[rank].received < peers_[rank].owed ||
            std::ranges::any_of(requests_, with_rank)) {
            ranks.push_back(rank);
        }
    }
    return ranks;
}

void Transport::reopen() {
    const std::scoped_lock lock(mutex_);
    posted_.clear();
    traffic_.finished = traffic_.begun;
    closed_ = false;
}

}  // namespace lusolve
