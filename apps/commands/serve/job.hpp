#pragma once

#include "commands/serve/request.hpp"
#include "job/factoring_command.hpp"

namespace lusolve::cli {

/// A request, run as the subcommand of the same name would be, with a report of its own.
class Job {
public:
    /// Finds the options. Mistakes wait for `agree`.
    Job(Session& session, const Request& request);
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job();

    /// Collective. Throws unless the request is sound, and means the same on all ranks. From then
    /// on its timeout holds.
    void agree();

    /// Collective. Computes, and leaves the files hidden.
    void work(const ServeOptions& serving);

    /// Collective. `work` and `commit`, for a job whose report an earlier run gave.
    void write_again(const ServeOptions& serving);

    /// Collective, and deaf to signals. Puts the files under their names.
    void commit();

    /// Drops what was made, and makes the report say why.
    void fail(const Error& error);

    /// Writes the report's file after `fail`, if one was asked for.
    void report_failure() const;

    Report& report() { return report_; }
    const std::shared_ptr<const KeptFactors>& kept() const { return products_.kept; }

    /// The texts of the options that say what to compute, rather than where or how fast, by key.
    std::map<std::string, std::string> options();

    /// The files that it reads, by their options' names.
    std::map<std::string, std::filesystem::path> inputs() const;

    bool reads(const std::filesystem::path& file) const;

    /// All files that it is to write; after `fail`, only its report.
    std::vector<std::filesystem::path> outputs();

    /// Where it is to write its matrix or its factors, or an empty path.
    std::filesystem::path output() const { return command_ ? command_->output() : ""; }

    /// The same, but empty after `fail`.
    std::filesystem::path result() const;

    /// The file or dataset that `commit` names last, or an empty path.
    std::filesystem::path last_output() const;

private:
    void give_texts();
    void give_text(const std::string& key, const std::string& text);

    Session& session_;
    const Request& request_;
    std::optional<double> outer_timeout_;  ///< From `agree` on.
    Stopwatch clock_;
    Report report_;
    std::unique_ptr<FactoringCommand> command_;  ///< Null for a release, or an unknown op.
    Settings settings_;
    Outputs products_;
    std::unique_ptr<AtomicFile> report_file_;
};

}  // namespace lusolve::cli
