// Sampled faults in each operation of the public interface, on a caller's arrays that must be
// moved.
#include <map>
#include <random>

#include "api/context_state.hpp"
#include "api/contexts.hpp"
#include "faults/faulty_backend.hpp"
#include "faults/rig.hpp"
#include "io/shared_file_test.hpp"

namespace lusolve::testing {
namespace {

using Values = std::vector<double>;

constexpr Index n = 12;
constexpr Distribution callers_blocks{3};

/// A context on a faulty back end, with a system and its factors. Collective over a world of four.
class Library {
public:
    struct Action {
        std::string name;
        std::function<Values()> run;  ///< Returns all that it gave this rank.
    };

    Library(int computing, std::filesystem::path folder)
        : folder_(std::move(folder)),
          context_(detail::Access::make<Context>(std::make_shared<detail::ContextState>(
              nullptr, team_, find_placement(team_, on_gpu()), options(computing),
              [&](const Backend&) { return faulty_backend(injector_); }))) {}

    std::vector<Action> solving() {
        const Matrix<double>& A = A_.matrix;
        return {
            {"redistribution", [this] { return move_large_matrix(); }},
            {"scaling",
             on(a_, [](auto& X) { Lu<double>::in_place(X, {.equilibrate = true, .block = 4}); })},
            {"transposed solve", on(b_, [this](auto& X) { lu_.solve(X, Op::transpose); })},
            {"checked solve", on(b_, [&A](auto& X) { solve(A, X); })},
            {"refinement", on(b_, [this, &A](auto& X) { lu_.refine(A, X, B_.matrix); })},
            {"mixed precision",
             on(b_, [&A](auto& X) { Lu(A, {.precision = Precision::mixed}).solve(X); })},
            {"fallback",
             on(a_, [&A](auto& X) { Lu(A, {.precision = Precision::mixed}).solve(X); })},
            {"tournament", on(a_,
                              [](auto& X) {
                                  Lu<double>::in_place(
                                      X, {.block = 4, .pivoting = Pivoting::tournament});
                              })},
            {"inverse", on(a_, [this](auto& X) { lu_.invert(X); })},
            {"adoption",
             on(b_, [this, &A](auto& X) { Lu<double>::adopt(A, lu_.pivots()).solve(X); })},
            {"condition", [&A] { return Values{Lu(A).rcond()}; }},
            {"determinant", [this] { return Values{lu_.log_determinant().log_abs}; }},
            {"residual",
             [this, &A] { return Values{check_solution(A, B_.matrix, B_.matrix).residual}; }},
        };
    }

    std::vector<Action> around_the_solve() {
        const Matrix<double>& A = A_.matrix;
        const auto factor_thrice = [](Matrix<double>& X) {
            auto lu = Lu<double>::in_place(X, {.block = 4});
            for (int turn = 0; turn < 2; ++turn) lu.refactor(X);
        };
        const auto reload = [this](Matrix<double>& X) {
            X.save(folder_ / "A.npy");
            X.load_from(folder_ / "A.npy");
        };
        const auto solve_from_a_file = [this](Matrix<double>& X) {
            lu_.save(folder_ / "A.lu");
            Lu<double>::load(context_, folder_ / "A.lu").solve(X);
        };
        std::vector<Action> all{
            {"threaded fill", [this] { return fill_on_threads(); }},
            {"assembly", [this] { return assemble_in_two_rounds(); }},
            {"product at C", on(a_, [&A](auto& X) { multiply(A, A, X, Op::none, 2, 3); })},
            {"product at A",
             on(b_, [this, &A](auto& X) { multiply(A, B_.matrix, X, Op::transpose); })},
            {"norm", [&A] { return Values{norm(A)}; }},
            {"checked factors", on(b_, [&A](auto& X) { CheckedLu(A).solve(X); })},
            {"factoring again", on(a_, factor_thrice)},
            {"copy between contexts",
             on(a_, [this, &A](auto& X) { copy_between(context_, &A, &X); })},
            {"file of a matrix", on(a_, reload)},
            {"file of factors", on(b_, solve_from_a_file)},
        };
        if (on_gpu()) all.push_back({"fill on the device", [this] { return fill_on_device(); }});
        return all;
    }

    /// A clean run, whose points `faults_at` then gives.
    void rehearse(const Action& action) {
        action.run();  // factors keep their estimates, so later runs pass fewer points
        injector_.arm({});
        action.run();
    }

