#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "grid/index.hpp"

namespace lusolve {

/// One reader's share of the checksum of a file. All readers go through the same pieces and take
/// them in turns, and their shares add up to a value that does not depend on their number.
class Checksum {
public:
    /// Calls `pulse`, which may throw, after about every MiB.
    Checksum(Index reader, Index readers, std::function<void()> pulse)
        : reader_(reader), readers_(readers), pulse_(std::move(pulse)) {}

    /// Takes the next piece, which `read` fetches only if it is this reader's turn.
    void add(Index bytes, const std::function<void(std::span<std::byte>)>& read);
    void add(std::string_view text);

    std::uint64_t share() const { return share_; }

private:
    Index reader_;
    Index readers_;
    std::function<void()> pulse_;
    std::vector<std::byte> buffer_;
    Index pieces_ = 0;
    Index bytes_since_pulse_ = 0;
    std::uint64_t share_ = 0;
};

}  // namespace lusolve
