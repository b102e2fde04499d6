// Wrong arguments and workspace queries get ScaLAPACK's very answers. Needs 6 ranks.
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "scalapack/fixture.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

enum class Routine : std::uint8_t { getrf, getrs, gesv, getri };
constexpr std::array routines{Routine::getrf, Routine::getrs, Routine::gesv, Routine::getri};

/// Arguments that are right for every routine, until a test spoils them.
struct Arguments {
    Arguments(const BlacsGrid& grid, char type)
        : A(grid, type, {.m = 8, .n = 8, .row_block = 2, .margin = 5}),
          B(grid, type, {.m = 8, .n = 3, .row_block = 2, .margin = 5}),
          ipiv(make_ipiv(A)) {
        std::ranges::fill(ipiv, 8);
    }

    int pass_to(const Library& library, Routine routine) {
        switch (routine) {
            case Routine::getrf: return library.getrf(A, ipiv);
            case Routine::getrs: return library.getrs(trans, A, ipiv, B);
            case Routine::gesv: return library.gesv(A, ipiv, B);
            default: return library.getri(A, ipiv, workspace);
        }
    }

    Array A;
    Array B;
    Ipiv ipiv;
    const char* trans = "N";
    Workspace workspace;
};

/// Returns INFO, after checking that both libraries say and do the same.
int compare(const Arguments& given, Routine routine) {
    Arguments theirs = given;
    Arguments ours = given;
    const int info = theirs.pass_to(Library::real(), routine);
    const std::string complaint = take_complaints();
    EXPECT_EQ(ours.pass_to(Library::ours(), routine), info);
    EXPECT_EQ(take_complaints(), complaint);
    EXPECT_EQ(ours.workspace.first_work, theirs.workspace.first_work);
    EXPECT_EQ(ours.workspace.first_iwork, theirs.workspace.first_iwork);
    if (info < 0) {
        EXPECT_TRUE(ours.A.bytes == given.A.bytes && ours.B.bytes == given.B.bytes);
        EXPECT_EQ(ours.ipiv, given.ipiv);
    }
    return info;
}

struct Mistake {
    std::string name;
    std::function<void(Arguments&)> make;
    std::function<bool(Routine)> matters_to;
};

bool always(Routine /*routine*/) {
    return true;
}

bool takes_b(Routine routine) {
    return routine == Routine::getrs || routine == Routine::gesv;
}

auto only(Routine one) {
    return [one](Routine routine) { return routine == one; };
}

/// Those that can be made with either matrix.
void add_mistakes(std::vector<Mistake>& list, Array Arguments::*array, const char* name,
                  bool (*matters_to)(Routine)) {
    const std::initializer_list<std::pair<int Array::*, int>> scalars{
        {&Array::n, -1},  {&Array::n, 14}, {&Array::ia, 0}, {&Array::ia, 2},
        {&Array::ia, 15}, {&Array::ja, 0}, {&Array::ja, 15}};
    for (const auto& scalar : scalars) {
        list.push_back({fmt::format("{}: mistake {}", name, list.size()),
                        [=](Arguments& a) { a.*array.*scalar.first = scalar.second; }, matters_to});
    }
    const std::initializer_list<std::pair<DescriptorEntry, int>> entries{
        {dtype, 2}, {rows, -1}, {rows, 7}, {cols, 0},  {cols, 2}, {mb, 0},  {mb, 3},
        {nb, 0},    {rsrc, -1}, {rsrc, 2}, {csrc, -1}, {csrc, 3}, {lld, 0}, {lld, 2}};
    for (const auto& entry : entries) {
        list.push_back({fmt::format("DESC{}({}) = {}", name, entry.first + 1, entry.second),
                        [=](Arguments& a) { (a.*array).descriptor.at(entry.first) = entry.second; },
                        matters_to});
    }
}

