#include "comm/cuda/nccl_channel.hpp"

#include <future>
#include <thread>

#include <nccl.h>

#include "comm/protocol/gather.hpp"
#include "comm/protocol/mpi_quirks.hpp"
#include "device/cuda/cuda_check.hpp"

namespace lusolve {
namespace {

/// Connecting takes seconds and shows no progress. It counts as work for this long.
constexpr double connecting_allowance = 7;

/// How long a destructor waits for NCCL to let go.
constexpr std::chrono::seconds patience(10);

constexpr Index greeting_bytes = 16;

/// Each of a communicator's blocks has buffers for each peer, and takes a multiprocessor from the
/// update. On an NVSwitch, NCCL would choose up to 32.
constexpr int most_nccl_blocks = 16;

/// NCCL's environment and its configuration files win over our choice.
void require_abortable_nccl() {
    int version = 0;
    ncclGetVersion(&version);
    if (version < NCCL_VERSION(2, 22, 0)) {
        throw failure(Status::resource, "NCCL {}.{} cannot abort safely; load 2.22 or later",
                      version / 10000, version % 10000 / 100);
    }
    if (number_in(own_environment, "NCCL_COMM_BLOCKING") == 1) {
        throw Error(Status::invalid_input,
                    "NCCL_COMM_BLOCKING=1 would let a lost rank hang the job; unset it");
    }
}

void check_nccl(ncclResult_t result) {
    if (result == ncclSuccess || result == ncclInProgress) return;
    const bool is_transport = result == ncclRemoteError || result == ncclSystemError;
    throw failure(is_transport ? Status::rank_lost : Status::resource, "NCCL failed: {}; {}",
                  ncclGetErrorString(result), ncclGetLastError(nullptr));
}

/// In one group: one after the other can deadlock. It runs on a thread of its own, whose device
/// would be the host's first.
void abort_together(int gpu, const std::array<ncclComm*, 2>& communicators) {
    cudaSetDevice(gpu);
    ncclGroupStart();
    for (ncclComm* communicator : communicators) {
        if (communicator != nullptr) ncclCommAbort(communicator);
    }
    ncclGroupEnd();
}

}  // namespace

NcclChannel::NcclChannel(Team& team, ProcessGrid grid, Device& device)
    : team_(team), grid_(std::move(grid)), device_(device) {
    check_cuda(cudaGetDevice(&gpu_), "opening the channel");
    void* memory = nullptr;
    check_cuda(cudaMallocHost(&memory, sizeof(Traffic)), "opening the channel");
    traffic_.reset(new (memory) Traffic);
    const Index bytes = (team.size() + 1) * greeting_bytes;
    check_cuda(cudaMalloc(&memory, bytes), "opening the channel");
    greetings_.reset(static_cast<std::byte*>(memory));
    device.queue(Lane::lead).zero(dense_view(greetings_.get(), bytes, 1));
}

// No transfer outlasts a call, and unlike ncclCommDestroy an abort needs nothing from the peers.
NcclChannel::~NcclChannel() {
    try {
        device_.bind();
        if (communicators_ == Communicators{}) return;
        std::packaged_task<void()> task(
            [gpu = gpu_, communicators = communicators_] { abort_together(gpu, communicators); });
        const std::future<void> aborted = task.get_future();
        std::thread(std::move(task)).detach();
        aborted.wait_for(patience);
    } catch (...) {
        return;  // without a thread to spare, leaking is safer than a wait with no bound
    }
}

void NcclChannel::connect() {
    if (grid_.shape == GridShape{1, 1}) return;
    if (connected_) return;
    team_.claim_channel();
    connecting_since_ = clock_.seconds();
    for (const Scope scope : {Scope::row, Scope::column}) {
        if (grid_.size(scope) == 1) continue;
        create(scope);
        greet(scope);
    }
    const std::scoped_lock lock(mutex_);
    team_.checkpoint();
    connected_ = true;
    connecting_since_ = -1;
}

void NcclChannel::create(Scope scope) {
    ncclUniqueId id{};
    if (grid_.position(scope) == 0) check_nccl(ncclGetUniqueId(&id));
    require_abortable_nccl();  // only now has it read its files
    id = all_gather(team_, grid_.members(scope), std::vector{id}).front().front();

    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    config.maxCTAs = most_nccl_blocks;
    {
        const std::scoped_lock lock(mutex_);
        team_.checkpoint();
        check_nccl(ncclCommInitRankConfig(&communicators_.at(static_cast<std::size_t>(scope)),
                                          grid_.size(scope), id, grid_.position(scope), &config));
    }
    settle();
}

/// NCCL connects two ranks when they first talk. That should not be inside a factorization.
void NcclChannel::greet(Scope scope) {
    const auto slot = [&](int index) {
        return std::span(greetings_.get() + index * greeting_bytes, greeting_bytes);
    };
    const std::span<std::byte> mine = slot(grid_.position(scope));
    Transfer transfer;
    for (int peer = 0; peer < grid_.size(scope); ++peer) {
        if (peer == grid_.position(scope)) continue;
        transfer.send(peer, mine);
        transfer.receive(peer, slot(peer));
    }
    Queue& lead = device_.queue(Lane::lead);
    exchange(lead, scope, transfer);
    broadcast(lead, scope, 0, mine);
    const Fence done = lead.mark();
    team_.wait_until([&] { return is_settled() && done->passed(); });
}

void NcclChannel::launch(Queue& queue, Scope scope,
                         const std::function<void(ncclComm*, cudaStream_t)>& calls) {
    cudaStream_t stream = CudaQueue::from(queue).stream();
    gpu::publish(stream, &traffic_->begun, ++launched_);
    {
        const std::scoped_lock lock(mutex_);
        team_.checkpoint();  // so the communicator has not been aborted
        check_nccl(ncclGroupStart());
        try {
            calls(communicators_.at(static_cast<std::size_t>(scope)), stream);
        } catch (...) {
            ncclGroupEnd();
            throw;
        }
        check_nccl(ncclGroupEnd());
    }
    settle();  // until then the stream belongs to NCCL's launching thread
    gpu::publish(stream, &traffic_->finished, launched_);
}

void NcclChannel::exchange(Queue& queue, Scope scope, const Transfer& transfer) {
    launch(queue, scope, [&](ncclComm* communicator, cudaStream_t stream) {
        for (const auto& [peer, bytes] : transfer.sends) {
            check_nccl(ncclSend(bytes.data(), bytes.size(), ncclUint8, peer, communicator, stream));
        }
        for (const auto& [peer, bytes] : transfer.receives) {
            check_nccl(ncclRecv(bytes.data(), bytes.size(), ncclUint8, peer, communicator, stream));
        }
    });
}

void NcclChannel::broadcast(Queue& queue, Scope scope, int root, std::span<std::byte> bytes) {
    launch(queue, scope, [&](ncclComm* communicator, cudaStream_t stream) {
        check_nccl(ncclBroadcast(bytes.data(), bytes.data(), bytes.size(), ncclUint8, root,
                                 communicator, stream));
    });
}

bool NcclChannel::is_settled() {
    const std::scoped_lock lock(mutex_);
    bool settled = true;
    for (ncclComm* communicator : communicators_) {
        ncclResult_t state = ncclSuccess;
        if (communicator != nullptr) check_nccl(ncclCommGetAsyncError(communicator, &state));
        check_nccl(state);
        settled = settled && state == ncclSuccess;
    }
    return settled;
}

void NcclChannel::settle() {
    team_.wait([this] { return is_settled() ? Team::Attempt::done : Team::Attempt::nothing; });
}

void NcclChannel::check() {
    is_settled();
}

Traffic NcclChannel::traffic() const {
    const Index finished = std::atomic_ref(traffic_->finished).load();
    if (const double since = connecting_since_; since >= 0) {
        return {finished + (clock_.seconds() - since > connecting_allowance ? 1 : 0), finished};
    }
    return {connected_ ? std::atomic_ref(traffic_->begun).load() : finished, finished};
}

void NcclChannel::abort() {
    const std::scoped_lock lock(mutex_);
    connected_ = false;
    connecting_since_ = -1;
    if (communicators_ != Communicators{}) abort_together(gpu_, std::exchange(communicators_, {}));
}

}  // namespace lusolve
