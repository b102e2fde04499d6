#include "io/zip/archive.hpp"

namespace lusolve {

bool has_zip() {
    return false;
}

std::shared_ptr<Archive> open_archive(const InputFile& file, const std::function<void()>&) {
    throw file.error(
        "this build of lusolve has no libzip; install it (on Debian, libzip-dev) and build again, "
        "or unzip the archive and name a .npy file from it");
}

}  // namespace lusolve
