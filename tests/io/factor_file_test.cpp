// Saved factors: written on one grid and read on another, and refused when damaged.

#include "io/factor_file.hpp"

#include <csignal>

#include <sys/resource.h>

#include "io/matrix_input.hpp"
#include "shared_file_test.hpp"

namespace lusolve::test {
namespace {

const fs::path version_1 = fs::path(FIXTURES) / "version-1.lu";

bool same_details(const FactorDetails& a, const FactorDetails& b) {
    const auto tied = [](const FactorDetails& d) {
        return std::tie(d.pivots, d.row_scales, d.column_scales, d.equilibrated, d.one_norm,
                        d.largest_entry, d.precision, d.pivoting, d.column_swaps);
    };
    return tied(a) == tied(b);
}

template <class T>
void save(Engine& engine, const fs::path& path, const DeviceMatrix<T>& LU,
          const FactorDetails& details) {
    FactorOutput output(engine.team(), path);
    output.write(engine, LU, details);
    output.commit();
}

template <class T>
Dense<T> restore(Engine& engine, const fs::path& path, Index block) {
    const FactorInput input(engine.team(), path);
    DeviceMatrix<T> LU(engine, engine.layout(input.n(), input.n(), block), "LU");
    input.read(engine, LU);
    return collect(engine, LU);
}

class FactorFiles : public SharedFileTest {
protected:
    FactorDetails random_details(Index n, bool single = false) {
        FactorDetails details{.equilibrated = pick(2) == 0, .pivoting = Pivoting(pick(3))};
        const bool scaled = pick(2) == 0;
        const bool shuffled = pick(2) == 0;
        for (Index i = 0; i < n; ++i) {
            details.pivots.push_back(i + pick(n - i));
            if (shuffled) details.column_swaps.push_back(i + pick(n - i));
            if (!scaled) continue;
            details.row_scales.push_back(std::ldexp(1, int(pick(2045)) - 1022));
            details.column_scales.push_back(std::ldexp(1, int(pick(9)) - 4));
        }
        if (pick(2) == 0) details.one_norm = double(pick(100)) / 7;
        if (pick(2) == 0) details.largest_entry = double(pick(100)) / 7;
        if (single && pick(2) == 0) details.precision = Precision::mixed;
        return details;
    }

    /// Each grid reads what one rank wrote, and then writes the same bytes.
    template <class T>
    void check_any_grid(Index n, Index block) {
        SCOPED_TRACE(fmt::format("order {} in blocks of {}", n, block));
        const Dense<T> LU = random_matrix<T>(n, n, n);
        const FactorDetails details = random_details(n, holds_single(type_of<T>));
        on_grid({1, 1}, [&](Engine& engine) {
            save(engine, shared / "first.lu", distribute(engine, LU, 64), details);
        });
        on_shuffled_grids([&](Engine& engine) {
            const auto [P, Q] = engine.grid().shape;
            const FactorInput input(engine.team(), shared / "first.lu");
            EXPECT_EQ(input.n(), n);
            EXPECT_EQ(input.type(), type_of<T>);
            EXPECT_TRUE(same_details(input.details(), details));
            DeviceMatrix<T> read(engine, engine.layout(n, n, block, P - 1, Q / 2), "LU");
            input.read(engine, read);
            EXPECT_TRUE(holds_part_of(engine, read, LU));
            save(engine, shared / "again.lu", read, input.details());
            if (world_rank() == 0) {
                EXPECT_TRUE(contents_of(shared / "again.lu") == contents_of(shared / "first.lu"));
            }
        });
    }

