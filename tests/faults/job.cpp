#include "faults/job.hpp"

#include <cstdlib>

#include "comm/staging.hpp"
#include "factor/lu.hpp"
#include "factor/survey.hpp"
#include "faults/faulty_backend.hpp"
#include "io/matrix_input.hpp"
#include "io/matrix_writer.hpp"
#include "io/store.hpp"
#include "solve/multiply.hpp"
#include "solve/residual.hpp"
#include "solve/solve.hpp"
#include "support/dense.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

void save(const std::filesystem::path& path, const Dense<double>& A) {
    AtomicFile file(path);
    MatrixWriter<double> writer(file, output_format(path), A.rows, A.cols, false);
    writer.append(A.entries);
    writer.finish();
    file.commit();
}

std::vector<double> download_both(Engine& engine, const DeviceMatrix<double>& x,
                                  const DeviceMatrix<double>& X) {
    return engine.call(Signature("the download"), [&] {
        std::vector<double> both = download(engine, Lane::lead, x.local());
        for (const double value : download(engine, Lane::lead, X.local())) both.push_back(value);
        return both;
    });
}

}  // namespace

void Job::write_inputs() const {
    save(folder / "A.npy", random_matrix<double>(n, n, 1));
    save(folder / "B.mtx", random_matrix<double>(n, block + 1, 2));
}

std::vector<double> Job::run(Engine& engine, Injector& injector) const {
    const auto after_gap = [&]() -> Engine& {
        injector.pass(Site::gap);
        return engine;
    };
    const auto read = [&](const char* name) {
        const MatrixInput input(after_gap().team(), folder / name);
        const Index cols = input.header().cols;
        DeviceMatrix<double> matrix(after_gap(), engine.layout(n, cols, block), name);
        input.read(after_gap(), matrix);
        return matrix;
    };
    const auto copy_of = [&](const DeviceMatrix<double>& original) {
        DeviceMatrix<double> matrix(after_gap(), original.layout(), "a copy");
        copy(after_gap(), original, matrix);
        return matrix;
    };
    MatrixOutput file(after_gap().team(), output());
    const bool streams = streaming.slab > 0;
    DeviceMatrix<double> A = read("A.npy");
    if (streams) A = streamed_copy(after_gap(), A, streaming.buffer);
    const DeviceMatrix<double> B = read("B.mtx");
    precheck(survey(after_gap(), A), "A");

    DeviceMatrix<double> LU =
        streams ? streamed_copy(after_gap(), A, streaming.buffer) : copy_of(A);
    const LuMethod method{.update = update, .streaming = streaming};
    const Factors<double> factors{LU, LuPlan<double>(after_gap(), LU.layout(), method).factor(LU)};

    DeviceMatrix<double> x(after_gap(), engine.layout(n, 1, block), "x");
    sum_columns(after_gap(), A, x);
    lu_solve(after_gap(), factors, x);

    DeviceMatrix<double> X = copy_of(B);
    lu_solve(after_gap(), factors, X, Op::none, update);
    if (!measure_residual(after_gap(), A, X, B).acceptable()) {
        throw Error(Status::inaccurate, "the solution is wrong");
    }

    std::vector<double> solutions = download_both(after_gap(), x, X);
    file.write(after_gap(), X);
    after_gap();
    file.commit();
    return solutions;
}

std::vector<double> Job::run_from_scratch(const TeamOptions& options, Injector& injector) const {
    injector.pass(Site::gap);
    Team team(MPI_COMM_WORLD, options);
    injector.pass(Site::gap);
    Engine engine(team, {2, 2}, faulty_backend(injector));
    std::vector<double> solutions = run(engine, injector);
    injector.pass(Site::gap);
    team.close();
    return solutions;
}

double short_timeout() {
    const char* const chosen = std::getenv("LUSOLVE_TEST_TIMEOUT");
    if (chosen != nullptr) return std::stod(chosen);
    return on_gpu() ? 3 : 2;
}

}  // namespace lusolve::testing