    /// Each of `kinds` at each point of `site`.
    Faults faults_at(Site site, const std::vector<Kind>& kinds) {
        const Index mine = injector_.passed(site);
        std::array<Index, Rig::ranks> points{};
        MPI_Allgather(&mine, 1, MPI_INT64_T, points.data(), 1, MPI_INT64_T, MPI_COMM_WORLD);
        Faults faults;
        for (int rank = 0; rank < Rig::ranks; ++rank) {
            for (Index point = 0; point < points.at(rank); ++point) {
                for (const Kind kind : kinds) faults.push_back({kind, site, rank, point});
            }
        }
        return faults;
    }

    /// Checks that all ranks soon report `fault`, and that all memory is returned.
    void inject(const Fault& fault, const Action& action) {
        const Trace trace(fmt::format("{}: {}", action.name, fault.text()));
        const Index allocations = injector_.allocations;
        injector_.arm({fault});
        const Stopwatch clock;
        const Outcome outcome = outcome_of([&] {
            action.run();
            team_.call(Signature("the next call"),
                       [] {});  // a signal may come too late for its own
        });
        injector_.arm({});
        EXPECT_TRUE(caused_by(fault, outcome));
        EXPECT_LT(clock.seconds(), 5);
        EXPECT_EQ(injector_.allocations, allocations);
    }

    /// Factors in place, and checks that a failure has left A as it was.
    Action factoring(Index block, bool equilibrate) {
        return {fmt::format("factoring in blocks of {}", block), [this, block, equilibrate] {
                    Wrapped<double> A(context_, a_, callers_blocks);
                    try {
                        Lu<double>::in_place(A.matrix,
                                             {.equilibrate = equilibrate, .block = block});
                    } catch (const Error&) {
                        EXPECT_TRUE(A.holds(a_));
                        throw;
                    }
                    return A.array.entries;
                }};
    }

    /// From the caller's arrays, through ranks that only hand their blocks over.
    Action streaming() {
        return {"streaming", [this] {
                    const MemoryLimit limit(context_, 200e3);
                    Wrapped<double> A(context_, large_, callers_blocks);
                    EXPECT_TRUE(Lu<double>::would_stream(A.matrix));
                    Lu<double>::in_place(A.matrix);
                    return A.array.entries;
                }};
    }

    /// In the third factorization of one object.
    Index allocations_to_refactor(bool in_place) {
        const Dense<double> a = generated<double>({Generator::Kind::graded}, 200, 200);
        Matrix<double> A = owned(context_, a, {16});
        Lu<double> lu = in_place ? Lu<double>::in_place(A) : Lu(A);
        for (int turn = 0; turn < 2; ++turn) {
            A.fill([&](Index i, Index j) { return a(i, j); });
            injector_.arm({});
            lu.refactor(A);
        }
        return injector_.passed(Site::allocation);
    }

private:
    static ContextOptions options(int computing) {
        ContextOptions chosen = test_options();
        chosen.grid = {2, 2};
        chosen.order = GridOrder::by_row;
        chosen.max_computing_ranks = computing;
        return chosen;
    }

    /// Its messages are too large to be sent eagerly: a send ends only if it is drained.
    Values move_large_matrix() {
        const Wrapped<double> from(context_, large_, callers_blocks);
        Matrix<double> between(context_, large_.rows, large_.cols, {16});
        between.copy_from(from.matrix);
        Values whole(large_.entries.size());
        between.gather(whole.data(), large_.rows, 3);
        return whole;
    }

    /// Runs `work` on a caller's copy of `start`.
    std::function<Values()> on(const Dense<double>& start,
                               const std::function<void(Matrix<double>&)>& work) {
        return [this, start, work] {
            Wrapped<double> X(context_, start, callers_blocks);
            work(X.matrix);
            return X.array.entries;
        };
    }

    Values fill_on_device() {
        Matrix<double> X = owned(context_, a_, {4});
        X.fill_on_device([](const Block<double>&, void*) {});
        return {norm(X)};
    }

    Values fill_on_threads() {
        Matrix<double> X(context_, n, n, {4});
        X.fill_blocks(
            [](const auto& block) { block(0, 0) = double(block.rows[0] + block.cols[0]); }, {2, 2});
        return {norm(X)};
    }

    Values assemble_in_two_rounds() {
        Matrix<double> X(context_, large_.rows, large_.cols, {16});
        std::vector<Index> all(large_.rows);
        std::iota(all.begin(), all.end(), 0);
        X.assemble([&](Assembler<double>& assembler) {
            for (int k = 0; k < (context_.rank() == 1 ? 7 : 1); ++k) {
                assembler.add({all, all, large_.entries.data(), large_.rows});
            }
        });
        return {norm(X)};
    }

