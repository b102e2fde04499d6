#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "grid/error.hpp"
#include "grid/index.hpp"
#include "io/descriptor.hpp"

namespace lusolve::cli {

/// A file's length and time. Empty if there is no such file, and for a dataset.
std::string stamp_of(const std::filesystem::path& path);

/// What a journal knows of a finished job.
struct JournalEntry {
    std::string job;          ///< As JSON: all that tells this job from another.
    std::string fingerprint;  ///< Of the matrix, if the job kept its factors.
    std::string output;       ///< The last file that the job puts under its name, or empty.
    std::string older;        ///< The stamp, or length and time, of what had that name before.
    Status status = Status::ok;
    std::string report;  ///< As JSON.
    std::string result;  ///< Where it wrote its matrix or its factors, or empty.

    /// Without its end.
    std::string line() const;
    std::string message() const;

    /// The report, marked as an earlier run's, and with the request's line in this run if given.
    std::string replay(std::optional<Index> line = {}) const;

    /// Tells this run of the job from any other: a hash of the report, with its times.
    std::size_t mark() const;

    /// Nothing if the line is not an entry.
    static std::optional<JournalEntry> from(std::string_view line);
};

/// The jobs that are finished, one a line, on disk before their outputs are.
///
/// An entry is proposed without its line's end, and confirmed with it once the output is under its
/// name and the report is printed. So a kill leaves at most one entry in doubt, and its output's
/// stamp tells whether the job was finished.
class Journal {
public:
    /// Creates or locks the file, and reads it. Throws `invalid_input`, and changes nothing, if it
    /// is not a journal or another run has it.
    explicit Journal(const std::filesystem::path& path);

    /// An entry that an earlier run proposed, and whose job it finished, but whose report it may
    /// not have printed. It awaits `confirm`.
    const std::optional<JournalEntry>& in_doubt() const { return in_doubt_; }

    /// The line of an earlier run's entry for `job`, or an empty one. Each is given once, so a
    /// request that stands twice in a list is two jobs.
    std::string take(const std::string& job);

    /// Whether another entry was the last to write this one's result.
    bool is_overwritten(const JournalEntry& entry) const;

    /// Notes the entry's `older`. Replaces a proposal that was not confirmed.
    void propose(JournalEntry entry);
    void withdraw();
    void confirm();

private:
    void lock();
    void read_entries();
    void note_result(const JournalEntry& entry);
    void append(std::string_view text);
    void require(bool succeeded) const;

    std::filesystem::path path_;
    Descriptor descriptor_;
    Index confirmed_ = 0;  ///< Bytes.
    Index size_ = 0;
    JournalEntry proposal_;
    std::map<std::string, std::size_t> last_marks_;  ///< By resolved result.
    std::multimap<std::size_t, Range>
        by_hash_;  ///< Where the entries are that are yet to be taken.
    std::optional<JournalEntry> in_doubt_;
};

}  // namespace lusolve::cli
