#include <cstddef>
#include <cstdint>

#include "exercise.hpp"

/// The input is two bytes of options and a file. Its seeds decide which parser it reaches.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    lusolve::test::exercise_with_options({reinterpret_cast<const char*>(data), size});
    return 0;
}
