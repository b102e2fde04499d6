#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace lusolve {

/// Owns a POSIX file descriptor; a negative one stands for none.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor();

    bool is_open() const { return number_ >= 0; }
    int get() const { return number_; }
    int release() { return std::exchange(number_, -1); }

private:
    int number_;
};

/// The system's words for an `errno` value.
std::string describe_errno(int code);

/// What something other than a regular file is, for a message: "a directory".
std::string_view describe_special(std::filesystem::file_type type);

}  // namespace lusolve
