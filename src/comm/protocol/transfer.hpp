#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "grid/index.hpp"

namespace lusolve {

/// Messages that travel at the same time. Between two ranks they match in order, and both sides
/// must give the same size. Empty ones are left out.
struct Transfer {
    template <class Byte>
    struct Message {
        int peer;
        std::span<Byte> bytes;
    };

    std::vector<Message<const std::byte>> sends;
    std::vector<Message<std::byte>> receives;

    void send(int peer, std::span<const std::byte> bytes) {
        if (!bytes.empty()) sends.push_back({peer, bytes});
    }
    void receive(int peer, std::span<std::byte> bytes) {
        if (!bytes.empty()) receives.push_back({peer, bytes});
    }
    bool empty() const { return sends.empty() && receives.empty(); }
};

/// How many transfers a rank has reached, and how many of them are complete.
struct Traffic {
    Index begun = 0;
    Index finished = 0;
};

}  // namespace lusolve
