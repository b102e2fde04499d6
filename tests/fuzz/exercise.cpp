#include "exercise.hpp"

#include <algorithm>
#include <array>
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
void compare_part_with_whole(const std::string& path, const Hints& hints, const Layout& layout) {
    const std::vector<T> expected = part_of(read_whole<T>(path, hints), layout);
    const std::vector<T> part = read_part<T>(path, layout, hints);
    const auto has_nan = [](T x) { return std::isnan(std::real(x)) || std::isnan(std::imag(x)); };
    const auto same = [&](T a, T b) { return a == b || (has_nan(a) && has_nan(b)); };
    require(std::equal(part.begin(), part.end(), expected.begin(), expected.end(), same));
}

void read_matrix(const std::string& path, const Hints& hints, unsigned choice) {
    const MatrixHeader header = header_of(open_matrix(path, hints));
    require(header.rows >= 0 && header.cols >= 0);
    if (std::max({header.rows, header.cols, header.rows * header.cols}) > max_entries) return;

    const auto pick = [&](int count) {
        return static_cast<int>(std::exchange(choice, choice / count) % count);
    };
    const ScalarType type{"sdcz"[pick(4)]};
    const Layout layout{{.size = header.rows, .block = 1 + pick(4), .procs = 2, .me = pick(2)},
                        {.size = header.cols, .block = 1 + pick(2), .procs = 3, .me = pick(3)}};
    with_scalar(type, [&]<class T>(T) { compare_part_with_whole<T>(path, hints, layout); });
}

void exercise(std::string_view contents, const char* suffix, const Hints& hints, unsigned choice) {
    const Descriptor file(::memfd_create("matrix", 0));
    require(::write(file.get(), contents.data(), contents.size()) == std::ssize(contents));
    const std::string path = fmt::format("/proc/self/fd/{}", file.get());
    try {
        read_matrix(path + suffix, hints, choice);
    } catch (const Error& error) {
        const std::string_view message = error.what();
        require(error.status() == Status::invalid_input && message.starts_with(path));
        require(std::ranges::all_of(message, [](unsigned char c) { return c >= ' '; }));
    }
}

constexpr std::array suffixes{"", ":A", "[1]", "[:,0]", ":2", ":A[:,1,:]", "[0,:,:]", "[:,:]"};

}  // namespace

void exercise_readers(std::string_view contents, unsigned choice) {
    exercise(contents, "", {}, choice);
    exercise(contents, suffixes.at(choice % suffixes.size()), {}, choice);
}

void exercise_with_options(std::string_view input) {
    if (input.size() < 2) return;
    const auto options = static_cast<unsigned char>(input[0]);
    const auto choice = static_cast<unsigned char>(input[1]);
    std::array all{Hints{},      Hints{.rows = 3}, Hints{.is_square = true},
                   shaped(3, 3), shaped(3),        shaped(1),
                   shaped(0),    shaped(2, 2)};
    Hints& hints = all.at(options % 8);
    hints.type = ScalarType{"scddzddd"[options / 8 % 8]};
    if (options / 64 == 1) hints.decimal = Decimal::comma;
    if (options / 64 > 1) hints.order = StorageOrder(options / 64 - 2);
    exercise(input.substr(2), suffixes.at(choice % 8), hints, choice + 256 * input.size());
}

}  // namespace lusolve::test
