#pragma once

#include <optional>

#include "commands/serve/journal.hpp"
#include "commands/serve/lineage.hpp"
#include "commands/serve/outline.hpp"

namespace lusolve::cli {

/// Judges, by the state of their files, which jobs of earlier runs are still finished.
///
/// Jobs come in the order of the list, each as `wanted`: an entry with only its job, its options
/// and the paths of its files.
class Resumption {
public:
    /// Without an outline, nothing is known of the requests to come, and a client may read each
    /// output as soon as it has the report.
    Resumption(Journal& journal, FileStates& files, const Lineage& lineage,
               std::optional<Outline> outline)
        : journal_(journal), files_(files), lineage_(lineage), outline_(std::move(outline)) {}

    /// Turns to the job on `line`. Returns its entry, if it has one that still holds.
    std::optional<JournalEntry> recall(const JournalEntry& wanted, Index line);

    /// Before that job runs: notes the states of its inputs, and the entry that it replaces. Throws
    /// `invalid_input` if an input was lost to a later job.
    void begin(JournalEntry& wanted);

    /// Whether an output is as the entry's job left it.
    bool is_in_place(const JournalEntry& entry, const std::string& output);

    /// Whether `wanted` would now compute what `earlier` did.
    bool would_repeat(const JournalEntry& earlier, const JournalEntry& wanted);

private:
    bool holds(const JournalEntry& earlier, const JournalEntry& wanted);
    bool is_as_read(const JournalEntry& earlier, const std::string& input);
    bool is_lost_to_a_later_job(const std::string& input);
    bool was_written_after(const JournalEntry& earlier, const std::string& file) const;
    bool is_from_a_bare_run(const std::string& file) const;

    Journal& journal_;
    FileStates& files_;
    const Lineage& lineage_;
    std::optional<Outline> outline_;

    // Of the present job.
    Index line_ = 0;
    std::optional<JournalEntry> earlier_;
};

}  // namespace lusolve::cli
