// mpirun assembly_rate ORDER BLOCKS...
// Times each rank's adding of so many 8x8 complex blocks at random places. A measurement, not a
// test.
#include <random>

#include <fmt/format.h>
#include <sys/resource.h>

#include "api/contexts.hpp"

int main(int argc, char** argv) try {
    using namespace lusolve;
    using T = std::complex<double>;
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    testing::set_up_world();
    Context context(MPI_COMM_WORLD, testing::test_options());
    const Index n = argc > 1 ? std::stol(argv[1]) : 0;
    Matrix<T> A(context, n, n);
    for (int argument = 2; argument < argc; ++argument) {
        const Index blocks = std::stol(argv[argument]);
        context.reset_figures();
        A.assemble([&](Assembler<T>& assembler) {
            std::mt19937 random(context.rank());
            const std::vector<T> ones(64, 1);
            std::vector<Index> indices(16);
            for (Index k = 0; k < blocks; ++k) {
                for (Index& index : indices) index = Index(random()) % n;
                assembler.add(
                    {std::span(indices).first(8), std::span(indices).last(8), ones.data(), 8});
            }
        });
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        if (context.rank() != 0) continue;
        fmt::print(
            "{} blocks a rank: {:.3f} s; peaks of {} MiB on the device and {} MiB on the host\n",
            blocks, context.figures().seconds.assemble, context.figures().peak_memory / MiB,
            usage.ru_maxrss / KiB);
    }
    MPI_Finalize();
    return 0;
} catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
}
