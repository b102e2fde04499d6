#pragma once

#include <optional>

#include "commands/serve/job.hpp"
#include "commands/serve/job_list.hpp"
#include "commands/serve/journal.hpp"
#include "commands/serve/kept_names.hpp"
#include "commands/serve/lineage.hpp"
#include "commands/serve/resumption.hpp"

namespace lusolve::cli {

struct ServiceOptions {
    std::filesystem::path jobs;     ///< Empty for stdin.
    std::filesystem::path journal;  ///< Empty for none.
    bool replay = false;
};

/// Runs the jobs of a list in order. Rank 0 alone has the list, the journal and stdout, and tells
/// the others what it finds there. All is collective.
class Service {
public:
    Service(Session& session, const ServiceOptions& options);

    /// Returns at the end of the list, or throws with the status of the first job that failed. Only
    /// a signal, a lost rank, or trouble with the list, the journal or stdout ends it sooner.
    void run();

private:
    std::optional<Request> await_request();
    void serve(const Request& request);

    /// As far as it is known before the job runs.
    JournalEntry entry_for(Job& job, const Request& request);

    /// The files that a job reads: kept factors are none.
    Lineage::Files files_for(const Job& job, const Request& request);
    void note_failure(const Job& job, const Request& request, const JournalEntry& entry);
    void note_result(const Request& request, const JournalEntry& entry, bool was_skipped);
    void free_names_hiding(const std::vector<std::filesystem::path>& files);

    std::optional<JournalEntry> recall(const JournalEntry& wanted, const Request& request);
    void perform(Job& job, const Request& request, JournalEntry& entry);
    bool attempt(Job& job, const Request& request, const std::function<void()>& step);
    void propose(Job& job, const Request& request, JournalEntry& entry);
    void answer(const JournalEntry& entry);

    /// The kept factors that a request works with, or null.
    std::shared_ptr<const KeptFactors> factors_for(const Request& request);
    void factor_again(Named& named);
    void restore_inputs(const Job& job, const Request& request);
    void write_again(const std::filesystem::path& file, const Request& request);

    /// On rank 0. Whether skipped jobs are reported.
    bool replays() const;

    /// Deaf to signals.
    void on_first(std::string_view activity, const std::function<void()>& body);

    /// What `body` gives on rank 0.
    std::string from_first(std::string_view activity, const std::function<std::string()>& body);

    Session& session_;
    Team& team_;
    const ServiceOptions& options_;
    Pulse pulse_;
    KeptNames names_;

    // Empty but on rank 0.
    FileStates files_;
    Lineage lineage_;
    std::optional<JobList> list_;
    std::optional<Journal> journal_;
    std::optional<Resumption> resumption_;

    Index jobs_ = 0;
    Index skipped_ = 0;
    Index failures_ = 0;
    std::optional<Error> first_failure_;
};

}  // namespace lusolve::cli
