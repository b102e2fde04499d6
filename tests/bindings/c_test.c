// The C interface, from strict C99, on four ranks. The numerics have their own tests: these check
// that every argument and result crosses the boundary, and that nothing bad does.

#include <complex.h>
#include <lusolve/lusolve.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 7 };

static int rank;
static int failures;
static lusolve_context* context;
static const lusolve_distribution blocks = {2, 2, 0, 0};

static void expect(int holds, const char* what, int line) {
    if (holds) return;
    ++failures;
    printf("rank %d, line %d: %s (last message: %s)\n", rank, line, what, lusolve_message());
}

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == LUSOLVE_OK)
#define FAILS(call, status, phrase) EXPECT((call) == (status) && strstr(lusolve_message(), phrase))
#define REFUSED(call, phrase) FAILS(call, LUSOLVE_INVALID_INPUT, phrase)

/// An N x N array of any of the four types.
typedef union {
    float s[N * N];
    double d[N * N];
    float complex c[N * N];
    double complex z[N * N];
} Entries;

static double complex get(const Entries* array, lusolve_type type, int at) {
    switch (type) {
        case LUSOLVE_FLOAT: return array->s[at];
        case LUSOLVE_DOUBLE: return array->d[at];
        case LUSOLVE_COMPLEX_FLOAT: return array->c[at];
        default: return array->z[at];
    }
}

static void set(void* array, lusolve_type type, int at, double complex value) {
    switch (type) {
        case LUSOLVE_FLOAT: ((float*)array)[at] = (float)creal(value); break;
        case LUSOLVE_DOUBLE: ((double*)array)[at] = creal(value); break;
        case LUSOLVE_COMPLEX_FLOAT: ((float complex*)array)[at] = (float complex)value; break;
        default: ((double complex*)array)[at] = value;
    }
}

/// A is a weighted cyclic shift: column j has its one entry in row j + 1.
static double complex weight(lusolve_type type, lusolve_index j) {
    const int is_complex = type == LUSOLVE_COMPLEX_FLOAT || type == LUSOLVE_COMPLEX_DOUBLE;
    return (double)(j + 1) * (is_complex ? I : -1);
}

static int shift(lusolve_index i, lusolve_index j, void* value, void* data) {
    const lusolve_type type = *(lusolve_type*)data;
    set(value, type, 0, i == (j + 1) % N ? weight(type, j) : 0);
    return 0;
}

static lusolve_matrix* new_matrix(lusolve_type type, lusolve_index cols) {
    lusolve_matrix* matrix = NULL;
    OK(lusolve_matrix_create(context, type, N, cols, &blocks, &matrix));
    return matrix;
}

static lusolve_matrix* new_shift(lusolve_type type) {
    lusolve_matrix* A = new_matrix(type, N);
    OK(lusolve_matrix_fill(A, type, shift, &type));
    return A;
}

static double complex entry_on_rank_3(const lusolve_matrix* X, lusolve_type type, int i, int j) {
    Entries whole = {{0}};
    OK(lusolve_matrix_gather(X, type, rank == 3 ? &whole : NULL, N, 3));
    MPI_Bcast(&whole, sizeof whole, MPI_BYTE, 3, MPI_COMM_WORLD);
    return get(&whole, type, i + j * N);
}

static int near(double complex found, double complex expected) {
    return cabs(found - expected) < 1e-5;
}

