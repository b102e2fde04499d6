#include <cstddef>
#include <cstdint>
#include <string>

#include <zlib.h>

#include "exercise.hpp"

/// The input is two bytes of options and a file after its header. It is read as it is, and as the
/// contents of a compressed variable, whose checksum no mutation would get right.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (size < 2) return 0;
    std::string start = std::string(data, data + 2) + "MATLAB 5.0";
    start.resize(2 + 124);
    start.append("\0\1IM", 4);
    lusolve::test::exercise_with_options(start + std::string(data + 2, data + size));

    std::string packed(compressBound(size), '\0');
    uLongf length = packed.size();
    compress2(reinterpret_cast<Bytef*>(packed.data()), &length, data + 2, size - 2, 0);
    for (const std::uint32_t word : {15U, std::uint32_t(length)}) {
        start.append(reinterpret_cast<const char*>(&word), sizeof word);
    }
    lusolve::test::exercise_with_options(start + packed.substr(0, length));
    return 0;
}
