#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace lusolve::cli {

/// Which job of a list last wrote each file, or failed to, so that no job takes an older file for
/// the one that it was meant to get.
class Lineage {
public:
    using Path = std::filesystem::path;
    using Files = std::map<std::string, Path>;  ///< By their options' names.

    struct Writer {
        std::string title;
        std::size_t mark = 0;         ///< Of its journal entry; 0 without a journal.
        bool is_overwritten = false;  ///< By a job that an earlier run did after it.
    };

    void note_written(const Path& file, Writer writer);
    void note_failed(const Path& file, std::string title);

    /// JSON members, each after a comma. They change once a job that wrote an input, or wrote the
    /// output before, has run again.
    std::string marks(const Files& inputs, const Path& output) const;

    /// Throws `invalid_input` unless each input is as the list's earlier jobs should have left it.
    void require_intact(const Files& inputs) const;

    /// At the end of the list. A message for a file that holds another result than that of the
    /// last job to write it, or an empty one.
    std::string overwritten_result() const;

private:
    struct Failure {
        std::string title;
        std::string stamp;  ///< Of the older file. Whoever replaces that has mended the failure.
    };

    // By resolved path.
    std::map<std::string, Writer> writers_;
    std::map<std::string, Failure> failures_;
};

}  // namespace lusolve::cli
