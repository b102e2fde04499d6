#pragma once

#include "comm/channel/channel.hpp"

namespace lusolve {

class Team;

/// The CPU back end's channel: the team's transport, as tasks in host queues.
class MpiChannel final : public Channel {
public:
    MpiChannel(Team& team, ProcessGrid grid) : team_(team), grid_(std::move(grid)) {}

    void exchange(Queue& queue, Scope scope, const Transfer& transfer) override;
    void broadcast(Queue& queue, Scope scope, int root, std::span<std::byte> bytes) override;

private:
    Team& team_;
    ProcessGrid grid_;
};

}  // namespace lusolve
