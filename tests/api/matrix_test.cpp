#include <thread>

#include "api/contexts.hpp"

namespace lusolve::testing {
namespace {

using Entry = std::complex<float>;

/// With the first block on the last process.
Distribution awkward(GridShape grid, Index row_block, Index col_block) {
    return {row_block, col_block, grid.rows - 1, grid.cols - 1};
}

TEST(Matrices, BeginAsZerosInTheBackEndsMemory) {
    on_each_context([](Context& context) {
        const Matrix<double> A(context, 70, 45);
        EXPECT_EQ(A.rows(), 70);
        EXPECT_EQ(A.cols(), 45);
        EXPECT_EQ(A.location(), on_gpu() ? Location::device : Location::host);
        EXPECT_GT(A.distribution().row_block, 0);
        EXPECT_EQ(A.distribution().col_block, A.distribution().row_block);
        EXPECT_TRUE(context.computes() || A.local_rows() + A.local_cols() == 0);
        EXPECT_TRUE(same_bits(gathered(context, A), Dense<double>(70, 45)));
    });
}

TEST(Matrices, ScatterCopyFillAndGatherAgreeWithScalapacksLayout) {
    on_each_context([](Context& context) {
        const auto first = random_matrix<Entry>(61, 38, 1);
        const auto second = random_matrix<Entry>(61, 38, 2);
        Wrapped<Entry> one(context, first, awkward(context.grid(), 5, 3));
        EXPECT_TRUE(same_bits(gathered(context, one.matrix), first));

        const int root = context.size() - 1;
        const auto tall = Wrapped<Entry>::padded(second);
        Matrix<Entry> between(context, 61, 38, awkward(context.computing_grid(), 1, 16));
        between.scatter(context.rank() == root ? tall.entries.data() : nullptr, tall.rows, root);
        one.matrix.copy_from(between);
        EXPECT_TRUE(one.holds(second));

        one.matrix.fill([&](Index i, Index j) { return first(i, j); });
        EXPECT_TRUE(one.holds(first));
    });
}

TEST(Matrices, AreFilledColumnByColumnAndMayReadWhatTheyHeld) {
    Context context = Context::alone(test_options());
    Dense<double> a(700, 3, 5);
    double calls = 0;
    Matrix<double>::wrap(context, a.rows, a.cols, {64}, a.entries.data(), a.rows)
        .fill([&](Index i, Index j) { return a(i, j) + calls++; });
    std::vector<double> expected(a.entries.size());
    std::iota(expected.begin(), expected.end(), 5);
    EXPECT_EQ(a.entries, expected);
}

TEST(Matrices, AreFilledOnTheCallersThread) {
    static thread_local double value = 0;
    value = 7;
    on_each_context([](Context& context) {
        Matrix<double> A(context, 9, 5, {2});
        A.fill([](Index, Index) { return value; });
        EXPECT_TRUE(same_bits(gathered(context, A), Dense<double>(9, 5, 7)));
    });
}

/// The last entries of one column together outlast the timeout, after many that take no time.
TEST(Matrices, MayBeSlowToFill) {
    constexpr Index n = 1000;
    ContextOptions options = test_options();
    options.max_computing_ranks = 1;
    options.timeout = on_gpu() ? 3 : 1;
    Context context(MPI_COMM_WORLD, options);
    Matrix<double> A(context, n, 1);
    A.fill([&](Index i, Index) {
        const std::chrono::duration<double> a_while(options.timeout / 10);
        if (i >= n - 15) std::this_thread::sleep_for(a_while);
        return 1;
    });
    EXPECT_TRUE(same_bits(gathered(context, A), Dense<double>(n, 1, 1)));
}

TEST(Matrices, StopFillingWhenAnotherRankFails) {
    on_each_context([](Context& context) {
        Wrapped<double> A(context, Dense<double>(2000, 2), {1});
        int entries = 0;
        EXPECT_TRUE(throws(Status::resource, "no entry", [&] {
            A.matrix.fill([&](Index, Index) {
                if (context.rank() == 0) throw std::range_error("no entry");
                std::this_thread::sleep_for(std::chrono::milliseconds(5));
                return ++entries;
            });
        }));
        EXPECT_LT(entries, 500);
    });
}

TEST(Matrices, SubmatricesBeginAnywhereAndKeepTheirStorageAlive) {
    on_each_context([](Context& context) {
        const auto whole = random_matrix<double>(40, 33, 1);
        const auto other = random_matrix<double>(50, 50, 2);
        Wrapped<double> A(context, whole, awkward(context.grid(), 4, 6));
        const Matrix<double> source = owned(context, other, {7}).submatrix(9, 1, 21, 13);
        Matrix<double> target = A.matrix.submatrix(2, 3, 30, 30).submatrix(3, 4, 21, 13);
        target.copy_from(source);
        EXPECT_TRUE(A.holds(with_block(whole, 5, 7, block_of(other, {9, 30}, {1, 14}))));

        target.fill([&](Index i, Index j) { return whole(i + 5, j + 7); });
        EXPECT_TRUE(A.holds(whole));
    });
}

TEST(Matrices, ConvertIndices) {
    on_each_context([](Context& context) {
        const auto whole = random_matrix<double>(23, 19, 1);
        const Distribution how = awkward(context.grid(), 3, 2);
        Wrapped<double> A(context, whole, how);
        EXPECT_EQ(context.local_rows(23, how), A.layout.rows.local_size());
        EXPECT_EQ(context.local_cols(19, how), A.layout.cols.local_size());
        EXPECT_EQ(A.matrix.ld(), A.array.rows);

        const Matrix<double> part = A.matrix.submatrix(4, 5, 17, 11);
        Index held = 0;
        for (Index j = 0; j < part.cols(); ++j) {
            for (Index i = 0; i < part.rows(); ++i) {
                const auto row = part.local_row(i);
                const auto col = part.local_col(j);
                EXPECT_EQ(row && col, A.layout.owns(i + 4, j + 5));
                if (!row || !col) continue;
                ++held;
                EXPECT_EQ(part.data()[*row + *col * part.ld()], whole(i + 4, j + 5));
                EXPECT_EQ(part.global_row(*row), i);
                EXPECT_EQ(part.global_col(*col), j);
            }
        }
        EXPECT_EQ(held, part.local_rows() * part.local_cols());
        EXPECT_FALSE(part.local_row(17));
        EXPECT_TRUE(throws(invalid, "no local index", [&] { part.global_row(part.local_rows()); }));
    });
}

TEST(Matrices, OneRanksMistakeIsEveryRanksErrorAndChangesNothing) {
    on_each_context([](Context& context) {
        const bool culprit = context.rank() == context.size() - 1;
        const auto whole = random_matrix<double>(16, 16, 1);
        Wrapped<double> A(context, whole, {2});
        const auto fill = [](Matrix<double> matrix) {
            matrix.fill([](Index, Index) { return 1; });
        };
        const auto wrap = [&](double* array, Index ld, Location where = Location::host) {
            return Matrix<double>::wrap(context, 16, 16, {2}, array, ld, where);
        };
        double* const array = A.array.entries.data();
        const Index ld = A.array.rows;
        EXPECT_TRUE(throws(invalid, "leading dimension is 1",
                           [&] { fill(wrap(array, culprit ? 1 : ld)); }));
        EXPECT_TRUE(throws(invalid, "is null", [&] { fill(wrap(culprit ? nullptr : array, ld)); }));
        EXPECT_TRUE(throws(invalid, "device", [&] { fill(wrap(array, ld, Location::device)); }));
        EXPECT_TRUE(throws(invalid, "is null", [&] { A.matrix.scatter(nullptr, 16); }));
        if (context.size() > 1) {
            EXPECT_TRUE(throws(invalid, "the offset of the matrix",
                               [&] { fill(A.matrix.submatrix(culprit ? 1 : 0, 0, 4, 4)); }));
        }
        EXPECT_TRUE(A.holds(whole));

        EXPECT_TRUE(throws(Status::resource, "no such entry", [&] {
            A.matrix.fill([](Index i, Index j) {
                return i + j < 30 ? 0 : throw std::range_error("no such entry");
            });
        }));
    });
}

TEST(Matrices, RefuseWrongArguments) {
    on_fan_in([](Context& context) {
        Matrix<float> A(context, 8, 8);
        const auto make = [&](Index m, Distribution how) { Matrix<float>(context, m, m, how); };
        EXPECT_TRUE(throws(invalid, "-1 rows", [&] { make(-1, {}); }));
        EXPECT_TRUE(throws(invalid, "blocks of -2", [&] { make(4, {-2}); }));
        EXPECT_TRUE(throws(invalid, "from number 1", [&] { make(4, {.source_row = 1}); }));
        EXPECT_TRUE(throws(Status::resource, "cannot allocate", [&] { make(Index{1} << 31, {}); }));
        EXPECT_TRUE(throws(invalid, "blocks of 0", [&] { context.local_rows(4, {}); }));

        const auto no_block = Matrix<float>::wrap(context, 8, 8, {}, nullptr, 1);
        EXPECT_TRUE(throws(invalid, "blocks of 0", [&] { no_block.local_rows(); }));
        EXPECT_TRUE(throws(invalid, "blocks of 0", [&] { A.copy_from(no_block); }));
        EXPECT_TRUE(
            throws(invalid, "no 8x8 sub-matrix", [&] { A.copy_from(A.submatrix(1, 0, 8, 8)); }));
        EXPECT_TRUE(
            throws(invalid, "must be 2x3", [&] { A.copy_from(Matrix<float>(context, 2, 3)); }));
        EXPECT_TRUE(throws(invalid, "overlap",
                           [&] { A.submatrix(0, 0, 4, 4).copy_from(A.submatrix(3, 3, 4, 4)); }));
        EXPECT_TRUE(throws(invalid, "the root is rank 4", [&] { A.gather(nullptr, 8, 4); }));
        EXPECT_TRUE(throws(invalid, "is empty", [&] { A.fill({}); }));

        const Matrix<float> heir = std::move(A);
        EXPECT_EQ(heir.rows(), 8);
        // NOLINTNEXTLINE(bugprone-use-after-move)
        EXPECT_TRUE(throws(invalid, "moved from", [&] { A.rows(); }));
    });
}

}  // namespace
}  // namespace lusolve::testing