std::vector<Mistake> mistakes() {
    std::vector<Mistake> list{
        {"M < 0", [](Arguments& a) { a.A.m = -1; }, only(Routine::getrf)},
        {"M too large", [](Arguments& a) { a.A.m = 14; }, only(Routine::getrf)},
        {"TRANS", [](Arguments& a) { a.trans = "X"; }, only(Routine::getrs)},
        {"JA inside a block", [](Arguments& a) { a.A.ja = 2; }, always},
        {"NB_A is not MB_A", [](Arguments& a) { a.A.descriptor[nb] = 3; }, always},
        {"IB on another process row", [](Arguments& a) { a.B.ia = 3; }, takes_b},
        {"RSRC_B is not RSRC_A", [](Arguments& a) { a.B.descriptor[rsrc] = 1; }, takes_b},
        {"no context for B", [](Arguments& a) { a.B.descriptor[ctxt] = -1; }, takes_b},
        {"LWORK", [](Arguments& a) { a.workspace.lwork = 1; }, only(Routine::getri)},
        {"LIWORK", [](Arguments& a) { a.workspace.liwork = 1; }, only(Routine::getri)}};
    add_mistakes(list, &Arguments::A, "A", always);
    add_mistakes(list, &Arguments::B, "B", takes_b);
    return list;
}

class WrongArguments : public ::testing::Test {
protected:
    void TearDown() override { sleepy_barrier(); }

    const BlacsGrid grid{MPI_COMM_WORLD, 2, 3};
};

TEST_F(WrongArguments, OneAtATime) {
    int count = 0;
    for (const Mistake& mistake : mistakes()) {
        for (const Routine routine : routines) {
            if (!mistake.matters_to(routine)) continue;
            SCOPED_TRACE(fmt::format("{} in routine {}", mistake.name, int(routine)));
            Arguments arguments(grid, "sdczz"[count++ % 5]);
            mistake.make(arguments);
            EXPECT_LT(compare(arguments, routine), 0);
        }
    }
}

TEST_F(WrongArguments, SeveralAtOnceAndOnSomeRanksOnly) {
    const std::vector<Mistake> list = mistakes();
    std::mt19937 random(5);
    for (int trial = 0; trial < 200; ++trial) {
        const Routine routine = routines.at(trial % 4);
        Arguments arguments(grid, "sdcz"[random() % 4]);
        std::string story = fmt::format("routine {}", int(routine));
        for (int made = 0; made < 2;) {
            const Mistake& mistake = list[random() % list.size()];
            if (!mistake.matters_to(routine)) continue;
            const unsigned ranks = 1 + random() % 63;
            if ((ranks >> unsigned(world_rank()) & 1U) != 0) mistake.make(arguments);
            story += fmt::format("; {} on ranks {:06b}", mistake.name, ranks);
            ++made;
        }
        SCOPED_TRACE(story);
        compare(arguments, routine);
    }
}

TEST_F(WrongArguments, RightOnEachRankButNotTheSame) {
    for (const Mistake& difference : std::initializer_list<Mistake>{
             {"N", [](Arguments& a) { a.A.n = 9; }, always},
             {"JA", [](Arguments& a) { a.A.ja = 3; }, always},
             {"N_A", [](Arguments& a) { a.A.descriptor[cols] = 12; }, always},
             {"NRHS", [](Arguments& a) { a.B.n = 2; }, takes_b},
             {"NB_B", [](Arguments& a) { a.B.descriptor[nb] = 1; }, takes_b},
             {"TRANS", [](Arguments& a) { a.trans = "T"; }, only(Routine::getrs)},
             {"LWORK", [](Arguments& a) { a.workspace.lwork = -1; }, only(Routine::getri)},
             {"LIWORK", [](Arguments& a) { a.workspace.liwork = -1; }, only(Routine::getri)}}) {
        for (const Routine routine : routines) {
            if (!difference.matters_to(routine)) continue;
            SCOPED_TRACE(fmt::format("{} in routine {}", difference.name, int(routine)));
            Arguments arguments(grid, 'd');
            if (world_rank() == 4) difference.make(arguments);
            EXPECT_LT(compare(arguments, routine), 0);
        }
    }
}

