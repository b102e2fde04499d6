#pragma once

#include "grid/index.hpp"

namespace lusolve {

/// What one rank has moved through its channel, where a broadcast counts once for each receiver,
/// and of streamed matrices to and from its device.
struct Volume {
    Index bytes_sent = 0;
    Index bytes_received = 0;
    Index collectives = 0;  ///< Broadcasts, and groups of messages that travel together.
    Index bytes_loaded = 0;
    Index bytes_stored = 0;

    Volume operator-(const Volume& earlier) const {
        return {bytes_sent - earlier.bytes_sent, bytes_received - earlier.bytes_received,
                collectives - earlier.collectives, bytes_loaded - earlier.bytes_loaded,
                bytes_stored - earlier.bytes_stored};
    }

    Volume with_bytes_times(Index factor) const {
        return {bytes_sent * factor, bytes_received * factor, collectives, bytes_loaded * factor,
                bytes_stored * factor};
    }
};

}  // namespace lusolve
