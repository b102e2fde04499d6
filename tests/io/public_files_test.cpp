// Files that other people wrote, from the folder that LUSOLVE_TEST_DATA names.

#include <map>

#include "file_test.hpp"

namespace lusolve::test {
namespace {

/// The line and the cause of each file that must be refused.
const std::map<std::string, std::string> refusals{
    {"invalid_bad_banner", ":1: unknown format"},
    {"invalid_bad_banner_2", ":1: unknown format"},
    {"invalid_bad_field", ":1: unknown field '____'"},
    {"invalid_bad_format", ":1: unknown format '____'"},
    {"invalid_bad_object", ":1: unknown object '___'"},
    {"invalid_bad_symmetry", ":1: unknown symmetry '___'"},
    {"invalid_bad_value", ":3: 'not_a_double' is not a number"},
    {"invalid_bad_value_2", ":5: 'foooooo' is not a number"},
    {"invalid_bad_value_3", ":4: 'ffsafdsafas' is not a number"},
    {"invalid_bad_value_4", ":4: 'ffsafdsafas' is not a row index"},
    {"invalid_dimensions_out_of_range_1", ":3: the number of rows must be"},
    {"invalid_dimensions_out_of_range_2", ":3: the number of columns must be"},
    {"invalid_dimensions_out_of_range_3", ":3: the number of entries must be"},
    {"invalid_indices_out_of_range_1", ":5: row index 5000 is out of range"},
    {"invalid_indices_out_of_range_2", ":6: column index 2000 is out of range"},
    {"invalid_indices_out_of_range_3", ":5: row index 0 is out of range"},
    {"invalid_indices_out_of_range_4", ":6: column index 0 is out of range"},
    {"invalid_indices_out_of_range_5", ":5: row index -1 is out of range"},
    {"invalid_indices_out_of_range_6", ":6: column index -2 is out of range"},
    {"invalid_matrix_coord_too_long", ":7: extra data '3 3 2'"},
    {"invalid_truncated_header_1", ":2: truncated: the file ends before the size line"},
    {"invalid_truncated_header_2", ":1: the banner lacks the symmetry"},
    {"invalid_truncated_line_1", ":5: the entry '5 2' lacks its value"},
    {"invalid_truncated_line_2", ":5: the entry '5' lacks its column index"},
    {"invalid_truncated_lines", ":4: truncated: the file ends after 2 of its 12 entries"},
    {"data_float64_2x3x4_corder", ": the array has 3 dimensions"},
    {"data_float64_scalar_corder", ": the array has 0 dimensions"},
    {"example_c64_big_endian_fortran", ": the array has 3 dimensions"},
    {"example_f64_big_endian_standard", ": the array has 3 dimensions"},
};

class PublicFiles : public testing::Test {
protected:
    void SetUp() override {
        const char* name = std::getenv("LUSOLVE_TEST_DATA");
        if (name == nullptr || *name == '\0') GTEST_SKIP() << "LUSOLVE_TEST_DATA is not set";
        root = name;
    }

    Doubles entries(std::string_view name) const {
        return read_whole<double>(root / "format" / name);
    }

    fs::path root;
};

TEST_F(PublicFiles, EachIsReadWithItsShapeOrRefusedWithItsCause) {
    std::istringstream index(contents_of(root / "INDEX.tsv"));
    std::string rest;
    std::getline(index, rest);
    std::size_t refused = 0;
    for (std::string name, shape; index >> name >> shape && std::getline(index, rest);) {
        const fs::path path = root / name;
        if (const auto refusal = refusals.find(path.stem()); refusal != refusals.end()) {
            EXPECT_TRUE(is_refused(path, refusal->second));
            ++refused;
            continue;
        }
        const MatrixHeader header = header_of(open_matrix(path));
        const std::string found = fmt::format("{}x{}", header.rows, header.cols);
        if (header.is_vector && shape != "-") shape += "x1";
        EXPECT_TRUE(shape == found || shape == "-") << name << " is " << found << ", not " << shape;
        with_scalar(header.type, [&]<class T>(T) { EXPECT_NO_THROW(read_whole<T>(path)) << name; });
    }
    EXPECT_EQ(refused, refusals.size());
}

TEST_F(PublicFiles, SymmetricOnesEqualTheirGeneralTwins) {
    int twins = 0;
    for (const auto& entry : fs::recursive_directory_iterator(root / "format")) {
        const fs::path& path = entry.path();
        const fs::path twin = path.parent_path() / (path.stem().string() + "_general.mtx");
        if (!fs::exists(twin)) continue;
        EXPECT_EQ(read_whole<Complex>(path), read_whole<Complex>(twin)) << path;
        ++twins;
    }
    EXPECT_EQ(twins, 8);
}

TEST_F(PublicFiles, TextHoldsTheRightValues) {
    for (const char* name : {"eye3.mtx", "eye3_array.mtx", "eye3_pattern.mtx",
                             "permissive/permissive_banner_leading_spaces_eye3.mtx",
                             "permissive/permissive_banner_one_percent_eye3.mtx"}) {
        EXPECT_EQ(entries(name), (Doubles{1, 0, 0, 0, 1, 0, 0, 0, 1})) << name;
    }
    for (const char* name : {"nist_ex1_freeformat.mtx", "nist_ex1_more_freeformat.mtx",
                             "permissive/windows_lineendings_nist_ex1_more_freeformat.mtx"}) {
        EXPECT_EQ(entries(name), entries("nist_ex1.mtx")) << name;
    }
    EXPECT_EQ(entries("nist_ex1.mtx")[3 + 5 * 1], 250.5);
    EXPECT_EQ(entries("2col_array.mtx"), (Doubles{10, 11, 12, 20, 21, 22}));
    EXPECT_EQ(entries("row_3by4.mtx"), (Doubles{1, 0, 0, 2, 0, 0, 3, 0, 0, 4, 0, 0}));
    EXPECT_EQ(entries("vector_array.mtx"), (Doubles{101, 202, 0, 404}));
}

TEST_F(PublicFiles, NumpyArraysHoldTheRightValues) {
    for (const char* name : {"npy/data_float64_2x3_corder.npy", "npy/data_int64_2x3_corder.npy"}) {
        EXPECT_EQ(entries(name), (Doubles{0, 3, 1, 4, 2, 5})) << name;
    }
    for (const char* name :
         {"npy/data_float64_2x3_forder.npy", "npy/data_float32_2x3_forder.npy"}) {
        EXPECT_EQ(entries(name), (Doubles{0, 1, 2, 3, 4, 5})) << name;
    }
}

}  // namespace
}  // namespace lusolve::test