static void test_solves(lusolve_type type, const lusolve_matrix* A, const lusolve_lu* lu) {
    lusolve_matrix* B = new_matrix(type, 1);
    lusolve_matrix* X = new_matrix(type, 1);
    Entries b;
    for (int i = 0; i < N; ++i) set(&b, type, i, 10 + i);
    OK(lusolve_matrix_scatter(B, type, rank == 1 ? &b : NULL, N, 1));

    const double complex w = weight(type, 2);
    const lusolve_op ops[] = {LUSOLVE_NO_TRANSPOSE, LUSOLVE_TRANSPOSE, LUSOLVE_ADJOINT};
    const double complex expected[] = {13 / w, 12 / w, 12 / conj(w)};
    for (int k = 0; k < 3; ++k) {
        lusolve_accuracy accuracy = {0};
        lusolve_error_bounds bounds = {0};
        OK(lusolve_matrix_copy(B, X));
        OK(lusolve_check_solution(A, X, B, ops[k], &accuracy));
        EXPECT(!accuracy.acceptable && accuracy.residual > accuracy.backward_error);
        OK(lusolve_lu_refine(lu, A, X, B, ops[k], &bounds));
        EXPECT(bounds.steps > 0 && bounds.backward < bounds.forward && bounds.forward < 1e-4);
        OK(lusolve_check_solution(A, X, B, ops[k], &accuracy));
        EXPECT(accuracy.acceptable);
        OK(lusolve_matrix_copy(B, X));
        OK(lusolve_lu_solve(lu, X, ops[k]));
        EXPECT(near(entry_on_rank_3(X, type, k == 0 ? 2 : 3, 0), expected[k]));

        lusolve_solve_report report = {0};
        OK(lusolve_matrix_copy(B, X));
        OK(lusolve_solve_system(A, X, ops[k], NULL, &report));
        EXPECT(near(entry_on_rank_3(X, type, k == 0 ? 2 : 3, 0), expected[k]));
        EXPECT(report.digits >= 6 && report.forward_error < 1e-6 && near(report.rcond, 1.0 / N));
    }
    lusolve_matrix_destroy(X);
    lusolve_matrix_destroy(B);
}

static int nearly_ones(lusolve_index i, lusolve_index j, void* value, void* data) {
    *(double*)value = 1 / (*(double*)data + (double)(i + j));
    return 0;
}

static void test_allowances(void) {
    double offset = 300;
    lusolve_matrix* A = new_matrix(LUSOLVE_DOUBLE, N);
    lusolve_matrix* B = new_shift(LUSOLVE_DOUBLE);
    lusolve_lu* lu = NULL;
    lusolve_factor_options options = lusolve_factor_defaults();
    OK(lusolve_matrix_fill(A, LUSOLVE_DOUBLE, nearly_ones, &offset));
    FAILS(lusolve_solve_system(A, B, 'n', NULL, NULL), LUSOLVE_ILL_CONDITIONED, "singular to");
    OK(lusolve_lu_factor(A, NULL, &lu));
    FAILS(lusolve_lu_solve(lu, B, 'n'), LUSOLVE_ILL_CONDITIONED, "no right digit");
    lusolve_lu_destroy(lu);

    options.allow_ill_conditioned = 1;
    OK(lusolve_solve_system(A, B, 'n', &options, NULL));
    options.allow_ill_conditioned = 0;
    options.no_safeguards = 1;
    OK(lusolve_lu_factor(A, &options, &lu));
    OK(lusolve_lu_solve(lu, B, 'n'));
    lusolve_lu_destroy(lu);
    lusolve_matrix_destroy(B);
    lusolve_matrix_destroy(A);
}

