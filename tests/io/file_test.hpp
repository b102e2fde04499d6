#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>

#include <gtest/gtest.h>

#include "read_part.hpp"

namespace lusolve::test {

namespace fs = std::filesystem;
using Complex = std::complex<double>;
using Doubles = std::vector<double>;

/// Whether `action` throws an Error with this status, whose message contains `text`.
template <class Action>
::testing::AssertionResult fails_with(Status status, std::string_view text, Action action) {
    try {
        action();
    } catch (const Error& error) {
        const std::string_view message = error.what();
        if (error.status() == status && message.find(text) != std::string_view::npos) {
            return ::testing::AssertionSuccess();
        }
        return ::testing::AssertionFailure() << name_of(error.status()) << ": " << message;
    }
    return ::testing::AssertionFailure() << "no error; expected: " << text;
}

/// Whether reading the file as T is refused with its path and then `text`.
template <class T = double>
::testing::AssertionResult is_refused(const fs::path& path, const std::string& text) {
    return fails_with(Status::invalid_input, path.string() + text, [&] { read_whole<T>(path); });
}

inline std::string contents_of(const fs::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

template <class T>
std::string bytes_in(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Gives each test an empty folder and the same random numbers on every run.
class FileTest : public ::testing::Test {
public:
    ~FileTest() override { fs::remove_all(folder); }

protected:
    FileTest() {
        std::string name = fs::temp_directory_path() / "lusolve-test-XXXXXX";
        if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
        folder = name;
    }

    fs::path file_with(std::string_view contents, std::string_view name = "input") const {
        fs::remove(folder / name);  // ext4 syncs a file that is rewritten in place
        std::ofstream(folder / name, std::ios::binary) << contents;
        return folder / name;
    }

    /// A number from 0 to count - 1.
    Index pick(Index count) { return static_cast<Index>(random() % count); }

    Axis random_axis(Index size) {
        const auto procs = static_cast<int>(1 + pick(3));
        const Index block = 1 + pick(pick(2) == 0 ? 4 : size + 1);
        return {size, block, procs, static_cast<int>(pick(procs)), static_cast<int>(pick(procs))};
    }

    fs::path folder;
    std::mt19937_64 random{1};
};

}  // namespace lusolve::test
