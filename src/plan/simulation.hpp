#pragma once

#include <map>
#include <string_view>

#include "plan/script.hpp"

namespace lusolve::plan {

/// How a run went. All but `seconds` are means over the ranks.
struct Course {
    struct Transfers {
        double seconds = 0;  ///< While data moves, without the wait for the peers.
        double hidden = 0;   ///< The part of those during which the bulk lane works.
    };

    double seconds = 0;
    double updating = 0;                              ///< Seconds during which the bulk lane works.
    std::map<std::string_view, Transfers> transfers;  ///< By purpose.
};

/// Plays the ranks' scripts against each other. The ranks lie on `shape` column by column. The
/// urgent lanes are slowed while the bulk lane works, and slow it in turn, as their costs say.
Course simulate(GridShape shape, const std::vector<Script>& scripts);

}  // namespace lusolve::plan
