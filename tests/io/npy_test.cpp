#include <algorithm>
#include <numeric>

#include <sys/stat.h>
#include <unistd.h>

#include "file_test.hpp"
#include "io/npy_header.hpp"

namespace lusolve::test {
namespace {

using namespace std::string_literals;

/// These tests assume a little-endian machine.
template <class T>
std::string bytes_of(const std::vector<T>& values, bool big_endian = false) {
    std::string bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    for (auto at = bytes.begin(); big_endian && at != bytes.end(); at += sizeof(T)) {
        std::reverse(at, at + sizeof(T));
    }
    return bytes;
}

std::string npy_bytes(const std::string& dictionary, const std::string& data, char version = 1) {
    const std::string length = bytes_of(std::vector{dictionary.size()});
    return "\x93NUMPY"s + version + '\0' + length.substr(0, version == 1 ? 2 : 4) + dictionary +
           data;
}

class Npy : public FileTest {
protected:
    fs::path array(std::string_view descr, std::string_view shape, const std::string& data,
                   bool row_major = false) {
        const std::string dictionary =
            fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", descr,
                        row_major ? "False" : "True", shape);
        return file_with(npy_bytes(dictionary, data));
    }

    template <class Stored>
    void expect_extremes_read(const std::string& dtype, ScalarType natural) {
        using Limits = std::numeric_limits<Stored>;
        const std::vector<Stored> values{Limits::lowest(), 1, Limits::max()};
        for (const bool big : {false, true}) {
            const fs::path path = array((big ? ">" : "<") + dtype, "3,", bytes_of(values, big));
            EXPECT_EQ(header_of(open_matrix(path)).type, natural) << dtype;
            EXPECT_EQ(read_whole<double>(path), Doubles(values.begin(), values.end())) << dtype;
        }
    }

    Range random_range(Index size) {
        if (pick(2) == 0) return {0, size};
        const Index begin = pick(size + 1);
        return {begin, begin + pick(size - begin + 1)};
    }
};

TEST_F(Npy, RealDtypesAreReadInEitherByteOrder) {
    expect_extremes_read<float>("f4", ScalarType::s);
    expect_extremes_read<double>("f8", ScalarType::d);
    expect_extremes_read<std::int8_t>("i1", ScalarType::d);
    expect_extremes_read<std::int16_t>("i2", ScalarType::d);
    expect_extremes_read<std::int32_t>("i4", ScalarType::d);
    expect_extremes_read<std::int64_t>("i8", ScalarType::d);
    expect_extremes_read<std::uint8_t>("u1", ScalarType::d);
    expect_extremes_read<std::uint16_t>("u2", ScalarType::d);
    expect_extremes_read<std::uint32_t>("u4", ScalarType::d);
    expect_extremes_read<std::uint64_t>("u8", ScalarType::d);
    EXPECT_EQ(read_whole<double>(array("|b1", "3,", "\0\1\2"s)), (Doubles{0, 1, 1}));

    const std::vector<std::uint16_t> halves{0x3E00, 0x8001, 0x7BFF, 0xFC00};
    EXPECT_EQ(read_whole<double>(array(">f2", "4,", bytes_of(halves, true))),
              (Doubles{1.5, -0x1p-24, 65504, -INFINITY}));
}

TEST_F(Npy, RealWidensToComplexButNotTheReverse) {
    const std::string data = bytes_of(std::vector<float>{1, 2, 3, 4}, true);
    EXPECT_EQ(read_whole<Complex>(array(">f4", "4,", data)), (std::vector<Complex>{1, 2, 3, 4}));
    const fs::path path = array(">c8", "2,", data);
    EXPECT_EQ(header_of(open_matrix(path)).type, ScalarType::c);
    EXPECT_EQ(read_whole<Complex>(path), (std::vector<Complex>{{1, 2}, {3, 4}}));
    EXPECT_TRUE(is_refused(path, ": complex values cannot be read as the real type d"));
}

TEST_F(Npy, OverflowIsNamedAndInfinityPasses) {
    const std::string data = bytes_of(Doubles{INFINITY, NAN, 1e-300, 1e300, 0, 0});
    EXPECT_TRUE(is_refused<float>(array("<f8", "2, 3", data),
                                  ": the value at row 2, column 2 overflows type s"));
    EXPECT_TRUE(
        is_refused<float>(array("<f8", "2, 3", data, true), ": the value at row 2, column 1"));
    EXPECT_TRUE(
        is_refused<std::complex<float>>(array("<c16", "3,", data), ": the value at row 2,"));

    const std::vector<float> values = read_whole<float>(array("<f8", "3,", data.substr(0, 24)));
    EXPECT_TRUE(std::isinf(values[0]) && std::isnan(values[1]) && values[2] == 0);
}

TEST_F(Npy, AnyTileOfAnyLayoutHoldsItsEntries) {
    // Long lines reach the direct reads, the skipped gaps and the end of the scratch buffer.
    const std::vector<std::pair<Index, Index>> shapes{
        {1, 9}, {9, 1}, {17, 23}, {9000, 8}, {2, 40000}};
    for (int trial = 0; trial < 40; ++trial) {
        const auto [m, n] = shapes[trial % 5];
        const bool row_major = trial / 5 % 2 == 1;
        const bool big = trial / 10 % 2 == 1;
        Doubles stored(m * n);
        std::iota(stored.begin(), stored.end(), 0);
        const auto reader = std::get<ArrayReader>(open_matrix(array(
            big ? ">f8" : "<f8", fmt::format("{}, {}", m, n), bytes_of(stored, big), row_major)));
        for (int tiles = 0; tiles < 30; ++tiles) {
            const Layout layout{random_axis(m), random_axis(n)};
            const Range rows = random_range(layout.rows.local_size());
            const Range cols = random_range(layout.cols.local_size());
            const Index height = reader.row_major() ? cols.size() : rows.size();
            const Index width = reader.row_major() ? rows.size() : cols.size();
            const Index ld = height + pick(2);

            Doubles expected(ld * width, -1);
            for (Index k = 0; k < rows.size() * cols.size(); ++k) {
                const Index r = k % rows.size();
                const Index c = k / rows.size();
                const Index i = layout.rows.global(rows.begin + r);
                const Index j = layout.cols.global(cols.begin + c);
                expected[reader.row_major() ? c + r * ld : r + c * ld] =
                    stored[row_major ? i * n + j : i + j * m];
            }
            Doubles tile(ld * width, -1);
            read_tile(reader, layout, rows, cols, View<double>{tile.data(), height, width, ld});
            ASSERT_EQ(tile, expected) << "trial " << trial << ", tile " << tiles;
        }
    }
}

TEST_F(Npy, HeadersOfOtherWritersAndVersionsAreRead) {
    const std::string dictionary = R"({"shape":(1L,2L),"fortran_order":False,"descr":"=f8"})";
    for (const char version : {1, 2, 3}) {
        const std::string bytes =
            npy_bytes(dictionary + std::string(300, ' '), bytes_of(Doubles{4, 5}), version);
        EXPECT_EQ(read_whole<double>(file_with(bytes, "any-name.mtx")), (Doubles{4, 5}));
    }
}

TEST_F(Npy, BadHeadersAreRefused) {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"{'descr': [('x', '<f8')]}", ": cannot read a structured array"},
        {"{'descr': '|O'}", ": cannot read an object array"},
        {"{'descr': '<f16'}", ": cannot read the dtype '<f16'"},
        {"{'descr': '<f8'}", ": bad .npy header: it needs 'descr', 'fortran_order' and 'shape'"},
        {"{'shape': (1,), 'shape': (2,)}", ": bad .npy header: unknown or repeated key 'shape'"},
        {"{'shape': (-1,)}", ": bad .npy header: expected a dimension"},
        {"{'shape': (1.5,)}", ": bad .npy header: expected ')' at '.5,)}'"},
        {"{'fortran_order': 1}", ": bad .npy header: expected True or False"},
        {"{} x", ": bad .npy header: expected its end"}};
    for (const auto& [dictionary, message] : cases) {
        EXPECT_TRUE(is_refused(file_with(npy_bytes(dictionary, "")), message));
    }
    EXPECT_TRUE(is_refused(file_with(npy_bytes("{}", "", 4)), ": unknown .npy version 4.0"));
    EXPECT_TRUE(is_refused(file_with("\x93NUMPY\2\0\0\0\0\1"s), ": the .npy header of 16777216"));
    EXPECT_TRUE(is_refused(array("<f8", "1, 1, 1", "12345678"), ": the array has 3 dimensions"));
}

