#include <cstddef>
#include <cstdint>
#include <numeric>

#include "exercise.hpp"

/// The input is the file, plain or gzipped.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const unsigned choice = std::accumulate(data, data + size, 0U);
    lusolve::test::exercise_readers({reinterpret_cast<const char*>(data), size}, choice);
    return 0;
}