static void test_toolbox(lusolve_type type) {
    lusolve_matrix* A = new_shift(type);
    lusolve_matrix* X = new_matrix(type, N);
    lusolve_lu* lu = NULL;
    lusolve_lu* adopted = NULL;
    lusolve_lu_info info = {0};
    lusolve_log_determinant determinant = {{0}, 0};
    lusolve_factor_options options = lusolve_factor_defaults();
    double rcond = 0;
    double growth = 0;

    OK(lusolve_lu_factor(A, NULL, &lu));
    OK(lusolve_lu_inquire(lu, &info));
    EXPECT(info.info == 0 && info.pivot_count == N && info.pivots[2] == 3 && info.seconds > 0);
    test_solves(type, A, lu);
    OK(lusolve_lu_rcond(lu, &rcond));
    EXPECT(near(rcond, 1.0 / N));
    OK(lusolve_lu_pivot_growth(lu, &growth));
    EXPECT(near(growth, 1));
    options.pivoting = LUSOLVE_PIVOTING_NONE;
    FAILS(lusolve_lu_factor(A, &options, &adopted), LUSOLVE_SINGULAR, "needs pivoting");
    OK(lusolve_lu_log_determinant(lu, &determinant));
    EXPECT(near(determinant.sign[0] + I * determinant.sign[1], cpow(weight(type, 0), N)));
    EXPECT(near(determinant.log_abs, log(5040)));

    OK(lusolve_lu_copy_factors(lu, X));
    OK(lusolve_lu_adopt(X, info.pivots, N, &adopted));
    OK(lusolve_lu_rcond_from_norm(adopted, 2 * N, &rcond));
    EXPECT(near(rcond, 0.5 / N));
    OK(lusolve_lu_invert(adopted, A));
    EXPECT(near(entry_on_rank_3(A, type, 4, 5), 1 / weight(type, 4)));

    lusolve_matrix_destroy(X);
    lusolve_matrix_destroy(A);
    lusolve_lu_destroy(adopted);
    lusolve_lu_destroy(lu);
}

/// The grid is 2 x 2 and filled by rows, so rank 1 holds rows 0, 1, 4, 5 and columns 2, 3, 6.
static void test_wrapped_array(void) {
    lusolve_type type = LUSOLVE_DOUBLE;
    double local[5 * 4] = {0};
    lusolve_index rows = 0;
    lusolve_index cols = 0;
    lusolve_index index = 0;
    lusolve_matrix* A = NULL;
    lusolve_matrix* part = NULL;
    lusolve_matrix_info info = {0};

    OK(lusolve_context_local_size(context, N, N, &blocks, &rows, &cols));
    OK(lusolve_matrix_wrap(context, type, N, N, &blocks, local, 5, LUSOLVE_HOST, &A));
    OK(lusolve_matrix_fill(A, type, shift, &type));
    OK(lusolve_matrix_inquire(A, &info));
    EXPECT(info.type == type && info.data == local && info.ld == 5 && info.rows == N);
    EXPECT(info.local_rows == rows && info.local_cols == cols && info.location == LUSOLVE_HOST);
    if (rank == 1) {
        EXPECT(rows == 4 && cols == 3 && local[2 + 1 * 5] == -4);
        EXPECT(lusolve_matrix_global_row(A, 2, &index) == LUSOLVE_OK && index == 4);
        EXPECT(lusolve_matrix_global_col(A, 2, &index) == LUSOLVE_OK && index == 6);
        EXPECT(lusolve_matrix_local_row(A, 3, &index) == LUSOLVE_OK && index == -1);
        EXPECT(lusolve_matrix_local_col(A, 3, &index) == LUSOLVE_OK && index == 1);
        REFUSED(lusolve_matrix_global_row(A, 4, &index), "index 4");
    }
    OK(lusolve_matrix_submatrix(A, 3, 1, 2, 4, &part));
    lusolve_matrix_destroy(A);
    EXPECT(entry_on_rank_3(part, type, 1, 2) == -4);
    lusolve_matrix_destroy(part);
}

static void note_progress(double fraction, void* data) {
    *(double*)data = fraction;
}

