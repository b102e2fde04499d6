#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>

#include "grid/error.hpp"
#include "grid/index.hpp"
#include "io/descriptor.hpp"

namespace lusolve {

/// An output file that appears whole or not at all. The bytes go to a hidden file beside the
/// target, which `commit` renames and the destructor otherwise removes.
///
/// A path that cannot be written is `invalid_input`; a full disk or a failed write is `resource`.
class AtomicFile {
public:
    /// Follows symbolic links. Refuses to replace anything but a writable regular file.
    explicit AtomicFile(const std::filesystem::path& path);
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;
    ~AtomicFile();

    /// Not buffered: each call is a system call.
    void write(std::span<const std::byte> bytes);
    void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

    /// Forces the bytes to the disk and closes the file: the last step that can run out of space.
    void finish();

    /// Puts the file under its name, finishing it first if need be.
    void commit();

    /// Throws what the constructor would, and leaves nothing behind.
    static void check_writable(const std::filesystem::path& path);

private:
    Error write_error(int code) const;

    std::filesystem::path path_;       ///< As the user gave it, for messages.
    std::filesystem::path target_;     ///< Where its links lead.
    std::filesystem::path temporary_;  ///< Empty once committed.
    Descriptor descriptor_;
    Index written_ = 0;
};

}  // namespace lusolve
