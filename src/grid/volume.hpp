#pragma once

#include "grid/index.hpp"

namespace lusolve {

/// What one rank has moved through its channel. A broadcast counts once for each receiver.
struct Volume {
    Index bytes_sent = 0;
    Index bytes_received = 0;
    Index collectives = 0;  ///< Broadcasts, and groups of messages that travel together.

    Volume operator-(const Volume& earlier) const {
        return {bytes_sent - earlier.bytes_sent, bytes_received - earlier.bytes_received,
                collectives - earlier.collectives};
    }
};

}  // namespace lusolve
