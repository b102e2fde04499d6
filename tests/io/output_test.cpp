#include <bit>
#include <csignal>

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file_test.hpp"
#include "io/matrix_writer.hpp"

namespace lusolve::test {
namespace {

class Writer : public FileTest {
protected:
    /// Appends the entries in pieces of random lengths.
    template <class T>
    fs::path write(std::string_view name, Index rows, Index cols, const std::vector<T>& entries,
                   bool is_vector = false) {
        AtomicFile file(folder / name);
        MatrixWriter<T> writer(file, output_format(name), rows, cols, is_vector);
        for (std::span<const T> rest = entries; !rest.empty();) {
            const Index length = pick(std::ssize(rest) + 1);
            writer.append(rest.first(length));
            rest = rest.subspan(length);
        }
        writer.finish();
        file.commit();
        return folder / name;
    }

    /// Any bits but a NaN's.
    template <class R>
    R random_real() {
        using Bits = std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t>;
        const R value = std::bit_cast<R>(static_cast<Bits>(random()));
        return std::isnan(value) ? std::numeric_limits<R>::infinity() : value;
    }

    template <class T>
    void expect_round_trip(std::string_view name, Index rows, Index cols) {
        std::vector<T> entries(rows * cols);
        for (T& entry : entries) {
            entry = random_real<Real<T>>();
            if constexpr (is_complex<T>) entry.imag(random_real<Real<T>>());
        }
        const fs::path path = write(name, rows, cols, entries);
        const MatrixHeader header = header_of(open_matrix(path));
        const Layout layout{random_axis(rows), random_axis(cols)};
        EXPECT_EQ(std::pair(header.rows, header.cols), std::pair(rows, cols)) << name;
        EXPECT_EQ(read_whole<T>(path), entries) << name;
        EXPECT_EQ(read_part<T>(path, layout), part_of(entries, layout)) << name;
    }
};

TEST_F(Writer, EveryTypeAndFormatRoundTrips) {
    for (const char* name : {"x.npy", "x.mat", "x.mtx", "x.mtx.gz"}) {
        expect_round_trip<float>(name, 31, 17);
        expect_round_trip<double>(name, 17, 31);
        expect_round_trip<std::complex<float>>(name, 1, 500);
        expect_round_trip<Complex>(name, 300, 250);  // more than one buffer
        expect_round_trip<double>(name, 0, 0);
        expect_round_trip<double>(name, 3, 0);
    }
}

TEST_F(Writer, TextIsShortest) {
    const fs::path path = write<float>("x.mtx", 5, 1, {0.1F, -0.0F, 1e-45F, 3, NAN}, true);
    EXPECT_EQ(contents_of(path),
              "%%MatrixMarket matrix array real general\n5 1\n0.1\n-0\n1e-45\n3\nnan\n");
    EXPECT_TRUE(std::signbit(read_whole<float>(path)[1]));
    EXPECT_TRUE(contents_of(write<float>("x.mtx.gz", 1, 1, {1})).starts_with("\x1F\x8B"));
}

TEST_F(Writer, NpyVectorIsOneDimensionalAndAligned) {
    const std::string bytes = contents_of(write<Complex>("x.npy", 2, 1, {1, 2}, true));
    EXPECT_EQ(bytes.size(), 128 + 2 * sizeof(Complex));
    EXPECT_EQ(bytes.find("{'descr': '<c16', 'fortran_order': True, 'shape': (2,), }"), 10U);
    EXPECT_EQ(bytes[127], '\n');
}

TEST_F(Writer, WrongCountLeavesNoFile) {
    EXPECT_TRUE(fails_with(Status::invalid_input, "of 4 entries was given 1",
                           [&] { write<double>("x.npy", 2, 2, {1}); }));
    EXPECT_TRUE(fs::is_empty(folder));
}

TEST(OutputFormat, FollowsTheExtension) {
    EXPECT_EQ(output_format("a.mtx/X.NPY"), FileFormat::npy);
    EXPECT_EQ(output_format("x.Mtx"), FileFormat::matrix_market);
    EXPECT_EQ(output_format("x.mtx.GZ"), FileFormat::matrix_market_gz);
    EXPECT_TRUE(fails_with(Status::invalid_input, "x.npy.gz: unknown output format",
                           [] { output_format("x.npy.gz"); }));
}

class Atomic : public FileTest {
protected:
    static void put(const fs::path& path, std::string_view text) {
        AtomicFile file(path);
        file.write(text);
        file.commit();
    }

