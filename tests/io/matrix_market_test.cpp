#include <zlib.h>

#include "file_test.hpp"
#include "io/npy_header.hpp"
#include "io/numbers.hpp"

namespace lusolve::test {
namespace {

template <class R>
R number(std::string_view word) {
    R value = -77;
    EXPECT_EQ(parse_real(word, value), Parsed::ok) << word;
    return value;
}

TEST(Numbers, OrdinarySpellingsAreRead) {
    const std::vector<std::pair<const char*, double>> cases{
        {"+1.5", 1.5},       {".45", .45},          {"-.45", -.45},          {"12.", 12},
        {"007", 7},          {"1E3", 1000},         {"1.5D+02", 150},        {"-15d-1", -1.5},
        {"1.5Q0", 1.5},      {"1.5-300", 1.5e-300}, {"-.5+300", -.5e300},    {"5e-324", 5e-324},
        {"1.0-310", 1e-310}, {"1e-999", 0},         {"+Infinity", INFINITY}, {"-INF", -INFINITY}};
    for (const auto& [word, value] : cases) EXPECT_EQ(number<double>(word), value) << word;
    EXPECT_TRUE(std::isnan(number<double>("NaN")));
    EXPECT_TRUE(std::signbit(number<float>("-1e-60")));
    EXPECT_EQ(number<float>("1e-45"), 1e-45F);
}

TEST(Numbers, NoneIsHalfRead) {
    double value = 0;
    for (const char* word :
         {"",     "+",    "-",     ".",       "1.5x",    "1,5",  "1.5.2", "1e",  "1e+",
          "1.5D", "1.5-", "1-2",   "1.5-3.5", "1.5e2-3", "+-1",  "++1",   "--1", "0x10",
          "1/2",  "5%",   "1_000", "infx",    "D5",      "1+2i", "1e999x"}) {
        EXPECT_EQ(parse_real(word, value), Parsed::malformed) << word;
    }
}

TEST(Numbers, SinglePrecisionIsRoundedOnce) {
    // Just above the midpoint of 1 and the next float. By way of a double it would round down.
    EXPECT_EQ(number<float>("1.00000005960464477539062500001"), std::nextafter(1.0F, 2.0F));
}

TEST(Numbers, IntegersAreWhole) {
    for (const char* word : {"3", "+3", "3.0", "3.000e+00"}) EXPECT_EQ(parse_integer(word), 3);
    for (const char* word : {"1.5", "3x", "nan", "inf", "1e30", "9223372036854775808"}) {
        EXPECT_EQ(parse_integer(word), std::nullopt) << word;
    }
}

class MatrixMarket : public FileTest {
protected:
    fs::path matrix(const std::string& rest) { return file_with("%%MatrixMarket matrix " + rest); }

