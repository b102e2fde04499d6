#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "commands/serve/file_state.hpp"
#include "grid/error.hpp"

namespace lusolve::cli {

/// What a journal knows of a finished job.
struct JournalEntry {
    using Options = std::map<std::string, std::string>;  ///< Their texts, by key.
    using Files = std::map<std::string, FileState>;      ///< By path.

    std::string job;  ///< As JSON: the request, and the runs of other jobs that it builds on.
    Options options;  ///< Those that bear on the result, wherever they were given.
    Files inputs;     ///< As the job found them.
    Files outputs;    ///< As it left them.
    std::size_t replaces = 0;  ///< The mark of an entry for the same job that no longer held.

    std::string fingerprint;  ///< Of the matrix, if the job kept its factors.
    std::string output;       ///< The last file that the job puts under its name, or empty.
    std::string older;        ///< The stamp of what had that name before.
    std::string result;       ///< Where it wrote its matrix or its factors, or empty.
    Status status = Status::ok;
    std::string report;  ///< As JSON.

    /// Whether it has no options, inputs and outputs, as in the journals of lusolve 0.1.0.
    bool is_bare = false;

    /// The `time_of` the journal after its last bare entry, which later entries hand on; or 0.
    std::int64_t bare_until = 0;

    Index place = 0;  ///< In the journal that it was read from.

    /// Without its end. Its length does not depend on the states of the files.
    std::string line() const;

    /// As `Request::canonical`.
    std::string request() const;

    /// The value of one of the report's keys, as an option would give it.
    std::string reported(const std::string& key) const;

    /// The report, marked as an earlier run's, and with the request's line in this run if given.
    std::string replay(std::optional<Index> line = {}) const;

    /// Tells this run of the job from any other: a hash of the report, with its times.
    std::size_t mark() const;

    /// Nothing if the line is not an entry.
    static std::optional<JournalEntry> from(std::string_view line);
};

}  // namespace lusolve::cli
