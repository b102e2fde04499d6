#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "commands/serve/journal_entry.hpp"
#include "commands/serve/request.hpp"

namespace lusolve::cli {

/// Which job of a list last wrote each file, or failed to, so that no job takes an older file for
/// the one that it was meant to get.
class Lineage {
public:
    using Path = std::filesystem::path;
    using Files = std::map<std::string, Path>;  ///< By their options' names.

    /// A job that was skipped although its result is not there, since a later one replaces that.
    struct Debt {
        Request request;
        JournalEntry entry;
    };

    /// `mark` is that of the job's entry, or 0 without a journal.
    void note_written(const Path& file, std::size_t mark, std::unique_ptr<Debt> debt = nullptr);
    void note_failed(const Path& file, std::string title);

    /// Whether a job of the list has written the file, or failed to.
    bool knows(const Path& file) const;

    /// Null unless the file must be written again before a job reads it.
    const Debt* debt_of(const Path& file) const;

    /// JSON members, each after a comma. They change once a job that wrote an input has run again.
    std::string marks(const Files& inputs) const;

    /// Throws `invalid_input` if an input is older than a job that failed to make it.
    void require_made(const Files& inputs) const;

private:
    struct Writer {
        std::size_t mark;
        std::unique_ptr<Debt> debt;
    };

    struct Failure {
        std::string title;
        std::string stamp;  ///< Of the older file. Whoever replaces that has mended the failure.
    };

    // By resolved path. No file is in both.
    std::map<std::string, Writer> writers_;
    std::map<std::string, Failure> failures_;
};

}  // namespace lusolve::cli
