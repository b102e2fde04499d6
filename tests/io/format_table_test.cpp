// The table of formats, and the names of arrays and slices.

#include "file_test.hpp"
#include "io/file_format.hpp"
#include "io/formats.hpp"

namespace lusolve::test {
namespace {

using FormatTable = FileTest;

TEST_F(FormatTable, TheManualHasARowForEachFormat) {
    const std::string manual = contents_of(FORMATS_MANUAL);
    for (const InputFormat& format : input_formats()) {
        const auto yes = [](bool has) { return has ? "yes" : "no"; };
        const std::string row = fmt::format("| {} | {} | {} |", format.name,
                                            yes(format.has_members), yes(format.has_slices));
        EXPECT_NE(manual.find(row), std::string::npos) << row;
    }
    const std::string endings = output_endings() + ",";
    for (std::size_t at = 0; at < endings.size(); at = endings.find(',', at) + 2) {
        const std::string name = "`*" + endings.substr(at, endings.find(',', at) - at) + "`";
        EXPECT_NE(manual.find(name), std::string::npos) << name;
    }
}

TEST_F(FormatTable, NamesSplitIntoFileArrayAndSlice) {
    const auto split = [](const fs::path& name) {
        const MatrixPath path(name);
        return fmt::format("{}|{}|{}", path.file.filename().string(), path.member(), path.slice);
    };
    EXPECT_EQ(split("sys.MAT:Z"), "sys.MAT|Z|");
    EXPECT_EQ(split("sys.npz:Z[1, 2]"), "sys.npz|Z|[1, 2]");
    EXPECT_EQ(split("Z.npy[:,:,3]"), "Z.npy||[:,:,3]");
    EXPECT_EQ(split("a.h5:/A[3]/"), "a.h5|A[3]|");
    EXPECT_EQ(split(file_with("1", "A[3]")), "A[3]||");
    EXPECT_EQ(split(file_with("1", "fort.10").string() + ":2"), "fort.10|2|");
    EXPECT_EQ(split(folder / "fort.10:2.npy"), "fort.10:2.npy||");
    EXPECT_TRUE(is_refused(folder / "fort.10:2", ": the format is CSV or text, which names no"));
    EXPECT_TRUE(fails_with(Status::invalid_input, "a slice cannot be written",
                           [] { output_format("X.npy[3]"); }));
}

TEST_F(FormatTable, FormatsThatAreNotReadAreNamed) {
    using namespace std::string_literals;
    const std::vector<std::pair<std::string, std::string>> cases{
        {"\0\x12\x7B\x50\0\0\0\3"s, "a PETSc binary file; write it"},
        {"\0\0\0\0\0\x12\x7B\x4E"s, "a PETSc binary file"},
        {"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "an Excel or OpenDocument file; save the sheet"},
        {"PK\3\4" + std::string(26, '\0') + "[Content_Types].xml", "an Excel"},
        {"Title    KEY\n 4 1 1 2 0\nRUA  2 2 4 0\n(16I5) (16I5) (4E20.12)\n1 3 5\n", "a Harwell"},
        {"CDF\1\0\0\0\0"s, "a classic netCDF file; convert it"},
        {"Octave-1-L\0"s, "Octave's own binary format; save it with -v7"},
        {bytes_in<int>({0, 1, 1, 0, 2}) + "A\0"s + bytes_in<double>({1}),
         "a MATLAB file of version 4"}};
    for (const auto& [bytes, what] : cases) {
        EXPECT_TRUE(is_refused(file_with(bytes), ": unsupported format: this is " + what));
    }
}

}  // namespace
}  // namespace lusolve::test
