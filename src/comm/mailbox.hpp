#pragma once

#include <list>
#include <string>
#include <vector>

#include <mpi.h>

#include "comm/note.hpp"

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

    bool all_sent() const { return outgoing_.empty(); }

private:
    struct Envelope {
        int rank;
        std::string bytes;
        MPI_Request request = MPI_REQUEST_NULL;
    };

    void accept_new_mail();

    MPI_Comm comm_;
    std::list<Envelope> outgoing_;
    std::list<Envelope> incoming_;
};

}  // namespace lusolve
