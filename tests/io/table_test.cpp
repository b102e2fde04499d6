// Tables of text, as programs and people write them.

#include "file_test.hpp"

namespace lusolve::test {
namespace {

class Tables : public FileTest {
protected:
    template <class T = double>
    std::vector<T> entries(std::string_view text, const Hints& hints = {.is_square = true}) const {
        try {
            return read_whole<T>(file_with(text), hints);
        } catch (const Error& error) {
            ADD_FAILURE() << text << ": " << error.what();
            return {};
        }
    }

    ::testing::AssertionResult refuses(std::string_view text, std::string_view cause,
                                       const Hints& hints = {.is_square = true}) const {
        return fails_with(Status::invalid_input, cause,
                          [&] { read_whole<double>(file_with(text), hints); });
    }

    template <class Choice>
    Choice one_of(std::initializer_list<Choice> choices) {
        return std::data(choices)[pick(std::ssize(choices))];
    }

    static std::string heading(Index n, const std::string& between) {
        std::string text = "u0";
        for (Index j = 1; j < n; ++j) text += fmt::format("{}u{}", between, j);
        return text;
    }

    /// With a random separator, decimal mark, title, heading, index and line end.
    std::string dressed(const Doubles& matrix, Index n) {
        const std::string between = one_of({",", ", ", ";", "\t", " ", "   ", "|"});
        const std::string end = one_of({"\n", "\r\n", "\r"});
        const bool is_blank = between.front() == ' ';
        const bool has_commas = pick(3) == 0;
        const bool has_quotes = pick(4) == 0 || (has_commas && between.front() == ',');
        const Index labels = pick(3);  // none, numbers or words
        std::string text = one_of({"", "\xEF\xBB\xBF"});
        if (pick(2) == 0) text += one_of({"# by, me", "Stiffness matrix", "Case 1 of many"}) + end;
        if (pick(2) == 0) {
            text += (labels > 0 && !is_blank ? between : "") + heading(n, between) + end;
        }
        for (Index i = 0; i < n; ++i) {
            if (labels > 0) text += fmt::format("{}{}{}", labels == 1 ? "" : "r", i, between);
            for (Index j = 0; j < n; ++j) {
                std::string cell = fmt::format("{:.16e}", matrix[i + j * n]);
                if (has_commas) cell[cell.find('.')] = ',';
                text +=
                    fmt::format("{1}{0}{2}{0}", has_quotes ? "\"" : "", j > 0 ? between : "", cell);
            }
            text += (pick(5) == 0 ? between : "") + end + (pick(9) == 0 ? end : "");
        }
        return text + one_of({"", "End of data"});
    }
};

TEST_F(Tables, AnyDressGivesEachRankItsPart) {
    for (int trial = 0; trial < 200; ++trial) {
        const Index n =
            trial < 4 ? 70 : 3 + pick(trial % 3 == 0 ? 16 : 6);  // also past the end of a buffer
        Doubles matrix(n * n);
        for (double& entry : matrix) entry = std::ldexp(std::sin(pick(999)), pick(80) - 40);
        const std::string text = dressed(matrix, n);
        const Layout layout{random_axis(n), random_axis(n)};
        ASSERT_EQ(entries(text), matrix) << text;
        ASSERT_EQ(read_part<double>(file_with(text), layout, {.is_square = true}),
                  part_of(matrix, layout));
    }
}

TEST_F(Tables, HeadingsAndLabelsAreLeftOut) {
    for (const char* text :
         {"1.5,2\n3,4", ",0,1\n0,1.5,2\n1,3,4\n", "0,1\n1.5,2\n3,4\n", "2 2\n1.5 2\n3 4\n",
          "2\n1.5 2\n3 4\n", "\"\",\"V1\",\"V2\"\n\"1\",1.5,2\n\"2\",3,4\n",
          "  0 1\n0 1.5 2\n1 3 4", "sep=;\nK;;\n\"a;\nb\";c\n1,5;2;\n3;4;\n;;\n",
          ",,\n,1.5,2\n,3,4\n", ",0,1\na,1.5,2\nb,3,4", "1.5,2,fixed\n3,4\n",
          "x,y,note\n1.5,2,a b\n3,4,c\n", "1.5 2 # first\n% note\n3 4#last",
          "x y\n1,5 2\n3 4\nSource: us\n"}) {
        EXPECT_EQ(entries(text), (Doubles{1.5, 3, 2, 4})) << text;
    }
    EXPECT_EQ(entries("0,1\n1,2\n"), (Doubles{0, 1, 1, 2}));
}

TEST_F(Tables, ComplexNumbersHaveManySpellings) {
    for (const char* cell :
         {"1.5-2i", "1.5-2j", "(1.5-2j)", "(1.5,-2)", "( 1.5 , -2.0 )", "1.5 - 2.0im", "1.5+-2j",
          "(1,5;-2,0)", "1,5-2i", "15e-1-2e+0i", "(1.5D0,-2D0)", "\"1.5-2i\""}) {
        EXPECT_EQ(entries<Complex>(fmt::format("{}\t-3i\n4+i\t5", cell)),
                  (std::vector<Complex>{{1.5, -2}, {4, 1}, {0, -3}, 5}));
    }
    for (const char* cell : {"(1.5-2j)", "(1.5,-2)", "( 1.5-2j )", "1.5-2i"}) {
        for (const char* between : {",", " "}) {
            std::string row;
            for (int k = 0; k < 20; ++k) (row += cell) += between;
            EXPECT_EQ(read_part<Complex>(file_with(row), {{1}, {20, 5, 2, 0, 1}}),
                      std::vector<Complex>(10, {1.5, -2}))
                << row;
        }
    }
    EXPECT_TRUE(refuses("1 2i\n3 4", "complex values cannot be read as the real type"));
}

TEST_F(Tables, DecimalMarksAreNeverGuessed) {
    const Hints as_b{.rows = 2};
    EXPECT_TRUE(refuses("1,5\n2,25\n", ":1: '1,5' could be one number or two", as_b));
    EXPECT_EQ(entries("1,5\n2,25\n", {.rows = 2, .decimal = Decimal::comma}), (Doubles{1.5, 2.25}));
    EXPECT_EQ(entries("1,5\n2,25\n", {.rows = 2, .decimal = Decimal::point}),
              (Doubles{1, 2, 5, 25}));
    EXPECT_EQ(entries("x,y\n1,5\n2,25\n", as_b), (Doubles{1, 2, 5, 25}));

    EXPECT_TRUE(refuses("1,234;2\n3;4", ":1: '1,234' could have a fraction or thousands"));
    EXPECT_TRUE(refuses("1;2\n3;1.234", ":2: '1.234' could have a fraction or thousands"));
    EXPECT_TRUE(refuses("0,5;2\n3;1.234", "if that sets off thousands, give --decimal comma"));
    EXPECT_TRUE(refuses("0,5;2\n3;1.5", ":1: '0,5' has a decimal comma, but '1.5' on line 2"));
    EXPECT_EQ(entries("1.234;2\n3;4", {.decimal = Decimal::comma}), (Doubles{1234, 3, 2, 4}));
    EXPECT_EQ(entries("1.234;2\n3;4", {.decimal = Decimal::point}), (Doubles{1.234, 3, 2, 4}));
    EXPECT_EQ(entries("1.234 2\n3 4"), (Doubles{1.234, 3, 2, 4}));
    EXPECT_EQ(entries("1,234;0,125\n3;4"), (Doubles{1.234, 3, 0.125, 4}));
    EXPECT_EQ(entries("1.234;1.234,5\n\xE2\x88\x92\x33;4'000"), (Doubles{1234, -3, 1234.5, 4000}));
    EXPECT_EQ(entries("\"1,234.5\",2\n3,\"4,000\""), (Doubles{1234.5, 3, 2, 4000}));
}

TEST_F(Tables, AVectorMayLieOnOneLineOrWrap) {
    EXPECT_EQ(entries(" 1.5 2 3\n", {.rows = 3}), (Doubles{1.5, 2, 3}));
    EXPECT_TRUE(header_of(open_matrix(file_with("1.5 2 3"), {.rows = 3})).is_vector);
    EXPECT_EQ(entries("1 2\n3\n", shaped(3)), (Doubles{1, 2, 3}));
    EXPECT_EQ(entries("3\n1\n2\n3\n", {.rows = 3}), (Doubles{1, 2, 3}));
    EXPECT_EQ(entries(",0\n0,1.5\n1,2.0\n", {.rows = 2}), (Doubles{1.5, 2}));
}

TEST_F(Tables, AListOfAllEntriesNeedsItsShapeAndOrder) {
    for (const char* text : {"1 2 3 4\n", "1 2 3\n4\n", "1\n2\n3\n4\n"}) {
        Hints hints = shaped(2, 2);
        EXPECT_TRUE(refuses(text, "give --order fortran if they list it column by column", hints));
        hints.order = StorageOrder::fortran;
        EXPECT_EQ(entries(text, hints), (Doubles{1, 2, 3, 4}));
        EXPECT_EQ(read_part<double>(file_with(text), {{2, 1, 2, 0, 1}, {2}}, hints),
                  (Doubles{2, 4}));
        hints.order = StorageOrder::c;
        EXPECT_EQ(entries(text, hints), (Doubles{1, 3, 2, 4}));
    }
}

TEST_F(Tables, NumberedRowsOfBCouldBeData) {
    const std::string path = file_with("1 0.5\n2 0.25\n3 4.0\n");
    EXPECT_TRUE(fails_with(Status::invalid_input, "could be data, or number the rows",
                           [&] { open_matrix(path, {.rows = 3}); }));
    EXPECT_EQ(read_whole<double>(path + "[:,1]", {.rows = 3}), (Doubles{0.5, 0.25, 4}));
    EXPECT_EQ(read_whole<double>(path + "[:,:]", {.rows = 3}), (Doubles{1, 2, 3, 0.5, 0.25, 4}));
}

TEST_F(Tables, AnIndexOfBIsNeverGuessed) {
    for (const char* text :
         {"1 10\n2 20\n3 35\n", "0,1e1\n1,2e1\n2,35e0\n", "Node 1 10\nNode 2 20\nNode 3 35\n",
          ",Loads\n1.5,10\n7.5,20\n0.5,35\n"}) {
        const Hints hints{.rows = 3, .decimal = Decimal::point};
        EXPECT_TRUE(refuses(text, "could be data, or number the rows", hints)) << text;
        EXPECT_EQ(read_whole<double>(file_with(text).string() + "[:,1]", hints),
                  (Doubles{10, 20, 35}));
        EXPECT_EQ(header_of(open_matrix(file_with(text).string() + "[:,:]", hints)).cols, 2);
    }
    EXPECT_EQ(entries(",Loads\n7,1.5\n4,2.5\n", {.rows = 2}), (Doubles{1.5, 2.5}));
    EXPECT_EQ(entries(",a,b\n0.5,1,2\n1.5,3,4\n"), (Doubles{1, 3, 2, 4}));
}

TEST_F(Tables, LabelsDoNotChooseTheSeparator) {
    for (const char* text :
         {"N1;x;1,5\nN1;y;2,25\n", "node;dof;load\nN1;x;1,5\nN1;y;2,25\n", "N1|x|1,5\nN1|y|2,25\n",
          "Node 1\t1.5\nNode 2\t2.25\n", "Node 1\t1,5\nNode 2\t2,25\n", "Node 1;1,5\nNode 2;2,25\n",
          "N1,x,1.5\nN1,y,2.25\n", "N1,1.5,kN\nN2,2.25,kN\n", "N1 1.5 kN\nN2 2.25 kN\n",
          "Node 1, 1.5\nNode 2, 2.25\n", "Node 1,1.5\nNode 2,2.25\n",
          "\"x 0.5\"\t1.5\n\"x 0.7\"\t2.25\n"}) {
        EXPECT_EQ(entries(text, {.rows = 2}), (Doubles{1.5, 2.25})) << text;
    }
    for (const char* text : {"1.5 2\t3\n4 5\t6\n", "a,\t1.5,\t2,\t3\nb,\t4,\t5,\t6\n",
                             "a 1,5 2,0 3,0\nb 4,0 5,0 6,0\n"}) {
        EXPECT_EQ(entries(text, {.rows = 2}), (Doubles{1.5, 4, 2, 5, 3, 6})) << text;
    }
    const char* const text = "Node 1,25\nNode 2,5\n";
    EXPECT_TRUE(
        refuses(text, ":1: '1,25' could be one number, or the end of a label", {.rows = 2}));
    EXPECT_EQ(entries(text, {.rows = 2, .decimal = Decimal::comma}), (Doubles{1.25, 2.5}));
    EXPECT_EQ(entries(text, {.rows = 2, .decimal = Decimal::point}), (Doubles{25, 5}));
    EXPECT_TRUE(refuses("a 1,234.5\nb 2,345.5\n", "put semicolons",
                        {.rows = 2, .decimal = Decimal::point}));
    EXPECT_TRUE(refuses("a 0.5\t1\nb 0.7\t2\n", "could be a label, or hold numbers", {.rows = 2}));
}

TEST_F(Tables, AHeadingDoesNotOverruleDecimalCommas) {
    EXPECT_TRUE(refuses("Load, kN\n12,5\n7,25\n", "could be one number or two", {.rows = 2}));
    for (const char* text : {"Load, kN\n12,5\n7,25\n", "Load,kN\n12,5\n7,25\n"}) {
        EXPECT_EQ(entries(text, {.rows = 2, .decimal = Decimal::comma}), (Doubles{12.5, 7.25}));
    }
}

TEST_F(Tables, ThousandsNeverMakeAColumn) {
    for (const char* text : {"1 234,5\n7 000,25\n", "1 234.5\n7 000.25\n", "1,234.5\n7,000.25\n"}) {
        for (const Hints& hints : {Hints{.rows = 2}, Hints{.rows = 2, .decimal = Decimal::point}}) {
            EXPECT_TRUE(refuses(text, "could be one number with thousands", hints)) << text;
        }
        EXPECT_EQ(read_whole<double>(file_with(text).string() + "[:,:]", {.rows = 2}),
                  (Doubles{1, 7, 234.5, 0.25}));
    }
    for (const char* text : {"\"1 234,5\"\n\"7 000,25\"\n", "\"1,234.5\"\n\"7,000.25\"\n",
                             "a;1 234,5\nb;7 000,25\n", "a\t1 234,5\nb\t7 000,25\n"}) {
        EXPECT_EQ(entries(text, {.rows = 2}), (Doubles{1234.5, 7000.25})) << text;
    }
    EXPECT_EQ(entries("100,5 200,25\n300,5 400,5\n", {.rows = 2}),
              (Doubles{100.5, 300.5, 200.25, 400.5}));
}

TEST_F(Tables, ComplexNumbersAreNeverGuessed) {
    const Hints as_b{.rows = 2};
    EXPECT_TRUE(refuses("1.5 +2.5i\n2.5 -1i\n", ":1: '+2.5i' could be a number, or the", as_b));
    EXPECT_TRUE(refuses("4 + 1i  1 + 1i\n2 - 1i  3 + 1i\n", "both within and between"));
    EXPECT_EQ(entries<Complex>("1.5 + 2i\n2.5 - 1i\n", as_b),
              (std::vector<Complex>{{1.5, 2}, {2.5, -1}}));
    for (const char* text : {"\"(1,234.50)\"\n350.25\n", "(1,234)\n5\n", "(1.234,50)\n\"3,5\"\n",
                             "a;(12,50)\nb;3,5\n"}) {
        EXPECT_TRUE(refuses(text, "could be negative or complex", as_b)) << text;
    }
    EXPECT_EQ(entries<Complex>("(1,234.5)\n(0.5,2)\n", as_b),
              (std::vector<Complex>{{1, 234.5}, {0.5, 2}}));
    EXPECT_EQ(entries<Complex>("(1,2)\n(3,4)\n", as_b), (std::vector<Complex>{{1, 2}, {3, 4}}));
}

TEST_F(Tables, ShapeAndFortranOrderMakeEachLineAColumn) {
    Hints hints = shaped(2, 2);
    EXPECT_EQ(entries("1 2\n3 4\n", hints), (Doubles{1, 3, 2, 4}));
    hints.order = StorageOrder::fortran;
    EXPECT_EQ(entries("1 2\n3 4\n", hints), (Doubles{1, 2, 3, 4}));
    EXPECT_EQ(entries("2\n1 2\n3 4\n", hints), (Doubles{1, 2, 3, 4}));
}

TEST_F(Tables, MistakesAreNamedWithTheirLine) {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"1,2,3\n4,5\n6,7,8\n", ":2: this row has 2 numbers, but that on line 1 has 3"},
        {"1,2,3\n4,,6\n7,8,9\n", ":2: the cell in column 2 is empty"},
        {",2,3\n4,5,6\n7,8,9\n", ":1: the cell in column 1 is empty, so this line is a heading"},
        {"1,2x,3\n4,5,6\n7,8,9\n", ":1: '2x' in column 2 is not a number"},
        {"1,2,3\r\n4,5,6\r\n7,8,#N/A\r\n", ":3: '#N/A' in column 3 is not a number"},
        {"1,2,3\n#DIV/0!,5,6\n7,8,9\n", ":2: '#DIV/0!' in column 1 is not a number"},
        {"1,2,3\n4,5,NA\n7,8,9\n", ":2: 'NA' in column 3 is not a number"},
        {"9,9,9,9,9,9,9,9,9,9,,9,9\n", "the cell in column 11 is empty"},
        {"1,2\nnext table\n3,4\n", ":2: 'next table' in column 1 is not a number"},
        {"1 2\n3 (4)\n", ":2: '(4)' in column 2 is not a number"},
        {"1 2\n3 1e999\n", ":2: '1e999' overflows type d"},
        {"Dear all,\nhere it is\n", ":2: unknown format: no line is a row of numbers"},
        {"# nothing\n\n", ": the file holds no numbers"}};
    for (const auto& [text, cause] : cases) EXPECT_TRUE(refuses(text, cause)) << text;
    EXPECT_TRUE(refuses("9 9 9 9 9 9 9 9 9 9 1-2 9\n", ":1: '1-2' is not a number", {}));
    EXPECT_TRUE(refuses("1 2\n3 4\n5 " + std::string(5000, '6'), "a cell of 4 KiB or more"));
}

