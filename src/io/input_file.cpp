#include "io/input_file.hpp"

#include <algorithm>
#include <cerrno>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace lusolve {

InputFile::InputFile(const std::filesystem::path& path) : name_(path.string()) {
    if (path.empty()) throw failure(Status::invalid_input, "the input file's name is empty");

    // Look before opening: opening a pipe would wait for its writer.
    std::error_code trouble;
    const auto type = std::filesystem::status(path, trouble).type();
    if (trouble) throw error("cannot open: {}", trouble.message());
    if (type != std::filesystem::file_type::regular) {
        throw error("is {}; the input must be a regular file that every rank can read",
                    describe_special(type));
    }

    descriptor_ = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (descriptor_.is_open()) stamp_ = FileStamp::of(descriptor());
    if (stamp_ == FileStamp{}) throw error("cannot open: {}", describe_errno(errno));
    if (size() == 0) throw error("the file is empty");
}

void InputFile::read(Index offset, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
        const Index count = ::pread(descriptor(), bytes.data(), bytes.size(), offset);
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) throw error("cannot read at byte {}: {}", offset, describe_errno(errno));
        if (count == 0) throw error("the file shrank from {} bytes while it was read", size());
        bytes = bytes.subspan(count);
        offset += count;
    }
}

void InputFile::keep_writers_out() const {
    if (::flock(descriptor(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        throw error("another program has the file open for writing; close it there first");
    }
}

void InputFile::let_writers_in() const {
    ::flock(descriptor(), LOCK_UN);
}

std::string InputFile::head(Index count) const {
    std::string bytes(std::min(count, size()), '\0');
    read(0, std::as_writable_bytes(std::span(bytes)));
    return bytes;
}

}  // namespace lusolve
