#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "grid/error.hpp"
#include "grid/index.hpp"
#include "io/descriptor.hpp"
#include "io/file_stamp.hpp"

namespace lusolve {

/// A regular, non-empty file, open for reading. Copies share the descriptor.
class InputFile {
public:
    /// Refuses anything else without blocking, a pipe included.
    explicit InputFile(const std::filesystem::path& path);

    const std::string& name() const { return name_; }

    /// What errors call it: its name, or that of an array in it.
    const std::string& label() const { return label_; }
    InputFile called(std::string label) && {
        label_ = std::move(label);
        return std::move(*this);
    }

    Index size() const { return stamp_.size; }
    int descriptor() const { return descriptor_->get(); }

    /// Fills all of `bytes` from `offset` on, or throws.
    void read(Index offset, std::span<std::byte> bytes) const;

    /// The same for each of the parts in turn, with few system calls.
    void scatter(Index offset, std::span<const std::span<std::byte>> parts) const;

    /// The first `count` bytes, or all of a shorter file.
    std::string head(Index count) const;

    /// Takes the lock that HDF5's readers take, where the file system has locks. Throws if a
    /// writer holds the file.
    void keep_writers_out() const;
    void let_writers_in() const;

    /// Whether a process on this host has it open or mapped for writing. False if Linux will not
    /// tell: for another user's file, and on a network file system.
    bool has_writer() const;

    /// As it was when the file was opened.
    const FileStamp& stamp() const { return stamp_; }

    /// An `invalid_input` error that reads "path: cause".
    template <class... Values>
    Error error(fmt::format_string<Values...> cause, Values&&... values) const {
        return failure(Status::invalid_input, "{}: {}", label_,
                       fmt::format(cause, std::forward<Values>(values)...));
    }

private:
    std::string name_;
    std::string label_;
    std::shared_ptr<const Descriptor> descriptor_;
    FileStamp stamp_;
};

}  // namespace lusolve
