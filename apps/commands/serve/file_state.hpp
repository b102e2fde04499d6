#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "commands/serve/job_list.hpp"

/// Whether a file is still what it was. "File" stands for an HDF5 dataset too.
namespace lusolve::cli {

/// Changes when a file is written anew: its length and time, or a dataset's checksum, since other
/// datasets share its time. Empty if there is no such file.
std::string stamp_of(const std::filesystem::path& file);

/// When the file, or the one that holds the dataset, was last written, in nanoseconds since 1970.
/// 0 if there is none.
std::int64_t time_of(const std::filesystem::path& file);

/// A zero stands for what is unknown, and equals nothing.
struct FileState {
    std::uint64_t checksum = 0;  ///< Of the contents: a CRC-32, beside the low bits of the length.
    std::uint64_t metadata = 0;  ///< A hash of the inode, length and times. Writing changes it.
};

/// Finds the states of files, and reads none whose metadata it has seen before.
class FileStates {
public:
    explicit FileStates(Pulse pulse) : pulse_(std::move(pulse)) {}

    /// Without the metadata of a file so new that another write might leave its time as it is.
    FileState of_input(const std::filesystem::path& file);
    FileState of_output(const std::filesystem::path& file);

    /// Whether the file has the contents that it had in `state`.
    bool is_in(const std::filesystem::path& file, FileState state);

private:
    FileState find(const std::filesystem::path& file, double least_age);

    Pulse pulse_;
    std::map<std::filesystem::path, FileState> known_;
};

}  // namespace lusolve::cli