    std::filesystem::path folder_;
    Injector injector_;
    Team team_{MPI_COMM_WORLD, {.timeout = 60, .signal = &injector_.signal}};
    Context context_;
    Dense<double> a_ = random_matrix<double>(n, n, 1);
    Dense<double> b_ = random_matrix<double>(n, 2, 2);
    Dense<double> large_ = random_matrix<double>(200, 200, 3);
    Wrapped<double> A_{context_, a_, callers_blocks};
    Wrapped<double> B_{context_, b_, callers_blocks};
    Lu<double> lu_{A_.matrix, {.equilibrate = true, .block = 4}};
};

class LibrarySweep : public test::SharedFileTest {
protected:
    struct Case {
        Library::Action action;
        Fault fault;
    };

    void add(Faults faults, const Library::Action& action, Index count) {
        std::ranges::shuffle(faults, random_);
        faults.resize(std::min(std::ssize(faults), count));
        for (const Fault& fault : faults) cases_.push_back({action, fault});
    }

    /// After each fault, the action must give the bits of a clean run.
    void run_cases(Library& library) {
        EXPECT_FALSE(cases_.empty());
        std::ranges::shuffle(cases_, random_);
        cases_.erase(cases_.begin() + std::min(std::ssize(cases_), most_cases()), cases_.end());
        std::map<std::string, Values> clean;
        for (const auto& [action, fault] : cases_) {
            if (!clean.contains(action.name)) clean[action.name] = action.run();
            library.inject(fault, action);
            EXPECT_TRUE(action.run() == clean[action.name]) << action.name << ": " << fault.text();
            if (failed_anywhere()) return;
        }
        if (world_rank() == 0) fmt::print("{} cases\n", cases_.size());
    }

    void sweep(std::vector<Library::Action> (Library::*actions)(), int computing, Index per_site) {
        const std::vector<Kind> failures{Kind::error, Kind::late_error, Kind::bad_alloc,
                                         Kind::foreign, Kind::signal};
        const std::map<Site, std::vector<Kind>> kinds{{Site::transfer, failures},
                                                      {Site::kernel, failures},
                                                      {Site::allocation, {Kind::no_memory}},
                                                      {Site::setup, {Kind::error}},
                                                      {Site::message, {Kind::signal}}};
        Library library(computing, shared);
        for (const Library::Action& action : (library.*actions)()) {
            library.rehearse(action);
            for (const auto& [site, its_kinds] : kinds) {
                // Messages are the only points within a redistribution.
                const Index count = site == Site::message ? 3 * per_site : per_site;
                add(library.faults_at(site, its_kinds), action, count);
            }
        }
        run_cases(library);
    }

    std::vector<Case> cases_;
    std::mt19937 random_{20260101};  // the same on all ranks
};

TEST_F(LibrarySweep, WhenAllRanksCompute) {
    sweep(&Library::solving, 4, 4);
}

TEST_F(LibrarySweep, WhenTwoRanksCompute) {
    sweep(&Library::solving, 2, 3);
}

TEST_F(LibrarySweep, WhenOneRankComputes) {
    sweep(&Library::solving, 1, 2);
}

TEST_F(LibrarySweep, AroundTheSolve) {
    sweep(&Library::around_the_solve, 4, 3);
}

TEST_F(LibrarySweep, AroundTheSolveWhenTwoRanksCompute) {
    sweep(&Library::around_the_solve, 2, 2);
}

TEST_F(LibrarySweep, WhileStreaming) {
    Library library(on_gpu() ? 1 : 2, shared);
    const Library::Action action = library.streaming();
    library.rehearse(action);
    add(library.faults_at(Site::kernel, {Kind::error, Kind::signal}), action, 8);
    add(library.faults_at(Site::message, {Kind::signal}), action, 12);
    add(library.faults_at(Site::allocation, {Kind::no_memory}), action, 8);
    run_cases(library);
}

TEST_F(LibrarySweep, FactoringAgainAllocatesNothing) {
    Library library(4, shared);
    EXPECT_EQ(library.allocations_to_refactor(false), 0);
    EXPECT_EQ(library.allocations_to_refactor(true), 0);
}

/// Where it lies, and through a copy.
TEST_F(LibrarySweep, NoFailedAllocationTouchesA) {
    Library library(4, shared);
    for (const Index block : {callers_blocks.row_block, Index{4}}) {
        for (const bool equilibrate : {false, true}) {
            const Library::Action action = library.factoring(block, equilibrate);
            library.rehearse(action);
            add(library.faults_at(Site::allocation, {Kind::no_memory}), action, 1000);
        }
    }
    run_cases(library);
}

}  // namespace
}  // namespace lusolve::testing