static void test_factor_options(void) {
    lusolve_matrix* zeros = new_matrix(LUSOLVE_FLOAT, N);
    lusolve_matrix* A = new_shift(LUSOLVE_FLOAT);
    lusolve_factor_options options = lusolve_factor_defaults();
    lusolve_lu* lu = NULL;
    lusolve_lu_info info = {0};
    double done = 0;
    double rcond = 0;

    FAILS(lusolve_lu_factor(zeros, &options, &lu), LUSOLVE_SINGULAR, "all zeros");
    options.precheck = 0;
    FAILS(lusolve_lu_factor(zeros, &options, &lu), LUSOLVE_SINGULAR, "column 1");
    options.stop_at_zero_pivot = 0;
    OK(lusolve_lu_factor(zeros, &options, &lu));
    EXPECT(lusolve_lu_inquire(lu, &info) == LUSOLVE_OK && info.info == 1);
    lusolve_lu_destroy(lu);

    options.precision = LUSOLVE_PRECISION_MIXED;
    OK(lusolve_lu_factor(A, &options, &lu));
    OK(lusolve_lu_inquire(lu, &info));
    EXPECT(info.precision == LUSOLVE_PRECISION_MIXED && info.fallback[0] == '\0');
    lusolve_lu_destroy(lu);
    options.precision = LUSOLVE_PRECISION_NATIVE;

    options.equilibrate = 1;
    options.block = 2;
    options.progress = note_progress;
    options.progress_data = &done;
    OK(lusolve_lu_factor_in_place(A, &options, &lu));
    OK(lusolve_lu_rcond(lu, &rcond));
    EXPECT(rcond > 0.5 && done > 0 && entry_on_rank_3(A, LUSOLVE_FLOAT, 0, 0) != 0);
    lusolve_lu_destroy(lu);

    options.reserved[4] = 1;
    REFUSED(lusolve_lu_factor(A, &options, &lu), "later version");
    EXPECT(lu == NULL);
    lusolve_matrix_destroy(A);
    lusolve_matrix_destroy(zeros);
}

static int fail_in_a_corner(lusolve_index i, lusolve_index j, void* value, void* data) {
    (void)value;
    (void)data;
    return i == N - 1 && j == 0 ? 42 : 0;
}

/// Rank 2 alone is wrong, all ranks hear why, and the context goes on working.
static void test_mistakes_on_one_rank(void) {
    const int wrong = rank == 2;
    const lusolve_type type = LUSOLVE_DOUBLE;
    lusolve_matrix* A = new_shift(type);
    lusolve_matrix* single = new_matrix(LUSOLVE_FLOAT, N);
    lusolve_matrix* made = A;
    lusolve_lu* lu = NULL;
    lusolve_context* other = context;
    lusolve_context_options options = lusolve_context_defaults();
    double rcond = 0;

    options.backend = wrong ? 9 : LUSOLVE_BACKEND_CPU;
    REFUSED(lusolve_context_create(MPI_COMM_WORLD, &options, &other), "the back end is 9");
    REFUSED(lusolve_matrix_create(context, wrong ? 0 : type, N, N, NULL, &made), "the type is 0");
    EXPECT(other == NULL && made == NULL);
    REFUSED(lusolve_matrix_fill(A, type, wrong ? NULL : fail_in_a_corner, NULL), "is null");
    REFUSED(lusolve_matrix_gather(A, wrong ? LUSOLVE_FLOAT : type, NULL, N, 0), "type, d");
    REFUSED(lusolve_matrix_scatter(A, type, NULL, N, 2), "null");
    REFUSED(lusolve_lu_factor(A, NULL, wrong ? NULL : &lu), "new handle is null");
    OK(lusolve_lu_factor(A, NULL, &lu));
    REFUSED(lusolve_lu_solve(wrong ? NULL : lu, A, 'n'), "factor the matrix first");
    REFUSED(lusolve_lu_solve(lu, wrong ? single : A, 'n'), "B has type s, but");
    REFUSED(lusolve_lu_solve(lu, A, wrong ? 'x' : 'n'), "is 'x', but it must be N");
    EXPECT(strncmp(lusolve_message(), "rank 2 (", 8) == 0);
    REFUSED(lusolve_lu_rcond(lu, wrong ? NULL : &rcond), "rcond is null");
    REFUSED(wrong ? lusolve_matrix_refuse(A, "no mesh") : lusolve_lu_invert(lu, A), "no mesh");
    REFUSED(lusolve_matrix_fill(A, type, fail_in_a_corner, NULL), "42 for row 7, column 1");

    if (wrong) lusolve_context_interrupt(context, 15);
    FAILS(lusolve_lu_rcond(lu, &rcond), LUSOLVE_INTERRUPTED, "rank 2");
    lusolve_context_interrupt(context, 0);
    EXPECT(lusolve_lu_rcond(lu, &rcond) == LUSOLVE_OK && near(rcond, 1.0 / N));
    lusolve_lu_destroy(lu);
    lusolve_matrix_destroy(single);
    lusolve_matrix_destroy(A);
}

