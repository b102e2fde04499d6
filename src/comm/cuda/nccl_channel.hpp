#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "comm/channel/channel.hpp"
#include "comm/protocol/team.hpp"
#include "device/cuda/cuda_queue.hpp"
#include "device/device.hpp"

struct ncclComm;

namespace lusolve {

/// The CUDA back end's channel: a non-blocking NCCL communicator for the process row, and one for
/// the column.
class NcclChannel final : public Channel {
public:
    NcclChannel(Team& team, ProcessGrid grid, Device& device);
    NcclChannel(const NcclChannel&) = delete;
    NcclChannel& operator=(const NcclChannel&) = delete;
    ~NcclChannel() override;

    void connect() override;
    void exchange(Queue& queue, Scope scope, const Transfer& transfer) override;
    void broadcast(Queue& queue, Scope scope, int root, std::span<std::byte> bytes) override;
    void check() override;
    Traffic traffic() const override;
    void abort() override;

private:
    using Communicators = std::array<ncclComm*, 2>;  ///< By scope; null for a scope of one.

    void create(Scope scope);
    void greet(Scope scope);
    void launch(Queue& queue, Scope scope,
                const std::function<void(ncclComm*, cudaStream_t)>& calls);
    void settle();
    bool is_settled();

    Team& team_;
    ProcessGrid grid_;
    Device& device_;
    int gpu_ = 0;

    std::mutex mutex_;  ///< Keeps `abort` from freeing a communicator that is in a call.
    Communicators communicators_{};
    std::atomic<bool> connected_ = false;

    /// The GPU counts transfers here as it reaches and finishes them. The host can read that even
    /// while another thread is stuck in the driver.
    CudaHandle<Traffic, cudaFreeHost> traffic_;
    Index launched_ = 0;
    CudaHandle<std::byte, cudaFree> greetings_;

    Stopwatch clock_;
    std::atomic<double> connecting_since_ = -1;
};

}  // namespace lusolve
