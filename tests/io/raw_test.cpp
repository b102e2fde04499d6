// Raw binary: a file that is nothing but entries, whose shape and type the user gives.

#include <numeric>

#include "file_test.hpp"

namespace lusolve::test {
namespace {

class RawFiles : public FileTest {
protected:
    ::testing::AssertionResult refuses(std::string_view bytes, const Hints& shape,
                                       std::string_view text) const {
        return fails_with(Status::invalid_input, text,
                          [&] { open_matrix(file_with(bytes), shape); });
    }

    static std::string ones(Index count) { return bytes_in(Doubles(count, 1.1)); }
};

TEST_F(RawFiles, AnyPartIsRead) {
    for (int trial = 0; trial < 50; ++trial) {
        const Layout layout{random_axis(1 + pick(30)), random_axis(1 + pick(30))};
        std::vector<Complex> entries(layout.rows.size * layout.cols.size);
        for (Complex& entry : entries) entry = {std::sin(pick(999)), std::cos(pick(999))};
        const Hints shape = shaped(layout.rows.size, layout.cols.size, ScalarType::z);
        EXPECT_EQ(read_part<Complex>(file_with(bytes_in(entries)), layout, shape),
                  part_of(entries, layout));
    }
}

TEST_F(RawFiles, TheWidthFollowsFromTheLength) {
    const MatrixHeader three = header_of(open_matrix(file_with(ones(12)), shaped(4)));
    EXPECT_TRUE(three.cols == 3 && !three.is_vector);
    const MatrixHeader one = header_of(open_matrix(file_with(ones(4)), shaped(4)));
    EXPECT_TRUE(one.cols == 1 && one.is_vector);
}

TEST_F(RawFiles, NumbersMayLookLikeTheStartOfAnotherFormat) {
    for (const char* start : {"\x1F\x8B\x08", "BZh", "%%", "\xFF\xFE", "PK\x03\x04"}) {
        const std::string bytes = ones(4).replace(0, std::string_view(start).size(), start);
        EXPECT_EQ(bytes_in(read_part<double>(file_with(bytes), Layout::whole(2, 2), shaped(2, 2))),
                  bytes);
    }
}

TEST_F(RawFiles, AFileThatDescribesItselfIsNotRaw) {
    const std::string text = "%%MatrixMarket matrix array real general\n2 1\n3\n4\n";
    EXPECT_EQ(read_part<double>(file_with(text), Layout::whole(2, 1), shaped(2)), (Doubles{3, 4}));
    EXPECT_TRUE(refuses(text, shaped(2, 2), "the matrix is 2x1, but --shape is 2x2"));
    EXPECT_EQ(read_whole<double>(file_with("1.50000\n2.50000\n"), shaped(2)), (Doubles{1.5, 2.5}));
}

TEST_F(RawFiles, AWrongLengthIsExplained) {
    EXPECT_TRUE(refuses(ones(8), shaped(3, 3),
                        "a raw 3x3 matrix of type d takes 72 bytes, but the file has 64; check"));
    EXPECT_TRUE(refuses(ones(9), shaped(3, 3, ScalarType::s), "that would fit --type d or c"));
    EXPECT_TRUE(refuses(ones(16), shaped(3, 3), "that would fit --shape 4x4"));
    EXPECT_TRUE(refuses(ones(7), shaped(3), "each raw column of 3 entries of type d takes 24"));
    EXPECT_TRUE(refuses(ones(1), shaped(0, 0), "takes 0 bytes"));
    EXPECT_TRUE(refuses(ones(1), shaped(Index{1} << 62, Index{1} << 62), "but the file has 8"));
    EXPECT_TRUE(is_refused(file_with(ones(9) + '\1'), ": unknown format"));
}

}  // namespace
}  // namespace lusolve::test
