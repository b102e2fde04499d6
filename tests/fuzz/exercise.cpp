#include "exercise.hpp"

#include <algorithm>
#include <cstdlib>

#include <sys/mman.h>
#include <unistd.h>

#include "../io/read_part.hpp"

namespace lusolve::test {
namespace {

/// Larger matrices are read no further than their header.
constexpr Index max_entries = 4096;

void require(bool condition) {
    if (!condition) std::abort();
}

template <class T>
void compare_part_with_whole(const std::string& path, const Layout& layout) {
    const std::vector<T> expected = part_of(read_whole<T>(path), layout);
    const std::vector<T> part = read_part<T>(path, layout);
    const auto has_nan = [](T x) { return std::isnan(std::real(x)) || std::isnan(std::imag(x)); };
    const auto same = [&](T a, T b) { return a == b || (has_nan(a) && has_nan(b)); };
    require(std::equal(part.begin(), part.end(), expected.begin(), expected.end(), same));
}

void read_matrix(const std::string& path, unsigned choice) {
    const MatrixHeader header = header_of(open_matrix(path));
    require(header.rows >= 0 && header.cols >= 0);
    if (header.rows * header.cols > max_entries) return;

    const auto pick = [&](int count) {
        return static_cast<int>(std::exchange(choice, choice / count) % count);
    };
    const ScalarType type{"sdcz"[pick(4)]};
    const Layout layout{{.size = header.rows, .block = 1 + pick(4), .procs = 2, .me = pick(2)},
                        {.size = header.cols, .block = 1 + pick(2), .procs = 3, .me = pick(3)}};
    with_scalar(type, [&]<class T>(T) { compare_part_with_whole<T>(path, layout); });
}

}  // namespace

void exercise_readers(std::string_view contents, unsigned choice) {
    const Descriptor file(::memfd_create("matrix", 0));
    require(::write(file.get(), contents.data(), contents.size()) == std::ssize(contents));
    const std::string path = fmt::format("/proc/self/fd/{}", file.get());
    try {
        read_matrix(path, choice);
    } catch (const Error& error) {
        const std::string_view message = error.what();
        require(error.status() == Status::invalid_input && message.starts_with(path + ':'));
        require(std::ranges::all_of(message, [](char c) { return c >= ' '; }));
    }
}

}  // namespace lusolve::test
