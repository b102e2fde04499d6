// Files to distributed matrices and back, on every grid.

#include <limits>

#include "io/dataset.hpp"
#include "io/matrix_input.hpp"
#include "io/npy_header.hpp"
#include "io/store.hpp"
#include "shared_file_test.hpp"

namespace lusolve::test {
namespace {

class Transfers : public SharedFileTest {
protected:
    template <class T>
    void check_round_trip(const char* name, Index m, Index n, Index block,
                          StorageOrder order = StorageOrder::c) {
        on_each_grid([&](Engine& engine) {
            SCOPED_TRACE(fmt::format("{}: {}x{} in blocks of {}", name, m, n, block));
            const auto [P, Q] = engine.grid().shape;
            const Dense<T> A = random_matrix<T>(m, n, P + 10 * Q);
            MatrixOutput output(engine.team(), shared / name, order);
            output.write(engine, distribute(engine, A, block, P - 1, Q - 1));
            output.commit();
            if (engine.team().rank() == 0) {
                EXPECT_TRUE(read_whole<T>(shared / name) == A.entries);
            }
            DeviceMatrix<T> loaded(engine, engine.layout(m, n, block + 1), "A");
            MatrixInput(engine.team(), shared / name).read(engine, loaded);
            EXPECT_TRUE(same_bits(collect(engine, loaded), A));
        });
    }