TEST_F(Tables, OctavesTextHoldsNamedVariables) {
    const std::string text =
        "# Created by Octave\n# name: A\n# type: matrix\n# rows: 2\n# columns: 2\n 1 2\n 3 4\n\n\n"
        "# name: n\n# type: scalar\n2\n\n\n"
        "# name: z\n# type: float complex matrix\n# rows: 2\n# columns: 1\n (1,2)\n (3,-4)\n\n\n"
        "# name: D\n# type: diagonal matrix\n# rows: 2\n# columns: 2\n1\n1\n";
    const std::string path = file_with(text, "octave.mat");
    EXPECT_EQ(read_whole<double>(path + ":A"), (Doubles{1, 3, 2, 4}));
    EXPECT_EQ(read_whole<Complex>(path + ":z"), (std::vector<Complex>{{1, 2}, {3, -4}}));
    EXPECT_EQ(header_of(open_matrix(path + ":z")).type, ScalarType::c);
    EXPECT_TRUE(is_refused(path + ":D", ": this is Octave's 'diagonal matrix'"));
    EXPECT_TRUE(refuses(text, "the file has A (2x2), n (scalar), z (2x1), D (2x2)"));
    EXPECT_TRUE(refuses(text.substr(0, text.find(" 3 4")), "truncated"));
}

}  // namespace
}  // namespace lusolve::test
