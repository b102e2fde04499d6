#include "comm/protocol/retirement.hpp"

#include <list>
#include <mutex>

namespace lusolve {
namespace {

struct Retired {
    SharedComm comm;
    std::shared_ptr<Mailbox> mailbox;
    std::vector<int> remaining;

    bool has_fallen_quiet() {
        for (const auto& [sender, note] : mailbox->receive()) {
            if (note.head.kind == Note::Kind::goodbye) std::erase(remaining, sender);
        }
        return remaining.empty() && mailbox->is_idle();
    }
};

}  // namespace

void retire(SharedComm comm, std::shared_ptr<Mailbox> mailbox, std::vector<int> remaining) {
    static std::mutex mutex;
    static auto* const all = new std::list<Retired>;  // never destroyed: MPI ends first
    const std::scoped_lock lock(mutex);
    all->push_back({std::move(comm), std::move(mailbox), std::move(remaining)});
    all->remove_if([](Retired& one) { return one.has_fallen_quiet(); });
}

}  // namespace lusolve
