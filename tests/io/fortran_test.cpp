// Fortran's sequential unformatted files.

#include <algorithm>

#include "file_test.hpp"

namespace lusolve::test {
namespace {

class FortranFiles : public FileTest {
protected:
    template <class Number>
    std::string numbers(const std::vector<Number>& values,
                        std::size_t word = sizeof(Number)) const {
        std::string bytes = bytes_in(values);
        for (std::size_t at = 0; is_swapped && at < bytes.size(); at += word) {
            std::reverse(&bytes[at], &bytes[at] + word);
        }
        return bytes;
    }

    std::string marker(Index length) const {
        return has_long_markers ? numbers(std::vector{length})
                                : numbers(std::vector{std::int32_t(length)});
    }

    /// As gfortran frames it.
    std::string record(const std::string& bytes, Index longest_piece = GiB) const {
        std::string framed;
        for_each_piece({0, std::ssize(bytes)}, longest_piece, [&](Range piece) {
            framed += marker(piece.end < std::ssize(bytes) ? -piece.size() : piece.size()) +
                      bytes.substr(piece.begin, piece.size()) +
                      marker(piece.begin > 0 ? -piece.size() : piece.size());
        });
        return framed;
    }

    std::string records(const std::string& bytes, Index length) const {
        std::string framed;
        for_each_piece({0, std::ssize(bytes)}, length,
                       [&](Range piece) { framed += record(bytes.substr(piece.begin, length)); });
        return framed;
    }

    ::testing::AssertionResult refuses(std::string_view bytes, const Hints& hints,
                                       std::string_view cause) const {
        return fails_with(Status::invalid_input, cause,
                          [&] { read_whole<double>(file_with(bytes), hints); });
    }

    bool is_swapped = false;
    bool has_long_markers = false;
    const std::string nine = bytes_in(Doubles{1.1, 2, 3, 4, 5, 6, 7, 8, 9});
    const Hints as_a{.is_square = true, .type = ScalarType::d};
};

TEST_F(FortranFiles, AnyFramingGivesEachRankItsPart) {
    for (int trial = 0; trial < 400; ++trial) {
        is_swapped = pick(3) == 0;
        has_long_markers = pick(4) == 0;
        const Index m = 2 + pick(9);
        const Index n = pick(2) == 0 ? m : 2 + pick(9);
        std::vector<Complex> entries(m * n);
        for (Complex& entry : entries) entry = {std::sin(1 + pick(999)), std::cos(pick(999))};
        const std::string data = numbers(entries, sizeof(double));

        std::vector<Index> sizes{m, n};
        if (m == n && pick(2) == 0) sizes.pop_back();
        const std::string header =
            pick(2) == 0 ? numbers(sizes) : numbers(std::vector<int>(sizes.begin(), sizes.end()));
        const std::array bodies{records(data, 16 * m), record(data), record(data, 9 + pick(60)),
                                records(data, 16)};
        const Index body = pick(4);
        const Index heading = pick(3);  // none, a record of its own, or in that of the entries
        const std::array files{bodies.at(body), record(header) + bodies.at(body),
                               record(header + data, 20 + pick(999))};
        Hints hints{.type = ScalarType::z};
        if (heading == 0 && body > 0) hints = shaped(m, n, ScalarType::z);
        const Layout layout{random_axis(m), random_axis(n)};
        ASSERT_EQ(read_part<Complex>(file_with(files.at(heading)), layout, hints),
                  part_of(entries, layout))
            << "trial " << trial;
    }
}

TEST_F(FortranFiles, RoundNumbersAreNeverTakenForPartsOfMarkers) {
    for (int framing = 0; framing < 4; ++framing) {
        is_swapped = framing % 2 == 1;
        has_long_markers = framing >= 2;
        for (const Index n : {2, 4, 20}) {
            Doubles identity(n * n);
            for (Index k = 0; k < n; ++k) identity[k * (n + 1)] = 1;
            for (const Doubles& matrix : {identity, Doubles(n * n, 4), Doubles(n * n)}) {
                EXPECT_EQ(read_whole<double>(file_with(records(numbers(matrix), 8 * n)), as_a),
                          matrix);
            }
        }
    }
}

TEST_F(FortranFiles, MarkersAreNeverTakenForAColumn) {
    const MatrixHeader b = header_of(open_matrix(file_with(records(nine, 24)), shaped(3)));
    EXPECT_EQ(b.cols, 3);  // the file is as long as four
    EXPECT_TRUE(refuses(records(nine, 24).substr(0, 72), shaped(3, 3), "truncated"));
    EXPECT_TRUE(refuses(record(nine).substr(0, 72), shaped(3, 3), "truncated"));
    is_swapped = true;
    EXPECT_TRUE(refuses(record(nine) + record(nine.substr(40)), shaped(3), "or name one record"));
}

TEST_F(FortranFiles, RawNumbersAreNeverTakenForMarkers) {
    const std::vector<float> twos(25, 2);  // 2.0 has the bytes of a big-endian 64
    EXPECT_EQ(read_whole<float>(file_with(bytes_in(twos)), shaped(5, 5, ScalarType::s)), twos);
}

TEST_F(FortranFiles, OneRecordOfSeveralIsNamed) {
    const std::string bytes = record(nine) + record(bytes_in(Doubles{4, 5, 6}));
    EXPECT_TRUE(refuses(bytes, shaped(3, 3), "1 record of 72 bytes, 1 record of 24 bytes; check"));
    EXPECT_TRUE(refuses(bytes, shaped(3), "or name one record"));
    const std::string path = file_with(bytes);
    EXPECT_EQ(bytes_in(read_whole<double>(path + ":1", shaped(3, 3))), nine);
    EXPECT_EQ(read_whole<double>(path + ":2", shaped(3)), (Doubles{4, 5, 6}));
    EXPECT_TRUE(is_refused(path + ":3", ": no such record"));
}

TEST_F(FortranFiles, WhatIsMissingIsNamed) {
    EXPECT_TRUE(refuses(record(nine), {}, "give --type"));
    EXPECT_TRUE(refuses(record(nine), as_a, "give --shape, which would be 3x3 for type d"));
    EXPECT_TRUE(refuses(record(numbers<int>({3, 3})) + record(nine), {.type = ScalarType::s},
                        "make no matrix of type s"));
    const std::string columns = records(bytes_in(Doubles(64, 1.1)), 64);
    for (std::size_t length = 72; length < columns.size(); ++length) {
        EXPECT_TRUE(refuses(columns.substr(0, length), as_a, length % 72 == 0 ? "" : "truncated"));
    }
    std::string damaged = columns;
    damaged[5 * 72] ^= 1;
    EXPECT_TRUE(refuses(damaged, as_a, "the Fortran records are damaged"));
}

}  // namespace
}  // namespace lusolve::test
