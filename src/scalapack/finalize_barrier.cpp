#include "scalapack/finalize_barrier.hpp"

#include <chrono>
#include <set>
#include <thread>
#include <vector>

namespace lusolve::scalapack {
namespace {

/// Farewells are empty messages on BLACS's communicator, where BLACS uses another tag.
constexpr int finalize_barrier_tag = 32748;

template <class Visit>
void for_each_peer(MPI_Comm comm, const Visit& visit) {
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    for (int peer = 0; peer < size; ++peer) {
        if (peer != rank) visit(peer);
    }
}

}  // namespace

/// The farewells of all this process's grids, which outlast the grids.
struct FinalizeBarrier::Ledger {
    Ledger() {
        // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the oldest last.
        const auto on_delete = [](MPI_Comm, int, void* self, void*) {
            static_cast<Ledger*>(self)->settle();
            return MPI_SUCCESS;
        };
        int key = MPI_KEYVAL_INVALID;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, this);
        MPI_Comm_free_keyval(&key);
    }

    void forget_completed() {
        for (MPI_Request& request : under_way) {
            int done = 0;
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        }
        std::erase(under_way, MPI_REQUEST_NULL);
    }

    void settle() {
        while (!unsaid.empty()) (*unsaid.begin())->say();
        for (forget_completed(); !under_way.empty(); forget_completed()) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    }

    std::set<FinalizeBarrier*> unsaid;
    std::vector<MPI_Request> under_way;
};

FinalizeBarrier::Ledger& FinalizeBarrier::ledger() {
    static auto* const one = new Ledger;  // never destroyed: an exit handler may call MPI_Finalize
    return *one;
}

FinalizeBarrier::FinalizeBarrier(MPI_Comm grid) : grid_(grid) {
    ledger().forget_completed();
    ledger().unsaid.insert(this);
    for_each_peer(grid_, [this](int peer) {
        MPI_Request& request = ledger().under_way.emplace_back(MPI_REQUEST_NULL);
        MPI_Irecv(nullptr, 0, MPI_BYTE, peer, finalize_barrier_tag, grid_, &request);
    });
}

void FinalizeBarrier::say() {
    if (ledger().unsaid.erase(this) == 0) return;
    for_each_peer(grid_, [this](int peer) {
        MPI_Request& request = ledger().under_way.emplace_back(MPI_REQUEST_NULL);
        MPI_Isend(nullptr, 0, MPI_BYTE, peer, finalize_barrier_tag, grid_, &request);
    });
}

}  // namespace lusolve::scalapack
