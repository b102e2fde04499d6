// HDF5 datasets on one rank. tests/apps/test_formats.py compares with h5py.

#include <csignal>
#include <numeric>
#include <thread>

#include <sys/file.h>
#include <sys/resource.h>

#include "file_test.hpp"
#include "io/dataset_output.hpp"
#include "io/file_format.hpp"
#include "io/hdf5/library.hpp"

namespace lusolve::test {
namespace {

[[maybe_unused]] const bool is_like_the_program = (prepare_hdf5(), true);

// As the product does, but ahead of these tests' own calls of HDF5.
[[maybe_unused]] const herr_t no_clean_up_at_exit = H5dont_atexit();

using enum StorageOrder;
using hdf5::Id;
using Extents = std::vector<hsize_t>;

class Datasets : public FileTest {
protected:
    fs::path at(std::string_view dataset) const {
        return fmt::format("{}:{}", file.string(), dataset);
    }

    Id open_to_change() const {
        return Id(fs::exists(file)
                      ? H5Fopen(file.c_str(), H5F_ACC_RDWR, H5P_DEFAULT)
                      : H5Fcreate(file.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
    }

    /// Adds a dataset with HDF5's own calls. `by_rows` is of `memory_type`, or null for no entries.
    fs::path add(const std::string& name, const Extents& extents, hid_t stored_type,
                 hid_t memory_type, const void* by_rows, hid_t creation = H5P_DEFAULT) const {
        const Id space(H5Screate_simple(int(extents.size()), extents.data(), nullptr));
        const Id dataset(H5Dcreate2(open_to_change(), name.c_str(), stored_type, space, H5P_DEFAULT,
                                    creation, H5P_DEFAULT));
        if (by_rows != nullptr) {
            EXPECT_GE(H5Dwrite(dataset, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, by_rows), 0);
        }
        return at(name);
    }

    fs::path add(const std::string& name, const Extents& extents, const Doubles& by_rows,
                 hid_t stored_type = H5T_NATIVE_DOUBLE, hid_t creation = H5P_DEFAULT) const {
        return add(name, extents, stored_type, H5T_NATIVE_DOUBLE, by_rows.data(), creation);
    }

    /// A vector of two entries, which it takes from another dataset.
    fs::path add_virtual(const std::string& name, const char* source_file,
                         const char* source) const {
        const hsize_t length = 2;
        const Id space(H5Screate_simple(1, &length, nullptr));
        const Id creation(H5Pcreate(H5P_DATASET_CREATE));
        H5Pset_virtual(creation, space, source_file, source, space);
        return add(name, {length}, H5T_IEEE_F64LE, 0, nullptr, creation);
    }

    static Id in_chunks(const Extents& chunk, bool compressed) {
        Id creation(H5Pcreate(H5P_DATASET_CREATE));
        H5Pset_chunk(creation, int(chunk.size()), chunk.data());
        if (compressed) H5Pset_deflate(creation, 1);
        return creation;
    }

    static Id pair_of(hid_t part, const char* first, const char* second) {
        Id pair(H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part)));
        H5Tinsert(pair, first, 0, part);
        H5Tinsert(pair, second, H5Tget_size(part), part);
        return pair;
    }

    void check_any_part(const Layout& layout, hid_t stored_type, hid_t creation) const {
        const Index m = layout.rows.size;
        const Index n = layout.cols.size;
        Doubles by_rows(m * n);
        Doubles by_columns(m * n);
        for (Index k = 0; k < m * n; ++k) {
            by_rows[k] = by_columns[k / n + k % n * m] = double(k % 2003);
        }
        fs::remove(file);
        const fs::path A = add("/A", {hsize_t(m), hsize_t(n)}, by_rows, stored_type, creation);
        EXPECT_TRUE(read_part<double>(A, layout, {.order = c}) == part_of(by_columns, layout))
            << m << "x" << n;
        const Layout turned{layout.cols, layout.rows};
        EXPECT_TRUE(read_part<double>(A, turned, {.order = fortran}) == part_of(by_rows, turned))
            << n << "x" << m << " in Fortran order";
    }

