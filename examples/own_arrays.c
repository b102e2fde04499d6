// A code that has its own block-cyclic array, as for ScaLAPACK, inverts a matrix in that array.
// The matrix is the second difference, whose inverse and determinant are known.

#include <lusolve/lusolve.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const lusolve_index n = 300;
static const lusolve_distribution blocks = {.row_block = 32};

static void check(lusolve_status status) {
    if (status == LUSOLVE_OK) return;
    (void)fprintf(stderr, "%s\n", lusolve_message());
    MPI_Abort(MPI_COMM_WORLD, status);
}

static int second_difference(lusolve_index i, lusolve_index j, void* value, void* data) {
    (void)data;
    *(double*)value = i == j ? 2 : -(llabs(i - j) == 1);
    return 0;
}

static double exact_inverse(lusolve_index i, lusolve_index j) {
    return (double)(i < j ? (i + 1) * (n - j) : (j + 1) * (n - i)) / (double)(n + 1);
}

/// Of this rank's entries.
static double squared_error(lusolve_matrix* inverse) {
    lusolve_matrix_info info;
    check(lusolve_matrix_inquire(inverse, &info));
    const double* local = info.data;
    double sum = 0;
    for (lusolve_index col = 0; col < info.local_cols; ++col) {
        for (lusolve_index row = 0; row < info.local_rows; ++row) {
            lusolve_index i = 0;
            lusolve_index j = 0;
            check(lusolve_matrix_global_row(inverse, row, &i));
            check(lusolve_matrix_global_col(inverse, col, &j));
            sum += pow(local[row + col * info.ld] - exact_inverse(i, j), 2);
        }
    }
    return sum;
}

int main(int argc, char** argv) {
    int provided = 0;
    int rank = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    lusolve_context* context = NULL;
    lusolve_index rows = 0;
    lusolve_index cols = 0;
    check(lusolve_context_create(MPI_COMM_WORLD, NULL, &context));
    check(lusolve_context_local_size(context, n, n, &blocks, &rows, &cols));
    const lusolve_index ld = rows > 0 ? rows : 1;
    double* local = malloc(ld * cols * sizeof(double));

    lusolve_matrix* A = NULL;
    lusolve_lu* lu = NULL;
    lusolve_log_determinant determinant;
    check(lusolve_matrix_wrap(context, LUSOLVE_DOUBLE, n, n, &blocks, local, ld, LUSOLVE_HOST, &A));
    check(lusolve_matrix_fill(A, LUSOLVE_DOUBLE, second_difference, NULL));
    check(lusolve_lu_factor_in_place(A, NULL, &lu));
    check(lusolve_lu_log_determinant(lu, &determinant));
    check(lusolve_lu_invert(lu, A));

    double error = squared_error(A);
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    const double det = determinant.sign[0] * exp(determinant.log_abs);
    if (rank == 0) printf("error %g, determinant %g\n", sqrt(error), det);

    lusolve_lu_destroy(lu);
    lusolve_matrix_destroy(A);
    lusolve_context_destroy(context);
    free(local);
    MPI_Finalize();
    return sqrt(error) < 1e-7 && fabs(det - (double)(n + 1)) < 1e-7 ? 0 : 1;
}