    std::string gzipped(std::string_view text) {
        gzFile stream = gzopen((folder / "gz").c_str(), "wb");
        gzwrite(stream, text.data(), text.size());
        gzclose(stream);
        return contents_of(folder / "gz");
    }
};

TEST_F(MatrixMarket, EverySpellingOfARandomNumberGivesIt) {
    for (int trial = 0; trial < 2000; ++trial) {
        const double value = std::ldexp(static_cast<double>(random()), pick(2000) - 1130);
        const std::string text = fmt::format("{:.16e}", value);
        for (const char* letter : {"e", "E", "d", "D", ""}) {
            const std::string word = std::string(text).replace(text.find('e'), 1, letter);
            ASSERT_EQ(number<double>("+" + word), value) << word;
            ASSERT_EQ(number<double>("-" + word), -value) << word;
        }
    }
}

TEST_F(MatrixMarket, LayoutOfTheTextIsFree) {
    const fs::path path = file_with(
        "\xEF\xBB\xBF\r\n% before\r\n %%matrixmarket\tMATRIX Coordinate REAL general \r\n\r\n"
        "% caf\xC3\xA9\r\n2\t2 3\r\n  2 1\t-4 \r\n% between\r\n\r\n1.0 +2 5\r\n2 2 6\r\n% after");
    EXPECT_EQ(read_whole<double>(path), (Doubles{0, -4, 5, 6}));
}

TEST_F(MatrixMarket, DuplicatesAreSummed) {
    EXPECT_EQ(read_whole<double>(matrix("coordinate integer general\n1 2 3\n1 2 4\n1 1 1\n1 2 3")),
              (Doubles{1, 7}));
}

TEST_F(MatrixMarket, EitherTriangleIsMirrored) {
    EXPECT_EQ(read_whole<double>(matrix("coordinate real skew-symmetric\n2 2 2\n1 2 3\n2 2 0")),
              (Doubles{0, -3, 3, 0}));
    EXPECT_EQ(read_whole<Complex>(matrix("array complex symmetric\n2 2\n1 2\n3 4\n5 6")),
              (std::vector<Complex>{{1, 2}, {3, 4}, {3, 4}, {5, 6}}));
}

TEST_F(MatrixMarket, BothTrianglesMayBeListedIfTheyAgree) {
    const std::vector<Complex> hermitian{{1, 2}, {3, 4}, {3, -4}, 5};
    for (const char* text :
         {"coordinate complex hermitian\n2 2 4\n1 2 3 -4\n1 1 1 2\n2 2 5 0\n2 1 (3, 4)",
          "array complex hermitian\n2 2\n1 2\n3 4\n3 -4\n5 0",
          "array complex hermitian\n2 2\n(1,2)\n ( 3.0 ,4.0 )\n5 0"}) {
        EXPECT_EQ(read_whole<Complex>(matrix(text)), hermitian) << text;
    }
    EXPECT_EQ(read_whole<double>(matrix("array real skew-symmetric\n2 2\n0\n3\n-3\n0")),
              (Doubles{0, 3, -3, 0}));
}

TEST_F(MatrixMarket, VectorIsOneColumn) {
    const fs::path path = file_with("%%MatrixMarket vector coordinate real general\n3 1\n2 7\n");
    EXPECT_TRUE(header_of(open_matrix(path)).is_vector);
    EXPECT_EQ(read_whole<Complex>(path), (std::vector<Complex>{0, 7, 0}));
}

TEST_F(MatrixMarket, EachRankKeepsItsPart) {
    for (int trial = 0; trial < 200; ++trial) {
        const Index n = 1 + pick(12);
        std::vector<Complex> whole(n * n);
        std::string text = fmt::format("coordinate complex hermitian\n{} {} {}\n", n, n, 4 * n);
        for (Index k = 0; k < 4 * n; ++k) {
            const Index i = pick(n);
            const Index j = pick(i + 1);
            const Complex value(pick(100), i == j ? 0 : pick(100));
            text += fmt::format("{} {} {} {}\n", i + 1, j + 1, value.real(), value.imag());
            whole[i + j * n] += value;
            whole[j + i * n] = std::conj(whole[i + j * n]);
        }
        const Layout layout{random_axis(n), random_axis(n)};
        ASSERT_EQ(read_part<Complex>(matrix(text), layout), part_of(whole, layout)) << text;
    }
}

TEST_F(MatrixMarket, BadInputIsRefusedWithLineAndCause) {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"array real general x\n", ":1: unexpected 'x' at the end of the banner"},
        {"array real general\r1 1\r5\r", ":1: lines end in a lone CR"},
        {"array pattern general\n1 1\n", ":1: a pattern needs the coordinate format"},
        {"array real general\n1 1 1\n5", ":2: unexpected '1' at the end of the size line"},
        {"coordinate real general\n1 1\n5", ":2: the size line '1 1' lacks the number of entries"},
        {"array real general\n2.5 1\n", ":2: the number of rows must be a whole number"},
        {"array real general\n4294967296 4294967296\n", ":2: a 4294967296 x 4294967296 matrix"},
        {"array real symmetric\n2 3\n", ":2: the banner declares a symmetry, but 2 x 3 is not"},
        {"array real general\n2 1\n1.5 2\n", ":3: unexpected '2' after a complete entry"},
        {"array real general\n2 1\n1\n", ":3: truncated: the file ends after 1 of its 2 entries"},
        {"array real symmetric\n2 2\n1\n2\n2\n3\n4", ":6: extra data '3' after the 3 entries"},
        {"array real symmetric\n2 2\n1\n2\n5\n3\n", ":5: the file has a symmetry and lists both"},
        {"array real general\n1000000 1000000\n1\n", ":2: truncated: a file of 59 bytes cannot"},
        {"array real general\n1 1\n1,5\x1b\n", ":3: '1,5\\x1b' is not a number"},
        {"array real general\n1 1\n-1.0+309\n", ":3: '-1.0+309' overflows type z"},
        {"array complex general\n1 1\n1\n", ":3: the entry '1' lacks its imaginary part"},
        {"array complex general\n1 1\n(1,2,3)\n", ":3: '2,3' is not a number"},
        {"coordinate real general\n2 2 1\n1 1.5 1\n", ":3: '1.5' is not a column index"},
        {"coordinate pattern general\n2 2 1\n1 1 5\n", ":3: unexpected '5' after a complete"},
        {"coordinate real skew-symmetric\n2 2 1\n1 1 5\n", ":3: a skew-symmetric matrix has a"},
        {"coordinate real symmetric\n2 2 2\n2 1 5\n1 2 6\n",
         ":4: the file has a symmetry and lists both triangles, but they differ at row 2, column 1 "
         "(see line 3)"},
        {"coordinate real symmetric\n3 3 3\n2 1 5\n1 2 5\n1 3 1\n",
         ":5: the file has a symmetry and lists both triangles, but they differ at row 3, column "
         "1, "
         "which only one has"},
        {"coordinate real general\n1 2 2\n1 2 1e308\n1 2 1e308\n",
         ":4: the sum of the entries for row 1, column 2 overflows type z"}};
    for (const auto& [text, message] : cases) {
        EXPECT_TRUE(is_refused<Complex>(matrix(text), message));
    }