    /// On rank 0 alone.
    ::testing::AssertionResult refuses(Engine& engine, std::string_view bytes,
                                       const std::string& text) const {
        const fs::path path = file_with(bytes, "bad.lu");
        return fails_with(Status::invalid_input, text, [&] { restore<double>(engine, path, 2); });
    }
};

/// `bytes` with another value at `offset`, and checksums to match.
template <class Value>
std::string resealed(std::string bytes, std::size_t offset, Value value) {
    std::memcpy(&bytes[offset], &value, sizeof value);
    for (const auto [at, begin, end] : {std::array{12, 0, 12}, {28, 64, 4096}, {60, 0, 60}}) {
        const auto checksum = checksum_of(std::as_bytes(std::span(&bytes[begin], end - begin)));
        std::memcpy(&bytes[at], &checksum, sizeof checksum);
    }
    return bytes;
}

// Every release must pass this with the file as it is.
TEST_F(FactorFiles, Version1StaysReadable) {
    const FactorDetails expected{{2, 2, 2}, {1, 0.5, 0.25},    {1, 1, 2},           true, 3.75,
                                 1.75,      Precision::native, Pivoting::tournament};
    on_each_grid([&](Engine& engine) {
        EXPECT_TRUE(same_details(FactorInput(engine.team(), version_1).details(), expected));
        EXPECT_EQ(restore<double>(engine, version_1, 2).entries,
                  (Doubles{1.5, 0.5, 0.25, -1, 2, -0.5, 0.5, 1.5, 1}));
        save(engine, shared / "again.lu",
             distribute(engine, restore<double>(engine, version_1, 1), 1), expected);
        EXPECT_TRUE(contents_of(shared / "again.lu") == contents_of(version_1));
    });
}

TEST_F(FactorFiles, AnyGridGivesTheSameBytes) {
    for (const Index n : {0, 1, 2}) check_any_grid<double>(n, 1);
    check_any_grid<float>(37, 5);
    check_any_grid<std::complex<float>>(20, 64);
    check_any_grid<Complex>(29, 1);
}

TEST_F(FactorFiles, LargeFactorsGoInRounds) {
    const Index n = 1100;
    static_assert(n * n > 4 * stage_capacity<Complex>);
    const Dense<Complex> LU = random_matrix<Complex>(n, n, 1);
    const FactorDetails details = random_details(n);
    on_grid({2, 1}, [&](Engine& engine) {
        save(engine, shared / "A.lu", distribute(engine, LU, 70), details);
    });
    on_grid({2, 2}, [&](Engine& engine) {
        DeviceMatrix<Complex> read(engine, engine.layout(n, n, 33), "LU");
        Doubles fractions;
        FactorInput(engine.team(), shared / "A.lu").read(engine, read, [&](double done) {
            fractions.push_back(done);
        });
        EXPECT_TRUE(fractions.size() == 2 && fractions.back() == 1);
        EXPECT_TRUE(holds_part_of(engine, read, LU));
    });
}

TEST_F(FactorFiles, RealFactorsServeAsComplexOnesOfTheirPrecision) {
    on_grid({2, 2}, [&](Engine& engine) {
        EXPECT_EQ(restore<Complex>(engine, version_1, 1)(2, 1), Complex(-0.5, 0));
        EXPECT_TRUE(fails_with(Status::invalid_input, "have type d, and cannot be used as type s",
                               [&] { restore<float>(engine, version_1, 1); }));
    });
}

TEST_F(FactorFiles, AnyChangedByteAndAnyOtherLengthIsRefused) {
    const std::string good = contents_of(version_1);
    on_grid({1, 1}, [&](Engine& engine) {
        for (std::size_t at = 0; at < good.size(); at += 160 < at && at < 4000 ? 97 : 1) {
            std::string bad = good;
            bad[at] = char(bad[at] ^ (1 << pick(8)));
            EXPECT_TRUE(refuses(engine, bad, "damaged")) << at;
            EXPECT_TRUE(refuses(engine, good.substr(0, at), at == 0 ? "empty" : "truncated")) << at;
        }
        EXPECT_TRUE(
            refuses(engine, good + '\0', "bad.lu: damaged file of factors: it is too long"));
    });
}

TEST_F(FactorFiles, DamageThatOneRankFindsFailsAll) {
    std::string bytes = contents_of(version_1);
    std::swap_ranges(&bytes[4096 + 24], &bytes[4096 + 32], &bytes[4096 + 32]);
    file_with(bytes, "bad.lu");
    sleepy_barrier();
    on_each_grid([&](Engine& engine) {
        EXPECT_TRUE(fails_with(Status::invalid_input, "column 2 fails its checksum",
                               [&] { restore<double>(engine, shared / "bad.lu", 1); }));
    });
}

TEST_F(FactorFiles, WrongValuesAreRefusedDespiteTheirChecksums) {
    const std::string good = contents_of(version_1);
    on_grid({1, 1}, [&](Engine& engine) {
        EXPECT_TRUE(refuses(engine, resealed(good, 8, 3), "are in version 3 of the format"));
        EXPECT_TRUE(refuses(engine, resealed(good, 8, 7).substr(0, 16), "are in version 7"));
        for (const std::size_t at : {23, 24, 25, 26, 27, 48}) {
            EXPECT_TRUE(refuses(engine, resealed(good, at, 'x'), "the format does not allow"))
                << at;
        }
        EXPECT_TRUE(refuses(engine, resealed(good, 16, Index{1} << 28), "truncated"));
        EXPECT_TRUE(refuses(engine, resealed(good, 25, 'm'), "cannot have type d"));
        EXPECT_TRUE(refuses(engine, resealed(good, 32, -1.0), "a norm of A is -1"));
        EXPECT_TRUE(
            refuses(engine, resealed(good, 72, Index{0}), "pivot 1 is 0, but must be from 1 to 2"));
        EXPECT_TRUE(refuses(engine, resealed(good, 72, Index{3}), "pivot 1 is 3"));
        for (const double scale : {0.0, -2.0, 3.0, double(INFINITY), double(NAN)}) {
            EXPECT_TRUE(refuses(engine, resealed(good, 96, scale), "the scale of row 2 is"));
            EXPECT_TRUE(refuses(engine, resealed(good, 128, scale), "the scale of column 3 is"));
        }
    });
}

TEST_F(FactorFiles, FactorsAndMatricesAreToldApart) {
    on_grid({1, 1}, [&](Engine& engine) {
        EXPECT_TRUE(refuses(engine, "%%MatrixMarket matrix array real general\n1 1\n1\n",
                            "this is a matrix"));
        EXPECT_TRUE(refuses(engine, "\x93NUMPY", "this is a matrix"));
        EXPECT_TRUE(fails_with(Status::invalid_input, "saved factors, not a matrix",
                               [&] { MatrixInput(engine.team(), version_1); }));
    });
}

TEST_F(FactorFiles, RanksMustSeeOneFolderAndOneFile) {
    const fs::path before = fs::current_path();
    fs::current_path(world_rank() == 2 ? folder : shared);
    file_with(resealed(contents_of(version_1), 32, double(world_rank())), "A.lu");
    sleepy_barrier();
    on_grid({2, 2}, [&](Engine& engine) {
        EXPECT_TRUE(fails_with(Status::invalid_input, "B.lu: this rank does not see the folder",
                               [&] { FactorOutput(engine.team(), "B.lu"); }));
        EXPECT_TRUE(fails_with(Status::invalid_input, "absent/B.lu: cannot write",
                               [&] { FactorOutput(engine.team(), "absent/B.lu"); }));
        EXPECT_TRUE(fails_with(Status::invalid_input, "the header of A.lu: the checksum is",
                               [&] { FactorInput(engine.team(), "A.lu"); }));
    });
    fs::current_path(before);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(FactorFiles, AFailedOrUncommittedWriteKeepsTheOlderFile) {
    file_with("older", "A.lu");
    const FactorDetails details = random_details(40);
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    on_grid({2, 2}, [&](Engine& engine) {
        const fs::path path = shared / "A.lu";
        const auto LU = distribute(engine, random_matrix<double>(40, 40, 1), 4);
        FactorOutput(engine.team(), path).write(engine, LU, details);
        EXPECT_TRUE(fails_with(Status::invalid_input, "there are 0 pivots for order 40",
                               [&] { save(engine, path, LU, {}); }));
        rlimit usual{};
        getrlimit(RLIMIT_FSIZE, &usual);
        for (int full = 0; full < 4; ++full) {
            const rlimit small{5000, usual.rlim_max};
            if (world_rank() == full) setrlimit(RLIMIT_FSIZE, &small);
            const auto failed = fails_with(Status::resource, "A.lu: cannot write: File too large",
                                           [&] { save(engine, path, LU, details); });
            setrlimit(RLIMIT_FSIZE, &usual);
            EXPECT_TRUE(failed) << full;
        }
    });
    std::signal(SIGXFSZ, handler);
    EXPECT_EQ(contents_of(folder / "A.lu"), "older");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

}  // namespace
}  // namespace lusolve::test