TEST_F(Npy, LengthMustMatchTheHeader) {
    EXPECT_TRUE(is_refused(array("<f8", "2, 3", std::string(47, 0)),
                           ": truncated: a 2 x 3 array of <f8 needs 48 bytes, but 47 follow"));
    EXPECT_TRUE(is_refused(array("<f8", "2, 3", std::string(49, 0)), ": extra data: a 2 x 3"));
    EXPECT_TRUE(is_refused(array("<f8", "4294967296, 4294967296", ""), ": the shape is too large"));

    const std::string bytes = contents_of(array("<f8", "1,", bytes_of(Doubles{1})));
    for (std::size_t length = npy_magic.size(); length < bytes.size(); ++length) {
        EXPECT_TRUE(is_refused(file_with(bytes.substr(0, length)), ": truncated"));
    }
}

TEST_F(Npy, FileThatShrinksIsNoticed) {
    const fs::path path = array("<f8", "1,", bytes_of(Doubles{1}));
    const auto reader = std::get<ArrayReader>(open_matrix(path));
    fs::resize_file(path, fs::file_size(path) - 1);
    double entry = 0;
    EXPECT_TRUE(fails_with(Status::invalid_input, "the file shrank", [&] {
        read_tile(reader, Layout::whole(1, 1), {0, 1}, {0, 1}, dense_view(&entry, 1, 1));
    }));
}

using OpenMatrix = FileTest;

TEST_F(OpenMatrix, SaysWhatElseItWasGiven) {
    ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
    EXPECT_TRUE(is_refused(folder / "pipe", ": is a pipe"));
    EXPECT_TRUE(is_refused(folder, ": is a directory"));
    EXPECT_TRUE(is_refused(folder / "missing", ": cannot open: No such file"));
    EXPECT_TRUE(is_refused(file_with(""), ": the file is empty"));
    EXPECT_TRUE(is_refused(file_with("BZh9"), ": unsupported format: this is compressed"));
    EXPECT_TRUE(is_refused(file_with("\xFF\xFE%\0"s), ": unsupported format: this is UTF-16"));
    EXPECT_TRUE(is_refused(file_with("\1\0\2"s), ": unknown format: it begins with"));
    EXPECT_TRUE(is_refused(file_with("\n1,2\n3,4\n", "A.mtx"), ":2: unknown format"));
}

TEST_F(OpenMatrix, UnreadableFileIsNamed) {
    if (::geteuid() == 0) GTEST_SKIP() << "root reads every file";
    const fs::path path = file_with("x");
    fs::permissions(path, fs::perms::none);
    EXPECT_TRUE(is_refused(path, ": cannot open: Permission denied"));
}

}  // namespace
}  // namespace lusolve::test