    EXPECT_TRUE(is_refused<float>(matrix("array real general\n1 1\n1e39"), ":3: '1e39' overflows"));
    EXPECT_TRUE(is_refused(matrix("array complex general\n1 1\n1 0"), ": complex values cannot"));
}

TEST_F(MatrixMarket, LinesHaveALimit) {
    const std::string longest = "array real general\n1 1\n" + std::string(MiB - 1, '0') + "7";
    EXPECT_EQ(read_whole<double>(matrix(longest + "\n")), Doubles{7});
    EXPECT_TRUE(is_refused(
        matrix(longest + "7\n"),
        ":3: the line is longer than the limit of 1.00 MiB: '" + std::string(60, '0') + "...'"));
}

TEST_F(MatrixMarket, PulseReportsProgressAndMayThrow) {
    std::string text = "array real general\n1 1\n";
    while (std::ssize(text) < 4 * MiB + KiB) text += "% " + std::string(100, '-') + "\n";
    const fs::path path = matrix(text + "5\n");
    double entry = 0;
    const auto read = [&](const std::function<void(double)>& pulse) {
        MatrixMarketReader(InputFile(path))
            .read(Layout::whole(1, 1), {0, 1}, dense_view(&entry, 1, 1), pulse);
    };

    Doubles quarters;
    read([&](double done) { quarters.push_back(std::round(4 * done)); });
    EXPECT_EQ(quarters, (Doubles{1, 2, 3, 4}));
    const auto stop = [](double) { throw failure(Status::interrupted, "stop"); };
    EXPECT_TRUE(fails_with(Status::interrupted, "stop", [&] { read(stop); }));
}

TEST_F(MatrixMarket, GzipMustBeWhole) {
    const std::string head = gzipped("%%MatrixMarket matrix array real general\n2 1\n1.25\n");
    std::string bytes = head + gzipped("123456\n");
    EXPECT_EQ(read_whole<double>(file_with(bytes)), (Doubles{1.25, 123456}));

    for (std::size_t length = head.size() + 2; length < bytes.size(); ++length) {
        const fs::path path = file_with(bytes.substr(0, length));
        EXPECT_TRUE(fails_with(Status::invalid_input, "the gzip stream is truncated",
                               [&] { read_whole<double>(path); }));
    }
    bytes[bytes.size() - 6] ^= 1;  // in the checksum
    EXPECT_TRUE(is_refused(file_with(bytes), ":1: the gzip stream is damaged"));
    EXPECT_TRUE(is_refused(file_with(gzipped(npy_magic)), ": unsupported format: this is a gzip"));
}

}  // namespace
}  // namespace lusolve::test
