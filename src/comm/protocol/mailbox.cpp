#include "comm/protocol/mailbox.hpp"

#include <cstring>

#include "comm/protocol/mpi_check.hpp"

namespace lusolve {

void Mailbox::send(int rank, const Note& note) {
    std::string bytes(sizeof note.head, '\0');
    std::memcpy(bytes.data(), &note.head, sizeof note.head);
    const bool is_vote = note.head.kind != Note::Kind::heartbeat;
    Envelope& out = outgoing_.emplace_back(Envelope{rank, bytes + note.text, is_vote});
    // A send that is complete here may still be lost if this process exits.
    const bool is_last = note.head.kind == Note::Kind::goodbye && note.head.blocked;
    check_mpi((is_last ? MPI_Issend : MPI_Isend)(out.bytes.data(), narrow(std::ssize(out.bytes)),
                                                 MPI_BYTE, rank, control_tag, comm_, &out.request));
}

std::set<int> Mailbox::owed_a_vote() const {
    std::set<int> ranks;
    for (const Envelope& out : outgoing_) {
        if (out.is_vote) ranks.insert(out.rank);
    }
    return ranks;
}

void Mailbox::accept_new_mail() {
    for (;;) {
        int found = 0;
        MPI_Message message = MPI_MESSAGE_NULL;
        MPI_Status status;
        check_mpi(MPI_Improbe(MPI_ANY_SOURCE, control_tag, comm_, &found, &message, &status));
        if (found == 0) return;
        const int size = byte_count(status);
        Envelope& in = incoming_.emplace_back(Envelope{status.MPI_SOURCE, std::string(size, '\0')});
        check_mpi(MPI_Imrecv(in.bytes.data(), size, MPI_BYTE, &message, &in.request));
    }
}

std::vector<Mailbox::Letter> Mailbox::receive() {
    outgoing_.remove_if([](Envelope& out) { return is_complete(out.request); });
    accept_new_mail();

    std::vector<Letter> letters;
    std::set<int> held_up;  // senders with an earlier note still on its way
    incoming_.remove_if([&](Envelope& in) {
        if (held_up.contains(in.rank) || !is_complete(in.request)) {
            held_up.insert(in.rank);
            return false;
        }
        Note note{.text = in.bytes.substr(sizeof(Note::Header))};
        std::memcpy(&note.head, in.bytes.data(), sizeof note.head);
        letters.push_back({in.rank, std::move(note)});
        return true;
    });
    return letters;
}

}  // namespace lusolve