static int shift_blocks(const lusolve_block* block, void* data) {
    for (lusolve_index j = 0; j < block->col_count; ++j) {
        for (lusolve_index i = 0; i < block->row_count; ++i) {
            double complex* const entry = (double complex*)block->data + i + j * block->ld;
            shift(block->rows[i], block->cols[j], entry, data);
        }
    }
    return 0;
}

/// Each rank adds 1 to the corner, in the type that `data` names, and ignores the result.
static int add_to_corner(lusolve_assembler* assembler, void* data) {
    const lusolve_index row = N - 1;
    const lusolve_index col = 0;
    double complex one = 1;
    const lusolve_block block = {1, 1, &row, &col, &one, 1};
    lusolve_assembler_add(assembler, *(lusolve_type*)data, &block);
    return 0;
}

static void test_assembly_and_products(void) {
    lusolve_type type = LUSOLVE_COMPLEX_DOUBLE;
    lusolve_type other = rank == 2 ? LUSOLVE_DOUBLE : type;
    lusolve_matrix* A = new_matrix(type, N);
    lusolve_matrix* C = new_matrix(type, N);
    const lusolve_scalar alpha = {0, 2};
    const lusolve_scalar beta = {-1, 0};
    lusolve_figures figures;
    double norm = 0;

    OK(lusolve_context_reset_figures(context));
    OK(lusolve_matrix_fill_blocks(A, type, shift_blocks, &type, 2, 1));
    REFUSED(lusolve_matrix_assemble(C, add_to_corner, &other), "the entries have type d");
    OK(lusolve_matrix_zero(C));
    OK(lusolve_matrix_assemble(C, add_to_corner, &type));
    OK(lusolve_multiply(A, A, C, 'H', alpha, beta));
    EXPECT(near(entry_on_rank_3(C, type, 2, 2), 18 * I));
    EXPECT(near(entry_on_rank_3(C, type, N - 1, 0), -4));
    EXPECT(lusolve_matrix_norm(A, LUSOLVE_NORM_ONE, &norm) == LUSOLVE_OK && norm == N);
    OK(lusolve_matrix_copy_between(context, A, C));
    EXPECT(lusolve_matrix_norm(C, LUSOLVE_NORM_FROBENIUS, &norm) == 0 && near(norm * norm, 140));
    OK(lusolve_context_figures(context, &figures));
    EXPECT(figures.seconds.multiply > 0 && figures.seconds.factor == 0 && figures.memory > 0);
    lusolve_matrix_destroy(C);
    lusolve_matrix_destroy(A);
}