TEST_F(WrongArguments, BInAnotherContext) {
    const BlacsGrid other(MPI_COMM_WORLD, 2, 3);
    Arguments arguments(grid, 'z');
    arguments.B.descriptor[ctxt] = other.context;
    EXPECT_EQ(compare(arguments, Routine::getrs), -1202);
    EXPECT_EQ(compare(arguments, Routine::gesv), -1102);
}

TEST_F(WrongArguments, RanksOutsideTheGridReturnAtOnce) {
    const BlacsGrid small(MPI_COMM_WORLD, 2, 2);
    Arguments arguments(small.has_me() ? small : grid, 'd');
    arguments.A.descriptor[ctxt] = arguments.B.descriptor[ctxt] = small.context;
    const std::array outside{-602, -702, -602, -502};
    for (const Routine routine : routines) {
        EXPECT_EQ(compare(arguments, routine), small.has_me() ? 0 : outside.at(int(routine)));
    }
}

// ScaLAPACK does not check these.
TEST_F(WrongArguments, PivotsOutsideTheSubmatrix) {
    for (const int pivot : {0, 9}) {
        Arguments arguments(grid, 'd');
        if (world_rank() == 5) arguments.ipiv[1] = pivot;
        EXPECT_EQ(arguments.pass_to(Library::ours(), Routine::getrs), -8);
        EXPECT_EQ(arguments.pass_to(Library::ours(), Routine::getri), -6);
        EXPECT_EQ(take_complaints(), "PDGETRS 8;PDGETRI 6;");
    }
}

/// A query gives the least sizes that will do.
void check_workspace(const BlacsGrid& grid, char type, const Shape& shape) {
    Arguments arguments(grid, type);
    arguments.A = Array(grid, type, shape);
    arguments.ipiv = make_ipiv(arguments.A);
    for (const Workspace& query : {Workspace{-1, 0}, Workspace{0, -1}, Workspace{-1, -1}}) {
        arguments.workspace = query;
        EXPECT_EQ(compare(arguments, Routine::getri), 0);
    }
    const Library ours = Library::ours();
    EXPECT_EQ(arguments.pass_to(ours, Routine::getri), 0);
    const int lwork = int(arguments.workspace.first_work.real());
    const int liwork = arguments.workspace.first_iwork;

    EXPECT_EQ(arguments.pass_to(ours, Routine::getrf), 0);
    arguments.workspace = {lwork - 1, liwork};
    if (lwork == 0) arguments.workspace.lwork = 0;  // -1 would be a query
    EXPECT_EQ(compare(arguments, Routine::getri), -8);
    arguments.workspace = {lwork, liwork - 1};
    EXPECT_EQ(compare(arguments, Routine::getri), -10);
    arguments.workspace = {lwork, liwork};
    EXPECT_EQ(arguments.pass_to(ours, Routine::getri), 0);
}

TEST(Workspace, QueriesAndLeastSizes) {
    for (const auto& [grid_rows, grid_cols] : {std::pair{2, 2}, {2, 3}, {3, 2}, {1, 4}, {4, 1}}) {
        if (const BlacsGrid grid(MPI_COMM_WORLD, grid_rows, grid_cols); grid.has_me()) {
            for (const char type : {'s', 'd', 'c', 'z'}) {
                SCOPED_TRACE(fmt::format("type {} on {}x{}", type, grid_rows, grid_cols));
                check_workspace(grid, type, {11, 11, 3, 3, 3, 6, 1, 2, 4});
            }
            check_workspace(grid, 'd', {3, 3, 5});
        }
        sleepy_barrier();
    }
}

}  // namespace
}  // namespace lusolve::testing
