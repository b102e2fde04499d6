#pragma once

#include <cstdint>
#include <string>

#include "grid/error.hpp"
#include "grid/index.hpp"

namespace lusolve {

/// A control message. In each round of agreement every rank sends every other one vote.
struct Note {
    enum class Kind : std::uint8_t {
        enter,      ///< Vote: I begin the call that `text` describes.
        done,       ///< Vote: my part of the call succeeded.
        failed,     ///< Vote: my part failed with `status`, for the reason in `text`.
        stopped,    ///< Vote: I stopped because another rank failed.
        goodbye,    ///< Vote in all later rounds: I left after `count` calls.
        heartbeat,  ///< I am in a call, and have begun or finished `count` transfers.
        doom,       ///< The job must end, for the reason in `text`; rank `count` reports it.
    };

    struct Header {
        /// In `done`, `failed` and `stopped`: the data messages sent so far to the recipient. In a
        /// team's first `enter`: 1 if the sender's `FinalizeBarrier` needs the communicator.
        Index count = 0;
        Kind kind = Kind::heartbeat;
        Status status = Status::ok;
        bool blocked = false;       ///< In a heartbeat or goodbye: I wait for another rank.
        bool used_channel = false;  ///< In a vote: I queued a transfer during this call.
        std::uint32_t padding = 0;
    };

    Header head;
    std::string text;
};

}  // namespace lusolve
