// The library's files. tests/package has them pass to and from the program.
#include <csignal>
#include <fstream>

#include <sys/resource.h>

#include "api/contexts.hpp"
#include "io/dataset.hpp"
#include "io/shared_file_test.hpp"
#include "support/lapack.hpp"

namespace lusolve::testing {
namespace {

class Files : public test::SharedFileTest {
protected:
    std::string at(const char* name) const { return shared / name; }
};

TEST_F(Files, AnyMatrixComesBackFromAnyFormat) {
    using T = std::complex<double>;
    std::vector<const char*> names{"A.npy", "A.mtx", "A.mat", "A.csv", "A.bin"};
    if (has_hdf5()) names.push_back("A.h5:/a");
    on_each_context([&](Context& context) {
        const Dense<T> a = random_matrix<T>(41, 30, context.size());
        const Dense<T> part = block_of(a, {3, 40}, {5, 25});
        Wrapped<T> A(context, a, {5, 3});
        for (const char* name : names) {
            SCOPED_TRACE(name);
            A.matrix.submatrix(3, 5, 37, 20).save(at(name));
            Wrapped<T> B(context, a, {4});
            B.matrix.submatrix(1, 2, 37, 20).load_from(at(name));
            EXPECT_TRUE(B.holds(with_block(a, 1, 2, part)));
            if (std::string_view(name) == "A.bin") continue;
            EXPECT_TRUE(same_bits(gathered(context, Matrix<T>::load(context, at(name))), part));
        }
    });
}

TEST_F(Files, NothingIsLostInSilence) {
    on_each_context([&](Context& context) {
        owned(context, Dense<std::complex<double>>(3, 3, 1)).save(at("z.npy"));
        Dense<double> small(3, 2, 1);
        small(0, 1) = small(1, 1) = small(2, 1) = 1e-60;
        owned(context, small).save(at("small.npy"));
        owned(context, small).save(at("small.bin"));

        const Dense<double> old(3, 3, 7);
        Wrapped<double> A(context, old, {2});
        const auto refused = [&](const char* name, const char* why) {
            return throws(invalid, why, [&] { A.matrix.load_from(at(name)); }) && A.holds(old);
        };
        EXPECT_TRUE(refused("z.npy", "imaginary parts"));
        EXPECT_TRUE(refused("small.npy", "3x2"));
        EXPECT_TRUE(refused("absent.npy", "absent.npy"));
        EXPECT_TRUE(throws(invalid, "column 2 underflows",
                           [&] { Matrix<float>::load(context, at("small.npy")); }));
        EXPECT_TRUE(throws(invalid, "in the library",
                           [&] { Matrix<double>::load(context, at("small.bin")); }));
        EXPECT_TRUE(throws(invalid, "no-folder", [&] { A.matrix.save(at("no-folder/A.npy")); }));
        EXPECT_TRUE(throws(invalid, "Fortran's order",
                           [&] { A.matrix.save(at("A.bin"), {.order = StorageOrder::c}); }));

        Dense<double> thin = random_matrix<double>(3, 3, 1);
        const Lu lu(owned(context, thin));
        for (const char* name : {"z.npy", "results.h5", "results.h5:/LU"}) {
            EXPECT_TRUE(throws(invalid, "choose another ending", [&] { lu.save(at(name)); }));
            EXPECT_TRUE(throws(invalid, "another ending", [&] { context.write_trace(at(name)); }));
        }
        thin(1, 0) = thin(1, 1) = thin(1, 2) = 1e-60;
        owned(context, thin).save(at("thin.npy"));
        EXPECT_TRUE(throws(invalid, "row 2 underflows",
                           [&] { Matrix<float>::load(context, at("thin.npy")); }));
    });
}

/// HDF5 would crash at the exit, on a file that it could not close.
TEST_F(Files, AFullDiskLeavesHdf5NothingOpen) {
    if (!has_hdf5()) GTEST_SKIP() << "this build has no HDF5";
    Context context(MPI_COMM_WORLD, test_options());
    const Matrix<double> A(context, 300, 300);
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{100 * KiB, usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    const auto refused = throws(Status::resource, "too large", [&] { A.save(at("full.h5:/A")); });
    setrlimit(RLIMIT_FSIZE, &usual);
    static_cast<void>(std::signal(SIGXFSZ, handler));
    EXPECT_TRUE(refused);
}

TEST_F(Files, FactorsComeBackAsTheyWere) {
    on_each_context([&](Context& context) {
        const Dense<double> a = generated<double>({Generator::Kind::graded}, 50, 50);
        const Dense<double> b = product(a, random_matrix<double>(50, 2, 1));
        const std::array<FactorOptions, 3> ways{
            {{}, {.equilibrate = true}, {.precision = Precision::mixed}}};
        for (std::size_t way = 0; way < 2 * ways.size(); ++way) {
            SCOPED_TRACE(way);
            Matrix<double> A = owned(context, a);
            const FactorOptions& options = ways.at(way / 2);
            const Lu<double> lu = way % 2 == 0 ? Lu(A, options) : Lu<double>::in_place(A, options);
            lu.save(at("A.lu"));
            EXPECT_EQ(type_of_factors(context, at("A.lu")), 'd');
            Lu<double> loaded = Lu<double>::load(context, at("A.lu"));
            EXPECT_EQ(loaded.pivots(), lu.pivots());
            EXPECT_NEAR(loaded.pivot_growth(), lu.pivot_growth(), 1e-12);
            EXPECT_NEAR(loaded.log_determinant().log_abs, lu.log_determinant().log_abs, 1e-9);
            const double rcond = way == 3 ? Lu(owned(context, a)).rcond() : lu.rcond();
            EXPECT_NEAR(loaded.rcond() / rcond, 1, 0.01);

            Matrix<double> plain(context, 50, 50);
            loaded.copy_factors(plain);
            EXPECT_LT(factor_error(a, gathered(context, plain), {loaded.pivots()}), 30);
            Matrix<double> X = owned(context, b);
            loaded.solve(X);
            EXPECT_TRUE(check_solution(owned(context, a), X, owned(context, b)).acceptable);
            loaded.refactor(owned(context, identity<double>(50)));
            EXPECT_EQ(loaded.log_determinant().log_abs, 0);
        }
        EXPECT_TRUE(throws(invalid, "have type d", [&] { Lu<float>::load(context, at("A.lu")); }));
    });
}

TEST_F(Files, TheTraceHasTheWorkSinceItWasStarted) {
    on_fan_in([&](Context& context) {
        const Matrix<double> A = owned(context, random_matrix<double>(40, 40, 1));
        Matrix<double> B(context, 40, 40);
        multiply(A, A, B);
        context.start_trace();
        const Lu<double> lu(A);
        lu.solve(B);
        context.write_trace(at("trace.json"));
        std::stringstream text;
        text << std::ifstream(at("trace.json")).rdbuf();
        EXPECT_NE(text.str().find(R"("name":"solve")"), std::string::npos);
        EXPECT_EQ(text.str().find(R"("name":"product")"), std::string::npos);
    });
}

}  // namespace
}  // namespace lusolve::testing
