#include "comm/engine.hpp"

#include <algorithm>

namespace lusolve {
namespace {

std::unique_ptr<Device> open_device(Team& team, const ProcessGrid& grid, const Backend& backend) {
    const auto signature = Signature("opening the device")
                               .with("the grid", grid.shape.text())
                               .with("the back end", backend.name)
                               .with("the timeout", team.timeout());
    return team.call(signature, [&] {
        if (team.has_resources()) {
            throw failure(Status::invalid_input,
                          "this team has an engine already; destroy that one first");
        }
        check_grid(grid.shape, grid.ranks_given(team.size()));
        return (grid.has_me() ? backend : cpu_backend()).make_device();
    });
}

}  // namespace

void check_grid(GridShape shape, int ranks) {
    if (shape.rows >= 1 && shape.cols >= 1 && Index{shape.rows} * shape.cols == ranks) return;
    throw failure(
        Status::invalid_input,
        "a {} grid needs {} ranks, but there are {}; change the grid or the number of ranks",
        shape.text(), Index{shape.rows} * shape.cols, ranks);
}

Engine::Engine(Team& team, GridShape shape, const Backend& backend)
    : Engine(team, ProcessGrid(shape, team.rank()), backend) {}

Engine::Engine(Team& team, ProcessGrid grid, const Backend& backend)
    : team_(team),
      grid_(std::move(grid)),
      device_(open_device(team, grid_, backend)),
      memory_(*device_),
      timeline_(*device_) {
    team.call(Signature("opening the channel"), [&] {
        device_->bind();
        for (Stage& stage : stages_) {
            stage.memory = memory_.allocate<std::byte>(Stage::bytes, "staging", Space::staging);
        }
        channel_ = (computes() ? backend : cpu_backend()).make_channel(team, grid_, *device_);
    });
    team.attach(this);
    try {
        call(Signature("connecting the ranks"), [] {});
    } catch (...) {
        team.attach(nullptr);
        throw;
    }
}

Index Engine::members_on_host() const {
    const std::vector<std::string>& hosts = team_.roster().hosts;
    return std::ranges::count(grid_.members(), hosts[team_.rank()],
                              [&](int rank) { return hosts[rank]; });
}

void Engine::prepare() {
    device_->bind();
    channel_->connect();
}

void Engine::check_channel() {
    try {
        channel_->check();
    } catch (...) {
        team_.claim_channel();  // it stays broken until it is severed, even if this call left it
                                // idle
        throw;
    }
}

void Engine::wait(const Fence& fence) {
    if (!fence) return;
    team_.wait([&] {
        const bool passed = fence->passed();
        check_channel();  // after the fence: a failed transfer may have let it pass
        if (passed) return Team::Attempt::done;
        return device_->advance(*fence) ? Team::Attempt::worked : Team::Attempt::nothing;
    });
}

void Engine::synchronize() {
    for (const Lane lane : lanes) wait(queue(lane).mark());
    memory_.reclaim();
}

template <class Enqueue>
void Engine::in_turn(Lane lane, const Enqueue& enqueue) {
    team_.claim_channel();
    queue(lane).wait(last_transfer_);
    enqueue(queue(lane));
    last_transfer_ = queue(lane).mark();
    ++volume_.collectives;
}

void Engine::exchange(Lane lane, Scope scope, const Transfer& transfer) {
    if (transfer.empty()) return;
    in_turn(lane, [&](Queue& on) { channel_->exchange(on, scope, transfer); });
    for (const auto& message : transfer.sends) volume_.bytes_sent += std::ssize(message.bytes);
    for (const auto& message : transfer.receives) {
        volume_.bytes_received += std::ssize(message.bytes);
    }
}

void Engine::broadcast(Lane lane, Scope scope, int root, std::span<std::byte> bytes) {
    if (bytes.empty() || grid_.size(scope) == 1) return;
    in_turn(lane, [&](Queue& on) { channel_->broadcast(on, scope, root, bytes); });
    if (grid_.position(scope) == root) {
        volume_.bytes_sent += std::ssize(bytes) * (grid_.size(scope) - 1);
    } else {
        volume_.bytes_received += std::ssize(bytes);
    }
}

Engine::Stage& Engine::next_stage() {
    stage_ = (stage_ + 1) % stages_.size();
    wait(stages_.at(stage_).last_use);
    return stages_.at(stage_);
}

/// Runs on a thread that has no device yet, and would otherwise open the host's first one.
void Engine::clear() {
    try {
        device_->bind();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next call reports a dead device
    }
    device_->discard();
    for (Pacer pacer; !device_->idle();) pacer.pause();  // the team watches the deadline
    for (Stage& stage : stages_) stage.last_use = nullptr;
    last_transfer_ = nullptr;
    memory_.reclaim();
}

}  // namespace lusolve
