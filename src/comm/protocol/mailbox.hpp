#pragma once

#include <list>
#include <set>
#include <string>
#include <vector>

#include <mpi.h>

#include "comm/protocol/note.hpp"

namespace lusolve {

/// Carries notes between ranks, in order for each pair. Nothing here blocks.
class Mailbox {
public:
    struct Letter {
        int sender;
        Note note;
    };

    explicit Mailbox(MPI_Comm comm) : comm_(comm) {}

    void send(int rank, const Note& note);

    /// Moves traffic along, and returns what has arrived.
    std::vector<Letter> receive();

    /// The ranks to which a vote is still on its way.
    std::set<int> owed_a_vote() const;

    /// Whether MPI holds none of its buffers.
    bool is_idle() const { return outgoing_.empty() && incoming_.empty(); }

private:
    struct Envelope {
        int rank;
        std::string bytes;
        bool is_vote = false;
        MPI_Request request = MPI_REQUEST_NULL;
    };

    void accept_new_mail();

    MPI_Comm comm_;
    std::list<Envelope> outgoing_;
    std::list<Envelope> incoming_;
};

}  // namespace lusolve
