#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "comm/engine.hpp"

namespace lusolve {

/// Memory in which a rank leaves messages for its partners to read in place. Partners are two ranks
/// of one host, of which one computes and the other hands its blocks over. MPI would copy all those
/// blocks on the one thread that calls it, which is several times slower than a GPU takes them.
class SharedOutbox {
public:
    SharedOutbox() = default;

    /// Collective, for bodies. If any rank cannot map what it needs, none has partners.
    SharedOutbox(Engine& engine, Index bytes);

    /// Null on a rank without partners.
    std::byte* mine() const { return mine_.get(); }

    /// Null unless `rank` is a partner.
    const std::byte* of(int rank) const { return theirs_.empty() ? nullptr : theirs_[rank].get(); }

private:
    std::shared_ptr<std::byte> mine_;
    std::vector<std::shared_ptr<std::byte>> theirs_;  ///< By rank.
};

}  // namespace lusolve
