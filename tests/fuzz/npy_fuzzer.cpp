#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>

#include "exercise.hpp"
#include "io/npy_header.hpp"

/// The input is the file after its magic, so that every input reaches the .npy reader.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const unsigned choice = std::accumulate(data, data + size, 0U);
    lusolve::test::exercise_readers(std::string(lusolve::npy_magic).append(data, data + size),
                                    choice);
    return 0;
}
