#pragma once

#include <exception>
#include <filesystem>
#include <functional>
#include <memory>

#include "cli/catalog.hpp"
#include "cli/config.hpp"
#include "cli/console.hpp"
#include "cli/options.hpp"
#include "comm/protocol/team.hpp"
#include "io/atomic_file.hpp"
#include "io/report.hpp"

namespace lusolve::cli {

/// The options of a run or of a request, from all their sources, with those that every one has.
class Settings {
public:
    Settings(const Catalog& catalog, std::string_view subcommand)
        : catalog_(catalog), subcommand_(subcommand) {}
    Settings(const Settings&) = delete;
    Settings& operator=(const Settings&) = delete;

    const Catalog& catalog() const { return catalog_; }
    Options& options() { return options_; }
    const Options& options() const { return options_; }

    /// --timeout, --config and --report.
    void declare_shared();

    /// Sets the options from the texts that `find_texts` gives them, then from the config file,
    /// then from `outer`'s flags and config. A mistake is only kept for `agree`: a rank that left
    /// now would strand the others. The valid options, such as --report, still take effect.
    void take(const std::function<void()>& find_texts, const Settings* outer = nullptr);

    /// Runs a further step of finding the options, and keeps its mistake likewise.
    void keeping_mistakes(const std::function<void()>& step);

    /// Collective. Throws the first mistake of any rank, or where the ranks' options differ.
    void agree(Team& team, const Signature& signature) const;

    /// On every rank, before MPI starts. A run that is killed writes no report, and must not leave
    /// an older "ok" to speak for it.
    void remove_older_report() const;

    /// Collective. Checks the outputs' paths, and removes whatever is in the report's place.
    void clear_the_way(Team& team) const;

    /// The finished report file, still hidden. Null if none was asked for.
    std::unique_ptr<AtomicFile> draft_report(const Report& report) const;

    /// Writes the report file if one was asked for, or says why it cannot.
    void report_failure(const Report& report, Console& console) const;

    double timeout() const { return timeout_; }
    const std::filesystem::path& report() const { return report_; }

private:
    void inherit(const Settings& outer);
    void apply_texts();

    const Catalog& catalog_;
    std::string subcommand_;
    Options options_;
    std::exception_ptr mistake_;
    double timeout_ = 300;
    std::filesystem::path config_path_;
    Config config_;
    std::filesystem::path report_;
};

}  // namespace lusolve::cli
