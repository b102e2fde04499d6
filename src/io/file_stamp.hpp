#pragma once

#include <chrono>
#include <filesystem>

#include "grid/index.hpp"

namespace lusolve {

/// What the file system records of a file, fresh from its server if it has one. It is the same on
/// all hosts that share the file, and all zero if there is no file.
struct FileStamp {
    static FileStamp of(int descriptor);
    static FileStamp of(const std::filesystem::path& path);

    /// File times advance in ticks, so a file that was just written could be written again and keep
    /// its stamp. Returns once that tick is over: milliseconds, or a second where times are whole.
    void wait_for_next_tick() const;

    friend bool operator==(const FileStamp&, const FileStamp&) = default;

    Index inode = 0;
    Index size = 0;
    Index links = 0;
    std::chrono::nanoseconds modified{};  ///< A writer may set this one back,
    std::chrono::nanoseconds changed{};   ///< but not this.
};

}  // namespace lusolve