    /// Collective over the world. A file in C order, which lusolve itself never writes.
    fs::path row_major_file(const Dense<double>& A) const {
        const std::string header = fmt::format(
            "{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {})}}", A.rows, A.cols);
        std::string bytes = fmt::format("{}\1{:c}\x76{:c}{:117}\n", npy_magic, 0, 0, header);
        for (Index i = 0; i < A.rows; ++i) {
            for (Index j = 0; j < A.cols; ++j) {
                const double entry = A(i, j);
                bytes.append(reinterpret_cast<const char*>(&entry), sizeof entry);
            }
        }
        if (world_rank() == 0) file_with(bytes, "rows.npy");
        sleepy_barrier();
        return shared / "rows.npy";
    }
};

TEST_F(Transfers, EveryFormatKeepsEveryBit) {
    check_round_trip<float>("s.mtx", 23, 17, 4);
    check_round_trip<double>("d.npy", 23, 17, 4);
    check_round_trip<std::complex<float>>("c.npy", 17, 23, 1);
    check_round_trip<Complex>("z.mtx.gz", 17, 23, 5);
    check_round_trip<std::complex<float>>("c.mat", 7, 9, 2);
    check_round_trip<Complex>("z.csv", 9, 7, 2);
}

TEST_F(Transfers, DatasetsKeepEveryBit) {
    if (!has_hdf5()) {
        EXPECT_TRUE(fails_with(Status::invalid_input, "has no HDF5", [&] {
            DatasetOutput::check_writable(MatrixPath(folder / "x.h5:/x"));
        }));
        return;
    }
    check_round_trip<double>("x.h5:/d", 23, 17, 4);
    check_round_trip<std::complex<float>>("x.h5:/group/c", 17, 23, 1);
    check_round_trip<double>("x.h5:/empty", 3, 0, 8);
    check_round_trip<Complex>("y.h5:/bands", 700, 400, 100);
    check_round_trip<double>("x.h5:/d", 23, 17, 4, StorageOrder::fortran);
    check_round_trip<double>("x.h5:/empty", 3, 0, 8, StorageOrder::fortran);
    check_round_trip<Complex>("y.h5:/bands", 700, 400, 100, StorageOrder::fortran);
}

TEST_F(Transfers, RawFilesHoldNothingButTheColumns) {
    const auto A = random_matrix<double>(23, 17, 1);
    on_grid({2, 3}, [&](Engine& engine) {
        MatrixOutput output(engine.team(), shared / "x.bin");
        output.write(engine, distribute(engine, A, 3));
        output.commit();
        EXPECT_TRUE(contents_of(shared / "x.bin") == bytes_in(A.entries));
        const MatrixInput input(engine.team(), shared / "x.bin", shaped(23));
        EXPECT_EQ(input.header().cols, 17);
        DeviceMatrix<double> loaded(engine, engine.layout(23, 17, 4), "A");
        input.read(engine, loaded);
        EXPECT_TRUE(holds_part_of(engine, loaded, A));
    });
}

TEST_F(Transfers, RanksMayLieOnTheGridInAnyOrder) {
    const auto A = random_matrix<double>(23, 17, 1);
    on_shuffled_grids([&](Engine& engine) {
        MatrixOutput output(engine.team(), shared / "x.npy");
        output.write(engine, distribute(engine, A, 3));
        output.commit();
        EXPECT_TRUE(read_whole<double>(shared / "x.npy") == A.entries);
        DeviceMatrix<double> loaded(engine, engine.layout(23, 17, 4), "A");
        MatrixInput(engine.team(), shared / "x.npy").read(engine, loaded);
        EXPECT_TRUE(holds_part_of(engine, loaded, A));
    });
}

TEST_F(Transfers, RanksMayOwnNothing) {
    for (const char* name : {"x.npy", "x.mtx"}) {
        check_round_trip<double>(name, 2, 1, 8);
        check_round_trip<double>(name, 0, 3, 8);
        check_round_trip<double>(name, 3, 0, 8);
    }
}

TEST_F(Transfers, AColumnMayBeLongerThanAStage) {
    check_round_trip<Complex>("tall.npy", stage_capacity<Complex> + 9, 2, 1000);
}

TEST_F(Transfers, RowMajorFilesAreTransposedTileByTile) {
    const auto A = random_matrix<double>(901, 1300, 1);
    const fs::path path = row_major_file(A);
    on_each_grid([&](Engine& engine) {
        DeviceMatrix<double> loaded(engine, engine.layout(A.rows, A.cols, 37), "A");
        double done = 0;
        MatrixInput(engine.team(), path).read(engine, loaded, [&](double fraction) {
            done = fraction;
        });
        EXPECT_EQ(done, 1);
        EXPECT_TRUE(same_bits(collect(engine, loaded), A));
    });
}

TEST_F(Transfers, RanksMayWantAnyColumns) {
    const auto A = random_matrix<double>(23, 31, 1);
    const fs::path by_rows = row_major_file(A);
    on_each_grid([&](Engine& engine) {
        MatrixOutput output(engine.team(), shared / "columns.npy");
        output.write(engine, distribute(engine, A, 3));
        output.commit();
        for (int trial = 0; trial < 8; ++trial) {
            const Layout whole = engine.layout(A.rows, A.cols, 1 + trial);
            const Index held = whole.cols.local_size();
            const Index begin = std::min<Index>(trial < 4 ? trial : engine.team().rank(), held);
            const Range columns{begin, std::min(begin + trial, held)};
            DeviceMatrix<double> loaded = distribute(engine, A, 1 + trial);
            const Dense<double> zeros(loaded.local().rows, columns.size());
            const View<double> slab = loaded.local().column_range(columns);
            engine.call(Signature("clearing"), [&] {
                upload(engine, Lane::lead, dense_view(zeros.entries.data(), zeros.rows, zeros.cols),
                       slab);
            });
            MatrixInput(engine.team(), trial % 2 == 0 ? by_rows : shared / "columns.npy")
                .read_columns(engine, whole, columns, slab);
            EXPECT_TRUE(holds_part_of(engine, loaded, A)) << trial;
        }
    });
}

/// Every rank, and not rank 0 alone, writes a part of a large binary file.
TEST_F(Transfers, AllRanksWriteALargeMatrix) {
    const auto bytes_written = [] {
        const std::string counts = contents_of("/proc/self/io");
        return counts.empty() ? -1 : std::stoll(counts.substr(counts.find("wchar:") + 6));
    };
    const auto A = random_matrix<Complex>(801, 700, 1);
    on_grid({2, 3}, [&](Engine& engine) {
        const DeviceMatrix<Complex> X = distribute(engine, A, 37, 1, 2);
        for (const std::string name : {"x.npy", "x.mat", "x.h5:/x"}) {
            if (name == "x.h5:/x" && !has_hdf5()) continue;
            const Index before = bytes_written();
            MatrixOutput output(engine.team(), shared / name);
            output.write(engine, X);
            output.commit();
            const Index written = bytes_written() - before;
            EXPECT_TRUE(before < 0 || (MiB < written && written < 2 * MiB)) << name << written;
            DeviceMatrix<Complex> loaded(engine, engine.layout(A.rows, A.cols, 300), "A");
            MatrixInput(engine.team(), shared / name).read(engine, loaded);
            EXPECT_TRUE(holds_part_of(engine, loaded, A)) << name;
        }
    });
}

TEST_F(Transfers, RankZeroWritesAloneIfTheOthersLackItsFolder) {
    const auto A = random_matrix<Complex>(801, 700, 1);
    const fs::path start = fs::current_path();
    fs::current_path(folder);  // which is another on each rank
    on_grid({2, 3}, [&](Engine& engine) {
        MatrixOutput output(engine.team(), "x.npy");
        output.write(engine, distribute(engine, A, 37));
        output.commit();
        EXPECT_TRUE(engine.team().rank() == 0 ? read_whole<Complex>("x.npy") == A.entries
                                              : fs::is_empty(folder));
    });
    fs::current_path(start);
}

TEST_F(Transfers, WhatOneRankFindsFailsAll) {
    Dense<double> A(4, 4);
    A(3, 3) = std::numeric_limits<double>::max();
    const fs::path path = row_major_file(A);
    on_each_grid([&](Engine& engine) {
        DeviceMatrix<float> narrower(engine, engine.layout(4, 4, 1), "A");
        DeviceMatrix<double> smaller(engine, engine.layout(4, 3, 1), "A");
        EXPECT_TRUE(fails_with(Status::invalid_input, "overflows",
                               [&] { MatrixInput(engine.team(), path).read(engine, narrower); }));
        EXPECT_TRUE(fails_with(Status::invalid_input, "is 4x4, but 4x3 was expected",
                               [&] { MatrixInput(engine.team(), path).read(engine, smaller); }));
        EXPECT_TRUE(fails_with(Status::invalid_input, "cannot write",
                               [&] { MatrixOutput(engine.team(), shared / "absent/x.npy"); }));
    });
}

TEST_F(Transfers, NothingAppearsWithoutACommit) {
    on_each_grid([&](Engine& engine) {
        MatrixOutput(engine.team(), shared / "x.npy")
            .write(engine, distribute(engine, random_matrix<double>(9, 9, 1), 2));
        EXPECT_TRUE(fs::is_empty(folder));
    });
}

}  // namespace
}  // namespace lusolve::test
