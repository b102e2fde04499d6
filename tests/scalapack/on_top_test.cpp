// The real ScaLAPACK's expert routines, whose calls of P?GETRF and P?GETRS reach the drop-in.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include "scalapack/fixture.hpp"

namespace lusolve::testing {
namespace {

/// A system of order 37 with its workspace. Each array has room for any of the four types.
class Expert {
public:
    Expert(const BlacsGrid& grid, char scalar)
        : A(grid, scalar, {37, 37}), LU(A), B(grid, scalar, {37, 1}, 2), X(B), ipiv(make_ipiv(A)) {}

    /// P?GECON, from `LU` and a norm of 1.
    double condition() {
        const double one = 1;
        const float single_one = 1;
        const void* const norm = is_single() ? static_cast<const void*>(&single_one) : &one;
        call("gecon", "1", &A.n, LU.bytes.data(), &A.ia, &A.ja, A.descriptor.data(), norm,
             rcond_.data(), work_.data(), &room, other_work_.data(), &room, &info_, std::size_t{1});
        return real_in(rcond_);
    }

    /// P?GERFS. Returns the backward error, on the process column that has X.
    double refine() {
        call("gerfs", "N", &A.n, &B.n, A.bytes.data(), &A.ia, &A.ja, A.descriptor.data(),
             LU.bytes.data(), &A.ia, &A.ja, A.descriptor.data(), ipiv.data(), B.bytes.data(), &A.ia,
             &A.ja, B.descriptor.data(), X.bytes.data(), &A.ia, &A.ja, B.descriptor.data(),
             forward_.data(), backward_.data(), work_.data(), &room, other_work_.data(), &room,
             &info_, std::size_t{1});
        return real_in(backward_);
    }

    /// P?GESVX. Returns rcond.
    double solve() {
        char equilibrated = 'N';
        std::vector<double> scales(2 * room);
        call("gesvx", "N", "N", &A.n, &B.n, A.bytes.data(), &A.ia, &A.ja, A.descriptor.data(),
             LU.bytes.data(), &A.ia, &A.ja, A.descriptor.data(), ipiv.data(), &equilibrated,
             scales.data(), scales.data() + room, B.bytes.data(), &A.ia, &A.ja, B.descriptor.data(),
             X.bytes.data(), &A.ia, &A.ja, B.descriptor.data(), rcond_.data(), forward_.data(),
             backward_.data(), work_.data(), &room, other_work_.data(), &room, &info_,
             std::size_t{1}, std::size_t{1}, std::size_t{1});
        return real_in(rcond_);
    }

    bool is_single() const { return A.type == 's' || A.type == 'c'; }

    Array A;
    Array LU;
    Array B;
    Array X;
    Ipiv ipiv;

private:
    static constexpr int room = 4096;

    template <class... Arguments>
    void call(const char* routine, Arguments... arguments) {
        void* const function =
            dlsym(RTLD_DEFAULT, (std::string{'p', A.type} + routine + '_').c_str());
        reinterpret_cast<void (*)(Arguments...)>(function)(arguments...);
        EXPECT_EQ(info_, 0) << routine;
    }

    double real_in(const std::vector<std::byte>& bytes) const {
        return load(is_single() ? 's' : 'd', bytes, 0).real();
    }

    std::vector<Complex> work_ = std::vector<Complex>(room);
    std::vector<Complex> other_work_ = work_;
    std::vector<std::byte> rcond_ = std::vector<std::byte>(64);
    std::vector<std::byte> forward_ = rcond_;
    std::vector<std::byte> backward_ = rcond_;
    int info_ = 0;
};

TEST(OnTop, ConditionRefinementAndTheExpertDriverWork) {
    const BlacsGrid grid(MPI_COMM_WORLD, 2, 2);
    for (const char scalar : std::string_view(grid.has_me() ? "sdcz" : "")) {
        SCOPED_TRACE(scalar);
        Expert real(grid, scalar);
        EXPECT_EQ(Library::real().getrf(real.LU, real.ipiv), 0);
        EXPECT_EQ(Library::real().getrs("N", real.LU, real.ipiv, real.X), 0);

        Expert ours(grid, scalar);
        EXPECT_EQ(Library::ours().getrf(ours.LU, ours.ipiv), 0);
        EXPECT_NEAR(ours.condition() / real.condition(), 1, 1e-2);
        EXPECT_EQ(Library::ours().getrs("N", ours.LU, ours.ipiv, ours.X), 0);
        ours.X.transform([](Index, Index, Complex x) { return x * 1.001; });
        EXPECT_LT(ours.refine(), ours.is_single() ? 1e-6 : 1e-15);
        ours.X.expect_like(real.X);

        Expert driven(grid, scalar);
        EXPECT_GT(driven.solve(), 1e-5);
        driven.X.expect_like(real.X);
        EXPECT_EQ(driven.LU.bytes, ours.LU.bytes) << "these are not the drop-in's factors";
    }
}

}  // namespace
}  // namespace lusolve::testing
