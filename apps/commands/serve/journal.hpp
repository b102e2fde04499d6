#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "commands/serve/journal_entry.hpp"
#include "grid/index.hpp"
#include "io/descriptor.hpp"

namespace lusolve::cli {

/// The jobs that are finished, one a line, on disk before their outputs are.
///
/// An entry is proposed without its line's end, completed with the states of the outputs once they
/// are under their names, and confirmed with the line's end once the report is printed. So a kill
/// leaves at most one entry in doubt, and its output's stamp tells whether the job was finished.
class Journal {
public:
    /// How a job of an earlier run left its result.
    struct Write {
        Index place;  ///< Of its entry.
        std::string request;
        std::optional<FileState> state;  ///< Nothing if the entry is bare.
    };

    /// Creates or locks the file, and reads it. Throws `invalid_input`, and changes nothing, if it
    /// is not a journal or another run has it.
    Journal(const std::filesystem::path& path, FileStates& files);

    /// An entry that an earlier run proposed, and whose job it finished, but whose report it may
    /// not have printed. It awaits `confirm`.
    const std::optional<JournalEntry>& in_doubt() const { return in_doubt_; }

    /// Whether `take` has any left.
    bool has_entries() const { return !by_hash_.empty(); }

    /// An earlier run's entry for `job`. Each is given once, so a request that stands twice in a
    /// list is two jobs.
    std::optional<JournalEntry> take(const std::string& job);

    /// Of earlier runs. Null if none wrote the file.
    const Write* last_write(const std::filesystem::path& file) const;

    /// No job with a bare entry ended later than this.
    std::int64_t bare_until() const { return bare_until_; }

    /// Notes the entry's `older`. Replaces a proposal that was not confirmed.
    void propose(JournalEntry entry);
    void withdraw();
    void complete();
    void confirm();

private:
    void lock();
    void read_entries();
    void index(const JournalEntry& entry, Range place, std::map<std::size_t, Range*>& by_mark);
    void append(std::string_view text);
    void require(bool succeeded) const;

    std::filesystem::path path_;
    FileStates& files_;
    Descriptor descriptor_;
    Index confirmed_ = 0;  ///< Bytes.
    Index size_ = 0;
    std::int64_t bare_until_ = 0;
    JournalEntry proposal_;
    std::map<std::string, Write> last_writes_;  ///< By resolved result.
    std::multimap<std::size_t, Range>
        by_hash_;  ///< Where the entries are that are yet to be taken.
    std::optional<JournalEntry> in_doubt_;
};

}  // namespace lusolve::cli
