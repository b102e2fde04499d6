// MATLAB's files on one rank. tests/apps/test_saved_files.py compares with SciPy.

#include <zlib.h>

#include "file_test.hpp"
#include "io/dataset.hpp"
#include "io/matlab/matlab_output.hpp"
#include "io/matrix_writer.hpp"

namespace lusolve::test {
namespace {

class MatlabFiles : public FileTest {
protected:
    /// A complex 3x2 variable called Z.
    std::string saved(decltype(begin_matlab_5) begin = begin_matlab_5) const {
        AtomicFile file(folder / "saved.mat");
        const EntryPlace place = begin(file, MatrixPath("saved.mat:Z"), {3, 2, ScalarType::z});
        write_entries<Complex>(file, place, 0, entries);
        file.commit();
        return contents_of(folder / "saved.mat");
    }

    /// As -v7 has the one variable of a file.
    static std::string compressed(const std::string& file) {
        std::string packed(compressBound(file.size()), '\0');
        uLongf length = packed.size();
        compress(reinterpret_cast<Bytef*>(packed.data()), &length,
                 reinterpret_cast<const Bytef*>(&file[128]), file.size() - 128);
        return file.substr(0, 128) + bytes_in<int>({15, int(length)}) + packed.substr(0, length);
    }

    const std::vector<Complex> entries{{1, -1}, {2, .5}, {3, 0}, {4, 7}, {5, 8}, {6, 1e-300}};
};

TEST_F(MatlabFiles, EachRankGetsItsPart) {
    for (const std::string& bytes : {saved(), compressed(saved())}) {
        const std::string path = file_with(bytes, "A.mat");
        for (int trial = 0; trial < 20; ++trial) {
            const Layout layout{random_axis(3), random_axis(2)};
            EXPECT_EQ(read_part<Complex>(path + ":Z", layout), part_of(entries, layout));
        }
        EXPECT_TRUE(is_refused(path + ":A", ": no such array; the file has Z (3x2)"));
    }
}

TEST_F(MatlabFiles, BigEndianNarrowNumbersAreRead) {
    using namespace std::string_literals;
    const std::string variable =
        "\0\0\0\16\0\0\0\60"                     // 48 bytes of matrix
        "\0\0\0\6\0\0\0\10\0\0\0\6\0\0\0\0"      // of class double,
        "\0\0\0\5\0\0\0\10\0\0\0\2\0\0\0\1"      // 2x1,
        "\0\1\0\1b\0\0\0\0\4\0\3\1\0\377\376"s;  // called b, and stored as int16
    const fs::path path = file_with(fmt::format("{:124}", "MATLAB 5.0") + "\1\0MI"s + variable);
    EXPECT_EQ(read_whole<double>(path), (Doubles{256, -2}));
    EXPECT_EQ(header_of(open_matrix(path)).type, ScalarType::d);
}

TEST_F(MatlabFiles, NoTruncationOrDamageGivesOtherNumbers) {
    for (const std::string& bytes : {saved(), compressed(saved())}) {
        for (std::size_t length = 129; length < bytes.size(); ++length) {
            EXPECT_TRUE(is_refused<Complex>(file_with(bytes.substr(0, length)), ": truncated"));
        }
    }
    const std::string bytes = compressed(saved());
    std::size_t refused = 0;
    for (std::size_t at = 128; at < bytes.size(); ++at) {
        std::string damaged = bytes;
        damaged[at] ^= 4;
        try {
            EXPECT_EQ(read_whole<Complex>(file_with(damaged)), entries) << at;
        } catch (const Error&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, (bytes.size() - 128) * 9 / 10);
}

TEST_F(MatlabFiles, AShapeThatTheFileCannotHoldIsRefused) {
    const std::string bytes = saved().replace(160, 8, bytes_in<int>({1000000, 1000000}));
    for (const std::string& file : {bytes, compressed(bytes)}) {
        EXPECT_TRUE(fails_with(Status::invalid_input, "a 1000000x1000000 array has 6 entries",
                               [&] { open_matrix(file_with(file)); }));
    }
}

TEST_F(MatlabFiles, From2GiBOnTheVersionIs73) {
    EXPECT_TRUE(fits_matlab_5({16383, 16384, ScalarType::d}));
    EXPECT_FALSE(fits_matlab_5({16384, 16384, ScalarType::d}));
    if (!has_hdf5()) GTEST_SKIP() << "this build has no HDF5";
    const std::string bytes = saved(begin_matlab_73);
    EXPECT_TRUE(bytes.starts_with("MATLAB 7.3 MAT-file") && bytes.substr(125, 3) == "\2IM");
    EXPECT_EQ(read_whole<Complex>(folder / "saved.mat:Z"), entries);
}

TEST_F(MatlabFiles, ANamedOutputLosesNoOtherVariable) {
    const std::string path = file_with(saved(), "A.mat");
    EXPECT_NO_THROW(check_matlab_place(MatrixPath(path + ":Z")));
    EXPECT_TRUE(fails_with(Status::invalid_input, "'Z' in it would be lost",
                           [&] { check_matlab_place(MatrixPath(path + ":X")); }));
    EXPECT_TRUE(fails_with(Status::invalid_input, "MATLAB's names are",
                           [&] { check_matlab_place(MatrixPath(path + ":1st")); }));
}

}  // namespace
}  // namespace lusolve::test
