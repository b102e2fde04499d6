#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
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

    /// Joins the file that another process has begun, and has `resize`d, to write a part of it.
    /// That process commits or removes it.
    AtomicFile(const std::filesystem::path& path, std::uint64_t tag);
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;
    ~AtomicFile();

    /// Null if this process does not see that file, or may not write it.
    static std::unique_ptr<AtomicFile> try_to_join(const std::filesystem::path& path,
                                                   std::uint64_t tag);

    /// Tells the hidden file from others in its folder.
    std::uint64_t tag() const { return tag_; }

    /// For a library that must open the file by name.
    const std::filesystem::path& hidden_path() const { return temporary_; }

    /// Gives the file its length before others join. Otherwise an NFS client would take the
    /// unwritten part of a page beyond the end for zeros, and write those over its neighbour's.
    void resize(Index bytes);

    /// Where the next `write` goes.
    void seek(Index offset) { position_ = offset; }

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

    std::filesystem::path path_;    ///< As the user gave it, for messages.
    std::filesystem::path target_;  ///< Where its links lead.
    std::uint64_t tag_;
    std::filesystem::path temporary_;
    bool removes_;  ///< The hidden file is this object's, and is not committed.
    Descriptor descriptor_;
    Index position_ = 0;
    Index written_ = 0;
};

}  // namespace lusolve
