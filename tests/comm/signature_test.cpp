#include "comm/protocol/signature.hpp"

#include <random>

#include <gtest/gtest.h>

namespace lusolve {
namespace {

std::string difference(const Signature& mine, const Signature& theirs) {
    return mine.difference("rank 0", Signature(theirs.text()), "rank 1");
}

TEST(Signature, NamesBothCalls) {
    EXPECT_EQ(difference(Signature("factoring").with("n", 1), Signature("solving").with("n", 2)),
              "ranks are in different calls: factoring on rank 0 but solving on rank 1");
}

TEST(Signature, NamesAnArgumentThatOnlyOneRankGives) {
    const Signature plain("lu");
    const Signature with_a = Signature("lu").with("A", 1);
    EXPECT_EQ(difference(with_a, Signature("lu").with("B", 1)),
              "ranks disagree in lu: rank 0 gives A where rank 1 gives B");
    EXPECT_EQ(difference(plain, with_a),
              "ranks disagree in lu: rank 0 gives nothing where rank 1 gives A");
    EXPECT_EQ(difference(with_a, plain),
              "ranks disagree in lu: rank 0 gives A where rank 1 gives nothing");
}

TEST(Signature, ShowsAnEmptyValue) {
    EXPECT_EQ(
        difference(Signature("read").with("the path", ""), Signature("read").with("the path", "A")),
        "ranks disagree in read: the path is '' on rank 0 but 'A' on rank 1");
}

TEST(Signature, DoesNotRunValuesTogether) {
    EXPECT_NE(Signature("lu").with("", 1).with("", 23).text(),
              Signature("lu").with("", 12).with("", 3).text());
}

TEST(Signature, HoldsAllOfALayoutButThisRanksPlace) {
    const auto text = [](const Layout& layout) { return Signature("lu").with("A", layout).text(); };
    const Layout layout{{10, 4, 2, 0, 0}, {10, 4, 2, 0, 0}};
    EXPECT_EQ(text(layout), text({layout.rows.seen_by(1), layout.cols.seen_by(1)}));
    for (const Axis& other : {Axis{11, 4, 2, 0, 0}, Axis{10, 5, 2, 0, 0}, Axis{10, 4, 2, 1, 0}}) {
        EXPECT_NE(text(layout), text({other, layout.cols}));
        EXPECT_NE(text(layout), text({layout.rows, other}));
    }
}

TEST(Signature, NamesTheFirstArgumentThatDiffersWithBothValues) {
    std::mt19937 random(3);
    for (int trial = 0; trial < 500; ++trial) {
        Signature mine("lu");
        Signature theirs("lu");
        std::string expected;
        for (int argument = 0; expected.empty() || random() % 3 != 0; ++argument) {
            const auto value = random() % 100;
            const auto other = random() % 4 == 0 ? random() % 100 : value;
            mine.with(std::to_string(argument), value);
            theirs.with(std::to_string(argument), other);
            if (!expected.empty() || value == other) continue;
            expected = fmt::format("ranks disagree in lu: {} is '{}' on rank 0 but '{}' on rank 1",
                                   argument, value, other);
        }
        ASSERT_EQ(theirs.name(), "lu");
        ASSERT_EQ(difference(mine, theirs), expected);
    }
}

}  // namespace
}  // namespace lusolve
