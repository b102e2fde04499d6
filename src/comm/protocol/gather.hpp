#pragma once

#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include "comm/protocol/team.hpp"

/// Blocking exchanges of small host arrays, for bodies. An engine's queues must be idle.
namespace lusolve {

/// Sends `mine` to each of `recipients`, and returns the `count_from(rank)` values of each of
/// `senders`. Both lists may hold this rank.
template <class T>
std::vector<std::vector<T>> exchange_arrays(Team& team, std::vector<T> mine,
                                            const std::vector<int>& recipients,
                                            const std::vector<int>& senders,
                                            const std::function<Index(int)>& count_from) {
    static_assert(std::is_trivially_copyable_v<T>);
    // The transport shares these, since a failure unwinds this frame before MPI lets go.
    const auto arrays = std::make_shared<std::vector<std::vector<T>>>(senders.size());
    const std::vector<T>& outgoing = arrays->emplace_back(std::move(mine));
    Transfer transfer;
    for (const int rank : recipients) {
        if (rank != team.rank()) transfer.send(rank, std::as_bytes(std::span(outgoing)));
    }
    for (std::size_t i = 0; i < senders.size(); ++i) {
        std::vector<T>& incoming = (*arrays)[i];
        if (senders[i] == team.rank()) {
            incoming = outgoing;
        } else {
            incoming.resize(count_from(senders[i]));
            transfer.receive(senders[i], std::as_writable_bytes(std::span(incoming)));
        }
    }
    const auto ticket = team.post(std::move(transfer), arrays);
    team.wait_until([&] { return ticket->done.load(); });
    arrays->pop_back();
    return std::move(*arrays);
}

/// The arrays of all `members`, which have one length, in the members' order.
template <class T>
std::vector<std::vector<T>> all_gather(Team& team, const std::vector<int>& members,
                                       std::vector<T> mine) {
    const Index count = std::ssize(mine);
    return exchange_arrays(team, std::move(mine), members, members, [=](int) { return count; });
}

inline std::vector<int> all_ranks(const Team& team) {
    std::vector<int> ranks(team.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    return ranks;
}

/// Every rank's value, by rank.
template <class T>
std::vector<T> all_gather(Team& team, const T& mine) {
    std::vector<T> values;
    for (const auto& one : all_gather(team, all_ranks(team), std::vector<T>{mine})) {
        values.push_back(one.front());
    }
    return values;
}

/// On rank 0, every rank's array, of any length. Elsewhere nothing.
template <class T>
std::vector<std::vector<T>> gather_on_first(Team& team, std::vector<T> mine) {
    const std::vector<Index> counts = all_gather<Index>(team, std::ssize(mine));
    return exchange_arrays(team, std::move(mine), {0},
                           team.rank() == 0 ? all_ranks(team) : std::vector<int>{},
                           [&](int rank) { return counts[rank]; });
}

}  // namespace lusolve
