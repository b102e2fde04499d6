#pragma once

#include <memory>
#include <vector>

#include "comm/protocol/mailbox.hpp"
#include "comm/protocol/shared_comm.hpp"

namespace lusolve {

/// Keeps the communicator and the mailbox of a team that this rank has left, until the `remaining`
/// ranks have said goodbye too: MPI would hand a late message to the next communicator that got
/// its number. Lets go of all that have fallen quiet by now, those of earlier teams included.
void retire(SharedComm comm, std::shared_ptr<Mailbox> mailbox, std::vector<int> remaining);

}  // namespace lusolve