    static testing::AssertionResult is_unwritable(const fs::path& path, const std::string& text) {
        return fails_with(Status::invalid_input, path.string() + text,
                          [&] { AtomicFile::check_writable(path); });
    }

    Index count_files() const { return std::distance(fs::directory_iterator(folder), {}); }
};

TEST_F(Atomic, OlderFileStaysUntilTheCommit) {
    const fs::path path = file_with("old");
    AtomicFile(path).write("abandoned");
    EXPECT_EQ(count_files(), 1);

    AtomicFile file(path);
    file.write("new");
    file.finish();
    EXPECT_EQ(contents_of(path), "old");
    file.commit();
    EXPECT_EQ(contents_of(path), "new");
    EXPECT_EQ(count_files(), 1);
}

TEST_F(Atomic, PermissionsAreTheUmasksOrTheOlderFiles) {
    const mode_t usual = ::umask(027);
    put(folder / "x", "a");
    EXPECT_EQ(fs::status(folder / "x").permissions(), fs::perms{0640});
    fs::permissions(folder / "x", fs::perms{0664});
    put(folder / "x", "b");
    EXPECT_EQ(fs::status(folder / "x").permissions(), fs::perms{0664});
    ::umask(usual);
}

TEST_F(Atomic, LinksAreWrittenThrough) {
    fs::create_symlink("second", folder / "first");
    fs::create_symlink(folder / "real", folder / "second");
    for (const char* text : {"while the link dangles", "once it does not"}) {
        put(folder / "first", text);
        EXPECT_TRUE(fs::is_symlink(folder / "first") && fs::is_symlink(folder / "second"));
        EXPECT_EQ(contents_of(folder / "real"), text);
    }
}

TEST_F(Atomic, CheckRefusesBadPathsAndLeavesNothing) {
    AtomicFile::check_writable(folder / std::string(255, 'x'));
    EXPECT_TRUE(fs::is_empty(folder));

    ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
    fs::create_symlink("loop", folder / "loop");
    EXPECT_TRUE(is_unwritable(folder, ": is a directory"));
    EXPECT_TRUE(is_unwritable(folder / "pipe", ": is a pipe"));
    EXPECT_TRUE(is_unwritable(folder / "loop", ": cannot write: Too many levels"));
    EXPECT_TRUE(is_unwritable(folder / "missing/x", ": cannot write: No such file"));
    EXPECT_TRUE(is_unwritable(folder / "pipe/x", ": cannot write: Not a directory"));
    EXPECT_TRUE(is_unwritable(folder / std::string(256, 'x'), ": cannot write: File name too"));
    EXPECT_TRUE(is_unwritable("", "name is empty"));
    EXPECT_EQ(count_files(), 2);
}

TEST_F(Atomic, ReadOnlyFileIsNotReplaced) {
    if (::geteuid() == 0) GTEST_SKIP() << "root writes every file";
    const fs::path path = file_with("old");
    fs::permissions(path, fs::perms::owner_read);
    EXPECT_TRUE(is_unwritable(path, ": cannot write: Permission denied"));
}

TEST_F(Atomic, FailedWriteKeepsTheOlderFile) {
    // A limit on the size of files stands in for a full disk.
    const fs::path path = file_with("old");
    rlimit usual{};
    ::getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{KiB, usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    ::setrlimit(RLIMIT_FSIZE, &tight);
    const auto failed = fails_with(
        Status::resource, path.string() + ": cannot write: File too large (after 1.00 KiB; free",
        [&] { put(path, std::string(2 * KiB, 'x')); });
    ::setrlimit(RLIMIT_FSIZE, &usual);
    std::signal(SIGXFSZ, handler);

    EXPECT_TRUE(failed);
    EXPECT_EQ(contents_of(path), "old");
    EXPECT_EQ(count_files(), 1);
}

}  // namespace
}  // namespace lusolve::test