static void test_null_handles(void) {
    lusolve_matrix* matrix = NULL;
    lusolve_context* other = NULL;
    lusolve_lu* lu = NULL;
    lusolve_index index = 0;
    const lusolve_status statuses[] = {
        lusolve_context_create(MPI_COMM_NULL, NULL, &other),
        lusolve_context_create(MPI_COMM_NULL, NULL, NULL),
        lusolve_context_create_fortran(MPI_Comm_c2f(MPI_COMM_NULL), NULL, &other),
#ifdef OPEN_MPI  // MPICH reports an unknown handle itself, and aborts
        lusolve_context_create_fortran(-5, NULL, &other),
#endif
        lusolve_context_inquire(NULL, NULL),
        lusolve_context_inquire(context, NULL),
        lusolve_context_local_size(context, N, N, &blocks, NULL, NULL),
        lusolve_context_local_size(context, N, N, NULL, &index, &index),
        lusolve_context_set_stream(NULL, NULL),
        lusolve_matrix_create(NULL, LUSOLVE_FLOAT, N, N, NULL, &matrix),
        lusolve_matrix_wrap(context, LUSOLVE_FLOAT, N, N, &blocks, NULL, N, 5, &matrix),
        lusolve_matrix_submatrix(NULL, 0, 0, 0, 0, &matrix),
        lusolve_matrix_inquire(NULL, NULL),
        lusolve_matrix_local_row(NULL, 0, &index),
        lusolve_matrix_scatter(NULL, LUSOLVE_FLOAT, NULL, N, 0),
        lusolve_matrix_copy(NULL, NULL),
        lusolve_matrix_refuse(NULL, NULL),
        lusolve_matrix_fill_on_device(NULL, LUSOLVE_FLOAT, NULL, NULL),
        lusolve_assembler_add(NULL, LUSOLVE_FLOAT, NULL),
        lusolve_matrix_copy_between(NULL, NULL, NULL),
        lusolve_matrix_load(context, LUSOLVE_FLOAT, NULL, NULL, &matrix),
        lusolve_lu_load(context, NULL, NULL, &lu),
        lusolve_lu_refactor(NULL, NULL),
        lusolve_lu_factor_in_place(NULL, NULL, &lu),
        lusolve_lu_adopt(NULL, NULL, 0, &lu),
        lusolve_lu_inquire(NULL, NULL),
        lusolve_lu_refine(NULL, NULL, NULL, NULL, 'n', NULL),
        lusolve_lu_log_determinant(NULL, NULL),
        lusolve_check_solution(NULL, NULL, NULL, 'n', NULL),
    };
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; ++i) {
        EXPECT(statuses[i] == LUSOLVE_INVALID_INPUT);
    }
    lusolve_context_interrupt(NULL, 1);
    lusolve_context_destroy(NULL);
    lusolve_matrix_destroy(NULL);
    lusolve_lu_destroy(NULL);
}

static void count_lines(int level, const char* text, void* data) {
    *(int*)data += level == LUSOLVE_LOG_INFO && strlen(text) > 0;
}

static void open_context(void) {
    static int lines;
    lusolve_context_info info = {0};
    lusolve_context_options options = lusolve_context_defaults();
    EXPECT(options.timeout == 300);
    options.backend = LUSOLVE_BACKEND_CPU;
    options.grid_rows = options.grid_cols = 2;
    options.order = LUSOLVE_BY_ROW;
    options.timeout = 60;
    options.log = count_lines;
    options.log_data = &lines;
    OK(lusolve_context_create(MPI_COMM_WORLD, &options, &context));
    OK(lusolve_context_inquire(context, &info));
    OK(lusolve_context_set_stream(context, NULL));
    EXPECT(info.rank == rank && info.size == 4 && info.backend == LUSOLVE_BACKEND_CPU);
    EXPECT(info.grid_rows == 2 && info.grid_row == rank / 2 && info.grid_col == rank % 2);
    EXPECT(info.computes && info.computing_cols == 2 && info.gpu == -1 && info.backend_reason);
    EXPECT(rank != 0 || lines > 0);
}

int main(int argc, char** argv) {
    int provided = 0;
    REFUSED(lusolve_context_create_fortran(0, NULL, &context), "MPI");
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    open_context();
    for (const char* type = "sdcz"; *type != '\0'; ++type) test_toolbox(*type);
    test_wrapped_array();
    test_factor_options();
    test_allowances();
    test_mistakes_on_one_rank();
    test_assembly_and_products();
    test_null_handles();

    lusolve_matrix* orphan = new_matrix(LUSOLVE_FLOAT, 1);
    lusolve_context_destroy(context);
    REFUSED(lusolve_matrix_copy(NULL, orphan), "does not exist");
    REFUSED(lusolve_matrix_gather(orphan, LUSOLVE_FLOAT, NULL, N, 0), "context");
    MPI_Finalize();
    lusolve_matrix_destroy(orphan);
    return failures > 0;
}