    DatasetOutput draft(std::string_view dataset, const Doubles& vector) const {
        DatasetOutput output(MatrixPath(at(dataset)), {std::ssize(vector), 1, ScalarType::d, true},
                             [] {});
        output.file().write(bytes_in(vector));
        output.file().finish();
        return output;
    }

    ::testing::AssertionResult cannot_write(std::string_view dataset, std::string_view text) const {
        const auto early = fails_with(Status::invalid_input, text, [&] {
            DatasetOutput::check_writable(MatrixPath(at(dataset)));
        });
        return early ? fails_with(Status::invalid_input, text, [&] { draft(dataset, {1}); })
                     : early;
    }

    Index files_in_folder() const { return std::distance(fs::directory_iterator(folder), {}); }

    fs::path file = folder / "data.h5";
};

TEST_F(Datasets, NamesSplitAtTheColon) {
    const auto split = [](const fs::path& name) {
        return MatrixPath(name).file.string() + "|" + MatrixPath(name).dataset;
    };
    EXPECT_EQ(split("a.h5:/g//./x/"), "a.h5|/g/x");
    EXPECT_EQ(split("12:30/a.H5:x:/y"), "12:30/a.H5|/x:/y");
    EXPECT_EQ(split("dump.0001:/A"), "dump.0001|/A");
    EXPECT_EQ(split("a.h5:"), "a.h5|/");
    EXPECT_EQ(split("a:b.npy"), "a:b.npy|");
    fs::create_directory(folder / "run:");
    EXPECT_FALSE(MatrixPath(folder / "run:/X.npy").names_dataset());
    EXPECT_EQ(MatrixPath(folder / "run:/X.h5:/x").dataset, "/x");
    EXPECT_FALSE(MatrixPath(file_with("1", "a.h5:b")).names_dataset());
    EXPECT_TRUE(fails_with(Status::invalid_input, "as in a.h5:/X", [] { output_format("a.h5"); }));
    EXPECT_TRUE(
        fails_with(Status::invalid_input, "unknown output", [] { output_format("a:/x.npy"); }));
}

TEST_F(Datasets, AnyPartOfAnyStorageIsRead) {
    const std::array types{H5T_IEEE_F64LE, H5T_IEEE_F64BE, H5T_IEEE_F32LE, H5T_IEEE_F32BE,
                           H5T_STD_I16BE,  H5T_STD_U32LE,  H5T_STD_I64LE};
    for (int trial = 0; trial < 150; ++trial) {
        const Layout layout{random_axis(1 + pick(40)), random_axis(1 + pick(40))};
        const Id chunks =
            in_chunks({hsize_t(1 + pick(layout.rows.size)), hsize_t(1 + pick(layout.cols.size))},
                      pick(2) == 0);
        check_any_part(layout, types.at(pick(std::ssize(types))),
                       pick(2) == 0 ? H5P_DEFAULT : hid_t{chunks});
    }
}

TEST_F(Datasets, ChunksMayBeLargerOrSmallerThanATile) {
    const Layout layout{{700, 64, 2, 0, 1}, {600, 100, 3, 0, 2}};
    for (const Extents& chunk : {Extents{700, 600}, {700, 1}, {1, 600}, {130, 70}, {9, 7}}) {
        check_any_part(layout, H5T_IEEE_F32LE, in_chunks(chunk, true));
    }
    check_any_part({{2, 1, 1}, {300000, 1000, 2}}, H5T_STD_I16BE, H5P_DEFAULT);
}

TEST_F(Datasets, OnlyPlainOnesBypassTheLibrary) {
    const Id with_user_block(H5Pcreate(H5P_FILE_CREATE));
    H5Pset_userblock(with_user_block, 512);
    H5Fclose(H5Fcreate(file.c_str(), H5F_ACC_EXCL, with_user_block, H5P_DEFAULT));
    add("/A", {2, 2}, {1, 2, 3, 4});
    EXPECT_TRUE(std::holds_alternative<ArrayReader>(open_matrix(at("/A"), {.order = c})));
    EXPECT_EQ(read_whole<double>(at("/A"), {.order = c}), (Doubles{1, 3, 2, 4}));

    const fs::path other = std::exchange(file, folder / "links.h5");
    H5Lcreate_external(other.c_str(), "/A", open_to_change(), "/far", H5P_DEFAULT, H5P_DEFAULT);
    EXPECT_EQ(read_whole<double>(at("/far"), {.order = c}), (Doubles{1, 3, 2, 4}));
}

TEST_F(Datasets, EntriesThatAreNotThereAreNotMadeUp) {
    const std::string unwritten = ": the dataset was created, but its entries were never written";
    EXPECT_TRUE(is_refused(add("/plain", {2}, H5T_IEEE_F64LE, 0, nullptr), unwritten));
    EXPECT_TRUE(is_refused(add("/chunks", {2}, H5T_IEEE_F64LE, 0, nullptr, in_chunks({1}, true)),
                           unwritten));

    const auto lacks = [&](const fs::path& dataset, const std::string& source) {
        return fails_with(Status::invalid_input, source + ", which is missing",
                          [&] { open_matrix(dataset); });
    };
    EXPECT_TRUE(lacks(add_virtual("/no_file", "gone.h5", "/b"), "gone.h5:/b"));
    EXPECT_TRUE(lacks(add_virtual("/no_dataset", ".", "/b"), "data.h5:/b"));
    EXPECT_TRUE(lacks(add_virtual("/no_entries", "data.h5", "/plain"), "data.h5:/plain"));
    EXPECT_TRUE(lacks(add_virtual("/nested", ".", "/no_file"), "gone.h5:/b"));

    const fs::path raw = file_with("", "entries.bin");
    const Id in_raw_file(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_external(in_raw_file, raw.c_str(), 8, H5F_UNLIMITED);
    EXPECT_EQ(read_whole<double>(add("/raw", {2}, {1, 2}, H5T_IEEE_F64LE, in_raw_file)),
              (Doubles{1, 2}));
    fs::resize_file(raw, 23);
    EXPECT_TRUE(lacks(at("/raw"), "entries.bin"));
}

TEST_F(Datasets, SourcesAreFoundWhereHdf5FindsThem) {
    const fs::path home = std::exchange(file, folder / "100%.h5");
    const MatrixFile held_open = open_matrix(add("/b", {2}, {1, 2}, H5T_IEEE_F64BE));
    file = home;
    EXPECT_EQ(read_whole<double>(add_virtual("/beside", "100%%.h5", "b")), (Doubles{1, 2}));
    EXPECT_EQ(read_whole<double>(add_virtual("/moved", "/no/more/100%%.h5", "b")), (Doubles{1, 2}));
    fs::create_directory(folder / "elsewhere");
    fs::create_symlink(home, folder / "elsewhere/link.h5");
    EXPECT_EQ(read_whole<double>(folder / "elsewhere/link.h5:/beside"), (Doubles{1, 2}));
}

TEST_F(Datasets, ASeriesOfSourcesEndsAtTheFirstThatIsAbsent) {
    const hsize_t none = 0;
    const hsize_t two = 2;
    const hsize_t unlimited = H5S_UNLIMITED;
    const Id block(H5Screate_simple(1, &two, nullptr));
    const Id blocks(H5Screate_simple(1, &none, &unlimited));
    H5Sselect_hyperslab(blocks, H5S_SELECT_SET, &none, &two, &unlimited, &two);
    const Id creation(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_virtual(creation, blocks, ".", "/part%b", block);
    H5Dclose(H5Dcreate2(open_to_change(), "/b", H5T_IEEE_F64LE, blocks, H5P_DEFAULT, creation,
                        H5P_DEFAULT));
    add("/part0", {2}, {1, 2});
    add("/part1", {2}, {3, 4});
    EXPECT_EQ(read_whole<double>(at("/b")), (Doubles{1, 2, 3, 4}));
    EXPECT_EQ(sources_of(MatrixPath(at("/b"))).size(), 2);
}

TEST_F(Datasets, ASourceThatIsOpenForWritingIsRefused) {
    add("/b", {2}, {1, 2});
    const InputFile writer(std::exchange(file, folder / "virtual.h5"));
    ::flock(writer.descriptor(), LOCK_EX);  // as HDF5 does
    EXPECT_TRUE(fails_with(Status::invalid_input, "data.h5: another program has the file open",
                           [&] { open_matrix(add_virtual("/v", "data.h5", "/b")); }));
}

TEST_F(Datasets, ComplexNumbersAreFoundByTheNamesOfTheirParts) {
    const Doubles parts{1, 2, 3, 4};
    const Id usual = pair_of(H5T_NATIVE_DOUBLE, "r", "i");
    const std::vector<Complex> expected{{1, 2}, {3, 4}};
    EXPECT_EQ(read_whole<Complex>(add("/z", {2}, usual, usual, parts.data())), expected);
    EXPECT_EQ(
        read_whole<Complex>(add("/c", {2}, pair_of(H5T_IEEE_F32BE, "i", "r"), usual, parts.data())),
        expected);
    const MatrixHeader header = header_of(open_matrix(at("/c")));
    EXPECT_TRUE(header.type == ScalarType::c && header.is_vector);
    EXPECT_TRUE(fails_with(Status::invalid_input, "complex values cannot",
                           [&] { read_whole<double>(at("/c")); }));
    EXPECT_TRUE(is_refused(add("/xy", {2}, pair_of(H5T_NATIVE_DOUBLE, "x", "y"), 0, nullptr),
                           ": unsupported type"));
}

#if H5_VERSION_GE(2, 0, 0)
TEST_F(Datasets, Hdf5sOwnComplexTypesAreRead) {
    const std::vector<Complex> expected{{1, 2}, {3, 4}};
    const Id in_memory(H5Tcomplex_create(H5T_NATIVE_DOUBLE));
    const fs::path z = add("/z", {2}, H5T_COMPLEX_IEEE_F64LE, in_memory, expected.data());
    const fs::path single = add("/c", {2}, H5T_COMPLEX_IEEE_F32BE, in_memory, expected.data());
    EXPECT_EQ(read_whole<Complex>(z), expected);
    EXPECT_EQ(read_whole<Complex>(single), expected);
    EXPECT_EQ(header_of(open_matrix(single)).type, ScalarType::c);
}
#endif

TEST_F(Datasets, MistakesAreNamedAndHdf5PrintsNothing) {
    add("/A", {2, 2}, {1, 2, 1e300, 4}, H5T_IEEE_F64BE);
    H5Gclose(H5Gcreate2(open_to_change(), "/step", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    add("/step/cube", {1, 1, 2}, Doubles{1, 2});
    const std::string list = "; the file has /A (2x2), /step/cube (1x1x2)";
    ::testing::internal::CaptureStderr();
    std::thread([&] {
        EXPECT_TRUE(is_refused(at("/no/B"), ": no such dataset" + list));
        EXPECT_TRUE(is_refused(at("/step"), ": this is a group, not a dataset" + list));
        EXPECT_TRUE(
            fails_with(Status::invalid_input, "data.h5:/A" + list, [&] { open_matrix(file); }));
        EXPECT_TRUE(is_refused(at("/step/cube"), ": the array has 3 dimensions"));
        EXPECT_TRUE(fails_with(Status::invalid_input, "row 2, column 1 overflows",
                               [&] { read_whole<float>(at("/A"), {.order = c}); }));
        EXPECT_TRUE(fails_with(Status::invalid_input, "row 1, column 2 overflows",
                               [&] { read_whole<float>(at("/A"), {.order = fortran}); }));
        fs::resize_file(file, fs::file_size(file) - 1);
        EXPECT_TRUE(is_refused(at("/A"), ": cannot read: truncated file"));
        file = file_with("some text", "text.h5");
        EXPECT_TRUE(is_refused(at("/A"), ": not an HDF5 file"));
    }).join();
    EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST_F(Datasets, WritingKeepsTheRestOfTheFile) {
    add("/A", {2}, {1, 2});
    const std::string before = contents_of(file);
    draft("/new/x", {5});
    EXPECT_TRUE(contents_of(file) == before && files_in_folder() == 1);

    draft("/new/x", Doubles(9999, 3)).commit();
    const auto length = fs::file_size(file);
    for (const double value : {4, 5, 6}) draft("/new/x", Doubles(9999, value)).commit();
    EXPECT_LT(fs::file_size(file), length + 9999);  // the room of a replaced dataset is used again
    EXPECT_EQ(read_whole<double>(at("/new/x")), Doubles(9999, 6));
    EXPECT_EQ(read_whole<double>(at("/A")), (Doubles{1, 2}));
}

TEST_F(Datasets, RunsThatWriteToOneFileLoseNothing) {
    DatasetOutput first = draft("/first", {1, 2});
    std::vector<std::thread> runs;
    runs.reserve(4);
    for (const double run : {1, 2, 3, 4}) {
        runs.emplace_back(
            [&, run] { EXPECT_NO_THROW(draft(fmt::format("/x{}", run), {run}).commit()); });
    }
    for (std::thread& run : runs) run.join();
    first.commit();
    EXPECT_EQ(read_whole<double>(at("/first")), (Doubles{1, 2}));
    for (const double run : {1, 2, 3, 4}) {
        EXPECT_EQ(read_whole<double>(at(fmt::format("/x{}", run))), Doubles{run});
    }
    EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(Datasets, WritingRefusesToLoseOrToLeaveTheFile) {
    draft("/group/A", {1}).commit();
    const fs::path other = folder / "other.h5";
    fs::copy_file(file, other);
    H5Lcreate_external(other.c_str(), "/group", open_to_change(), "/far", H5P_DEFAULT, H5P_DEFAULT);
    EXPECT_TRUE(cannot_write("/group", "/group is not a dataset, and would be lost"));
    EXPECT_TRUE(cannot_write("/group/A/x", "/group/A is not a group"));
    EXPECT_TRUE(cannot_write("/far/x", "/far is a link that leads nowhere or out of the file"));
    {
        const InputFile writer(file);
        ::flock(writer.descriptor(), LOCK_EX);  // as HDF5 does
        EXPECT_TRUE(cannot_write("/x", "another program has the file open for writing"));
        EXPECT_TRUE(fails_with(Status::invalid_input, "open for writing",
                               [&] { open_matrix(at("/group/A")); }));
    }
    file = file_with("some text", "text.h5");
    EXPECT_TRUE(cannot_write("/x", "not an HDF5 file"));
}

TEST_F(Datasets, ADiskMayFillAtAnyPoint) {
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    for (const char* dataset : {"/in/a/new/file", "/in/an/older/one"}) {
        const std::string before = contents_of(file);
        for (rlim_t bytes = 0; bytes < before.size() + 8000; bytes += 500) {
            const rlimit small{bytes, usual.rlim_max};
            setrlimit(RLIMIT_FSIZE, &small);
            const auto failed = fails_with(Status::resource, "File too large",
                                           [&] { draft(dataset, Doubles(1000)).commit(); });
            setrlimit(RLIMIT_FSIZE, &usual);
            EXPECT_TRUE(failed) << bytes;
        }
        EXPECT_TRUE(contents_of(file) == before);
        draft(dataset, {7}).commit();
        EXPECT_EQ(read_whole<double>(at(dataset)), Doubles{7});
        EXPECT_EQ(files_in_folder(), 1);
    }
    std::signal(SIGXFSZ, handler);
}

}  // namespace
}  // namespace lusolve::test
