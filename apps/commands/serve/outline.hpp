#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "cli/session.hpp"
#include "commands/serve/job_list.hpp"

namespace lusolve::cli {

/// What is still to come in a list that is a regular file.
class Outline {
public:
    /// Reads the whole list.
    Outline(Session& session, const std::filesystem::path& list, const Pulse& pulse);

    bool writes_after(Index line, const std::filesystem::path& file) const;

    /// `request` is canonical.
    bool has_after(Index line, const std::string& request) const;

private:
    // The last line of each.
    std::map<std::string, Index> outputs_;  ///< Resolved.
    std::map<std::string, Index> requests_;
};

}  // namespace lusolve::cli
