#include "io/descriptor.hpp"

#include <system_error>

#include <unistd.h>

namespace lusolve {

Descriptor::~Descriptor() {
    if (is_open()) ::close(number_);
}

std::string describe_errno(int code) {
    return std::generic_category().message(code);
}

std::string_view describe_special(std::filesystem::file_type type) {
    using enum std::filesystem::file_type;
    switch (type) {
        case directory: return "a directory";
        case fifo: return "a pipe";
        case socket: return "a socket";
        case block:
        case character: return "a device";
        default: return "a special file";
    }
}

}  // namespace lusolve
