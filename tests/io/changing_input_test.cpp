// Inputs that change while they are open, or that are not the same on all ranks.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/dataset.hpp"
#include "io/matrix_input.hpp"
#include "io/store.hpp"
#include "shared_file_test.hpp"

namespace lusolve::test {
namespace {

class ChangingInputs : public SharedFileTest {
protected:
    static constexpr Index n = 12;
    static constexpr std::string_view changed = "the file changed while this run was using it";

    /// Collective. Runs `test` for each format, on a file that holds `first`, and with the bytes,
    /// as many, of one that holds `second`.
    void for_each_format(const std::function<void(Engine&, const std::string& other)>& test) {
        on_grid({2, 3}, [&](Engine& engine) {
            for (const char* name : {"A.npy", "A.mtx", "A.bin", "A.h5:/A"}) {
                path = shared / name;
                file = MatrixPath(path).file;
                if (path != file && !has_hdf5()) continue;
                SCOPED_TRACE(name);
                const std::string other = save(engine, second);
                EXPECT_EQ(save(engine, first).size(), other.size());
                test(engine, other);
            }
        });
    }

    MatrixInput open(Engine& engine) const { return {engine.team(), path, shaped(n)}; }

    static Dense<double> read(Engine& engine, const MatrixInput& input,
                              const MatrixInput::Progress& progress = {}) {
        DeviceMatrix<double> A(engine, engine.layout(n, n, 2), "A");
        input.read(engine, A, progress);
        return collect(engine, A);
    }

    static void on_first_rank(const std::function<void()>& action) {
        sleepy_barrier();
        if (world_rank() == 0) action();
        sleepy_barrier();
    }

    void overwrite(const std::string& bytes) const {
        std::ofstream(file, std::ios::binary | std::ios::in) << bytes;
    }

    static Dense<double> filled_with(double value) {
        Dense<double> A(n, n);
        std::ranges::fill(A.entries, value);
        return A;
    }

    const Dense<double> first = filled_with(1);
    const Dense<double> second = filled_with(2);
    fs::path path;
    fs::path file;  ///< `path`, without the name of a dataset.

private:
    std::string save(Engine& engine, const Dense<double>& A) const {
        on_first_rank([&] { fs::remove(file); });
        MatrixOutput output(engine.team(), path);
        output.write(engine, distribute(engine, A, 2));
        output.commit();
        return contents_of(file);
    }
};

TEST_F(ChangingInputs, ARewriteBetweenTwoReadsIsRefused) {
    for_each_format([&](Engine& engine, const std::string& other) {
        const MatrixInput input = open(engine);
        EXPECT_TRUE(same_bits(read(engine, input), first));
        on_first_rank([&] { overwrite(other); });
        EXPECT_TRUE(fails_with(Status::invalid_input, changed, [&] { read(engine, input); }));
    });
}

TEST_F(ChangingInputs, ARewriteDuringAReadIsRefused) {
    for_each_format([&](Engine& engine, const std::string& other) {
        if (file.extension() == ".mtx") return;  // too short to report any progress
        const auto rewrite = [&](double) {
            if (world_rank() == 4) overwrite(other);
        };
        EXPECT_TRUE(fails_with(Status::invalid_input, changed,
                               [&] { read(engine, open(engine), rewrite); }));
    });
}

TEST_F(ChangingInputs, ARewriteThatSetsTheTimeBackIsRefused) {
    for_each_format([&](Engine& engine, const std::string& other) {
        const MatrixInput input = open(engine);
        on_first_rank([&] {
            const auto time = fs::last_write_time(file);
            overwrite(other);
            fs::last_write_time(file, time);
        });
        EXPECT_TRUE(fails_with(Status::invalid_input, changed, [&] { read(engine, input); }));
    });
}

TEST_F(ChangingInputs, AFileThatShrinksIsNotCalledDamaged) {
    for_each_format([&](Engine& engine, const std::string& other) {
        const MatrixInput input = open(engine);
        on_first_rank([&] { fs::resize_file(file, other.size() - 100); });
        EXPECT_TRUE(fails_with(Status::invalid_input, changed, [&] { read(engine, input); }));
    });
}

/// Only the first store to a page moves the file's times.
TEST_F(ChangingInputs, ARewriteThroughAMappingIsRefused) {
    for_each_format([&](Engine& engine, const std::string& other) {
        const Descriptor writer(::open(file.c_str(), O_RDWR));
        void* mapping =
            ::mmap(nullptr, other.size(), PROT_READ | PROT_WRITE, MAP_SHARED, writer.get(), 0);
        const auto store = [&](const std::string& bytes) {
            on_first_rank([&] { std::ranges::copy(bytes, static_cast<char*>(mapping)); });
        };
        store(contents_of(file));
        const MatrixInput input = open(engine);
        EXPECT_TRUE(same_bits(read(engine, input), first));  // an idle writer does no harm
        store(other);
        EXPECT_TRUE(fails_with(Status::invalid_input, changed, [&] { read(engine, input); }));
        ::munmap(mapping, other.size());
    });
}

TEST_F(ChangingInputs, AnOpenFileOutlastsItsName) {
    for_each_format([&](Engine& engine, const std::string& other) {
        const MatrixInput input = open(engine);
        on_first_rank([&] { fs::rename(file_with(other), file); });
        EXPECT_TRUE(same_bits(read(engine, input), first));
        EXPECT_TRUE(same_bits(read(engine, open(engine)), second));
    });
}

/// The name leads through each rank's working folder, where the early ones have a link to the file
/// that the rename displaces.
TEST_F(ChangingInputs, ARenameBetweenTwoRanksOpeningItIsRefused) {
    const fs::path start = fs::current_path();
    for_each_format([&](Engine& engine, const std::string& other) {
        const fs::path early = shared / "early";
        on_first_rank([&] {
            fs::create_directory(early);
            fs::create_hard_link(file, early / file.filename());
            fs::rename(file_with(other), file);
        });
        fs::current_path(world_rank() < 4 ? early : shared);
        path = path.lexically_relative(shared);
        EXPECT_TRUE(fails_with(Status::invalid_input, "replaced while they opened it",
                               [&] { open(engine); }));
    });
    fs::current_path(start);
}

}  // namespace
}  // namespace lusolve::test
