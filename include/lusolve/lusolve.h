#ifndef LUSOLVE_LUSOLVE_H
#define LUSOLVE_LUSOLVE_H

/// Dense LU over MPI, on GPUs or CPUs: the C99 interface. Each function is the C++ function of the
/// like name, whose header has the details.
///
/// A collective function must be called by all ranks of the context, in the same order and with
/// the same arguments, addresses and leading dimensions aside. It then gives all of them the same
/// status and message, even if only one passed a bad argument. Only a rank that passes no handle at
/// all, or no communicator, is refused alone. All other functions are local.
///
/// Indices count from 0, and arrays are column-major. A function that fails sets the handle that it
/// would have made to NULL. Callbacks run on the calling thread unless others are asked for, must
/// call neither lusolve nor MPI, and must each return within the timeout.

#include <mpi.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)
// NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C

typedef int64_t lusolve_index;
typedef struct lusolve_context lusolve_context;
typedef struct lusolve_matrix lusolve_matrix;
typedef struct lusolve_lu lusolve_lu;

/// The values are the program's exit codes.
typedef int lusolve_status;
enum {
    LUSOLVE_OK = 0,
    LUSOLVE_INVALID_INPUT = 2,
    LUSOLVE_SINGULAR = 3,
    LUSOLVE_INACCURATE = 4,
    LUSOLVE_RESOURCE = 5,
    LUSOLVE_RANK_LOST = 6,
    LUSOLVE_INTERRUPTED = 7,
    LUSOLVE_ILL_CONDITIONED = 8
};

/// The cause of this thread's last failure. It lasts until the next one, and is never NULL.
const char* lusolve_message(void);

/// A complex number is its real part and then its imaginary part, as `double _Complex` is.
typedef int lusolve_type;
enum {
    LUSOLVE_FLOAT = 's',
    LUSOLVE_DOUBLE = 'd',
    LUSOLVE_COMPLEX_FLOAT = 'c',
    LUSOLVE_COMPLEX_DOUBLE = 'z'
};

/// What stands for A in A X = B. BLAS's letters N, T and C serve too, and H for C.
typedef int lusolve_op;
enum { LUSOLVE_NO_TRANSPOSE = 'n', LUSOLVE_TRANSPOSE = 't', LUSOLVE_ADJOINT = 'c' };

enum { LUSOLVE_BACKEND_AUTO, LUSOLVE_BACKEND_CUDA, LUSOLVE_BACKEND_CPU };
enum { LUSOLVE_BY_COLUMN, LUSOLVE_BY_ROW, LUSOLVE_BY_HOST };
enum { LUSOLVE_HOST, LUSOLVE_DEVICE };
enum { LUSOLVE_LOG_INFO, LUSOLVE_LOG_WARNING };

/// ScaLAPACK's block-cyclic distribution. A NULL pointer to one stands for all zeros.
typedef struct lusolve_distribution {
    lusolve_index row_block;  ///< 0 lets the library choose, for a matrix that owns its storage.
    lusolve_index col_block;  ///< 0 means `row_block`.
    int source_row;           ///< The process that holds the first block.
    int source_col;
} lusolve_distribution;

// Contexts

/// Begin with `lusolve_context_defaults()`. A NULL pointer to options stands for the defaults.
typedef struct lusolve_context_options {
    int backend;    ///< LUSOLVE_BACKEND_AUTO, which takes CUDA if every rank sees a GPU.
    int grid_rows;  ///< 0 x 0 lets the library choose.
    int grid_cols;
    int order;                ///< LUSOLVE_BY_COLUMN: how the ranks fill the grid.
    double timeout;           ///< 300: seconds that a rank may be silent. 0 waits for ever.
    int gpu;                  ///< -1: the ranks of a host take its GPUs in turn.
    int share_gpus;           ///< 0: of the ranks on one GPU, only the first computes.
    int max_computing_ranks;  ///< 0 sets no limit.
    void (*log)(int level, const char* text, void* data);
    void* log_data;
    void (*before_abort)(lusolve_status status, const char* text, void* data);
    void* before_abort_data;
    double memory;        ///< 0, for all that is free: the bytes of device memory to plan with.
    int64_t reserved[7];  ///< Zeros. Later options take their place, with 0 as the default.
} lusolve_context_options;

typedef struct lusolve_context_info {
    int rank;
    int size;
    int backend;
    int grid_rows;  ///< The grid of all ranks, and this rank's place on it.
    int grid_cols;
    int grid_row;
    int grid_col;
    int computing_rows;  ///< The grid of the ranks that compute.
    int computing_cols;
    int computes;
    int gpu;                     ///< -1 if this rank computes on none.
    const char* backend_reason;  ///< Lasts as long as the context.
    int64_t reserved[8];
} lusolve_context_info;

lusolve_context_options lusolve_context_defaults(void);

/// Collective. The second takes a communicator's Fortran handle.
lusolve_status lusolve_context_create(MPI_Comm comm, const lusolve_context_options* options,
                                      lusolve_context** context);
lusolve_status lusolve_context_create_fortran(MPI_Fint comm, const lusolve_context_options* options,
                                              lusolve_context** context);

/// Handles may be destroyed in any order, after MPI_Finalize too. NULL is ignored.
void lusolve_context_destroy(lusolve_context* context);

lusolve_status lusolve_context_inquire(const lusolve_context* context, lusolve_context_info* info);

/// The size of this rank's array for a matrix that is to be wrapped (NUMROC).
lusolve_status lusolve_context_local_size(const lusolve_context* context, lusolve_index rows,
                                          lusolve_index cols,
                                          const lusolve_distribution* distribution,
                                          lusolve_index* local_rows, lusolve_index* local_cols);

/// From now on, collective functions wait for what is queued on this cudaStream_t.
lusolve_status lusolve_context_set_stream(lusolve_context* context, void* stream);

/// Makes calls end as LUSOLVE_INTERRUPTED on all ranks, until it is called with 0. A signal handler
/// or another thread may call it. NULL is ignored.
void lusolve_context_interrupt(lusolve_context* context, int signal_number);

/// What one rank has spent in the calls of a context.
typedef struct lusolve_seconds {
    double assemble, read, factor, condition, solve, check, multiply, write;
} lusolve_seconds;

typedef struct lusolve_traffic {
    int64_t bytes_sent, bytes_received, collectives, bytes_loaded, bytes_stored;
} lusolve_traffic;

typedef struct lusolve_figures {
    lusolve_seconds seconds;
    lusolve_traffic factor_traffic;
    lusolve_traffic solve_traffic;
    int64_t memory;  ///< Bytes of the back end's memory, now and at most.
    int64_t peak_memory;
    int64_t reserved[8];
} lusolve_figures;

/// Since the context was made, or they were reset.
lusolve_status lusolve_context_figures(const lusolve_context* context, lusolve_figures* figures);
lusolve_status lusolve_context_reset_figures(lusolve_context* context);

/// Collective. The second writes what ran since the first, as the program's --trace does.
lusolve_status lusolve_context_start_trace(lusolve_context* context);
lusolve_status lusolve_context_write_trace(lusolve_context* context, const char* path);

// Matrices

typedef struct lusolve_matrix_info {
    lusolve_type type;
    int location;  ///< Of `data`: LUSOLVE_HOST or LUSOLVE_DEVICE.
    lusolve_index rows;
    lusolve_index cols;
    lusolve_distribution distribution;
    void* data;  ///< This rank's entries: local (i, j) is entry i + j * ld.
    lusolve_index ld;
    lusolve_index local_rows;
    lusolve_index local_cols;
    int64_t reserved[8];
} lusolve_matrix_info;

/// Collective. Zeros, in the back end's memory.
lusolve_status lusolve_matrix_create(lusolve_context* context, lusolve_type type,
                                     lusolve_index rows, lusolve_index cols,
                                     const lusolve_distribution* distribution,
                                     lusolve_matrix** matrix);

/// The caller's own array, which must last for as long as it is used. Its sizes are checked by the
/// first collective function that is given the matrix.
lusolve_status lusolve_matrix_wrap(lusolve_context* context, lusolve_type type, lusolve_index rows,
                                   lusolve_index cols, const lusolve_distribution* distribution,
                                   void* local, lusolve_index ld, int location,
                                   lusolve_matrix** matrix);

/// The `rows` x `cols` entries from (`row`, `col`) on. `part` shares the storage and keeps it
/// alive.
lusolve_status lusolve_matrix_submatrix(lusolve_matrix* matrix, lusolve_index row,
                                        lusolve_index col, lusolve_index rows, lusolve_index cols,
                                        lusolve_matrix** part);

void lusolve_matrix_destroy(lusolve_matrix* matrix);

lusolve_status lusolve_matrix_inquire(lusolve_matrix* matrix, lusolve_matrix_info* info);

/// Between this rank's indices and the matrix's. `local` is -1 for what this rank does not hold.
lusolve_status lusolve_matrix_global_row(const lusolve_matrix* matrix, lusolve_index local,
                                         lusolve_index* global);
lusolve_status lusolve_matrix_global_col(const lusolve_matrix* matrix, lusolve_index local,
                                         lusolve_index* global);
lusolve_status lusolve_matrix_local_row(const lusolve_matrix* matrix, lusolve_index global,
                                        lusolve_index* local);
lusolve_status lusolve_matrix_local_col(const lusolve_matrix* matrix, lusolve_index global,
                                        lusolve_index* local);

/// Collective. From and to a host array, which only rank `root` needs to give. Here and below,
/// `type` says what is behind an untyped pointer, and must be the matrix's type.
lusolve_status lusolve_matrix_scatter(lusolve_matrix* matrix, lusolve_type type, const void* whole,
                                      lusolve_index ld, int root);
lusolve_status lusolve_matrix_gather(const lusolve_matrix* matrix, lusolve_type type, void* whole,
                                     lusolve_index ld, int root);

/// Collective. The two have one shape and type, and do not overlap.
lusolve_status lusolve_matrix_copy(const lusolve_matrix* from, lusolve_matrix* to);

/// Collective over `context`, which has all ranks of the two matrices' own contexts (GEMR2D). A
/// rank gives NULL for a matrix whose context it is not in.
lusolve_status lusolve_matrix_copy_between(lusolve_context* context, const lusolve_matrix* from,
                                           lusolve_matrix* to);

/// Takes the place of the collective call that this rank cannot make, which then fails on all ranks
/// as LUSOLVE_INVALID_INPUT, with `reason` in the message.
lusolve_status lusolve_matrix_refuse(const lusolve_matrix* matrix, const char* reason);

// Assembly

/// Some entries of a matrix: the one in row rows[i] and column cols[j] is entry i + j * ld of
/// `data`.
typedef struct lusolve_block {
    lusolve_index row_count;
    lusolve_index col_count;
    const lusolve_index* rows;
    const lusolve_index* cols;
    void* data;
    lusolve_index ld;
} lusolve_block;

typedef struct lusolve_assembler lusolve_assembler;

/// Each returns 0. Anything else fails the call on all ranks.
typedef int (*lusolve_entry_function)(lusolve_index i, lusolve_index j, void* value, void* data);
typedef int (*lusolve_block_function)(const lusolve_block* block, void* data);
typedef int (*lusolve_device_function)(const lusolve_block* block, void* stream, void* data);
typedef int (*lusolve_assembly_function)(lusolve_assembler* assembler, void* data);

/// Collective. Each rank calls `entry` for what it holds, which stores entry (i, j) in `value`.
lusolve_status lusolve_matrix_fill(lusolve_matrix* matrix, lusolve_type type,
                                   lusolve_entry_function entry, void* data);

/// Collective. The same by blocks, which begin as zeros: on the calling thread, or on so many
/// `threads` of the library's. `block` limits their rows and columns, unless it is 0.
lusolve_status lusolve_matrix_fill_blocks(lusolve_matrix* matrix, lusolve_type type,
                                          lusolve_block_function fill, void* data, int threads,
                                          lusolve_index block);

/// Collective, for a matrix on the GPUs. `fill` gets all of a rank's entries, as zeros, and their
/// indices on its GPU, and queues its kernels on the cudaStream_t.
lusolve_status lusolve_matrix_fill_on_device(lusolve_matrix* matrix, lusolve_type type,
                                             lusolve_device_function fill, void* data);

/// Collective. Each rank calls `add_blocks` once, which calls the second for any blocks, on its own
/// thread, and returns if that fails. The same blocks in the same order give the same bits.
lusolve_status lusolve_matrix_assemble(lusolve_matrix* matrix, lusolve_assembly_function add_blocks,
                                       void* data);
lusolve_status lusolve_assembler_add(lusolve_assembler* assembler, lusolve_type type,
                                     const lusolve_block* block);

/// Collective.
lusolve_status lusolve_matrix_zero(lusolve_matrix* matrix);

// Products

/// For matrices of any type. For real ones, `imag` is 0.
typedef struct lusolve_scalar {
    double real;
    double imag;
} lusolve_scalar;

enum {
    LUSOLVE_NORM_FROBENIUS,
    LUSOLVE_NORM_ONE,
    LUSOLVE_NORM_INFINITY,
    LUSOLVE_NORM_LARGEST_ENTRY
};

/// Collective. C = alpha op(A) B + beta C (GEMM). C must not overlap A or B.
lusolve_status lusolve_multiply(const lusolve_matrix* A, const lusolve_matrix* B, lusolve_matrix* C,
                                lusolve_op op, lusolve_scalar alpha, lusolve_scalar beta);

/// Collective. Infinite if an entry is not finite (LANGE).
lusolve_status lusolve_matrix_norm(const lusolve_matrix* A, int which, double* norm);

// Factors

/// docs/mixed-precision.md says what mixed factors can do.
enum { LUSOLVE_PRECISION_NATIVE = 0, LUSOLVE_PRECISION_MIXED = 1 };

/// The last two are less stable than LAPACK's partial pivoting, so check the solution.
enum { LUSOLVE_PIVOTING_PARTIAL = 0, LUSOLVE_PIVOTING_TOURNAMENT = 1, LUSOLVE_PIVOTING_NONE = 2 };

/// Large products run on the tensor cores where that is faster and as accurate. The last is for
/// tests.
enum { LUSOLVE_PRODUCTS_AUTO = 0, LUSOLVE_PRODUCTS_NATIVE = 1, LUSOLVE_PRODUCTS_EMULATED = 2 };

/// Begin with `lusolve_factor_defaults()`. A NULL pointer to options stands for the defaults.
typedef struct lusolve_factor_options {
    int precheck;            ///< 1: refuses a NaN, an infinity, and a zero row or column.
    int measure_norm;        ///< 1: notes A's norm, for `lusolve_lu_rcond`.
    int equilibrate;         ///< 0. Always scales A, and gives the scaled matrix's rcond.
    int stop_at_zero_pivot;  ///< 1: fails there. Otherwise the factors are completed.
    lusolve_index block;     ///< 0 keeps A's if it suits the back end, or else chooses one.
    void (*progress)(double fraction, void* data);
    void* progress_data;
    int precision;                   ///< LUSOLVE_PRECISION_NATIVE.
    lusolve_index right_hand_sides;  ///< 1. For many, mixed precision falls back at once.
    int pivoting;                    ///< LUSOLVE_PIVOTING_PARTIAL.
    int64_t allow_ill_conditioned;   ///< 0. Accepts a small residual with few right digits.
    int64_t no_safeguards;  ///< 0. Makes factors and their solves LAPACK's, and refuses nothing.
    int64_t products;       ///< LUSOLVE_PRODUCTS_AUTO.
    int64_t reserved[5];    ///< Zeros. Later options take their place, with 0 as the default.
} lusolve_factor_options;

typedef struct lusolve_lu_info {
    lusolve_index info;           ///< The first column with a zero pivot, from 1; or 0.
    const lusolve_index* pivots;  ///< Row i was swapped with row pivots[i]. The factors own them.
    lusolve_index pivot_count;
    double seconds;        ///< What the elimination alone took on the slowest rank.
    int precision;         ///< Of the factors as they are now.
    int iterations;        ///< Of the last solve that tried mixed factors.
    const char* fallback;  ///< Why mixed precision was given up, or "". Valid until the next call.
    int64_t type;          ///< A lusolve_type. For loaded factors, the file's.
    lusolve_index rows;
    int64_t reserved[6];
} lusolve_lu_info;

/// det A = (sign[0] + i sign[1]) exp(log_abs).
typedef struct lusolve_log_determinant {
    double sign[2];
    double log_abs;
} lusolve_log_determinant;

/// How good one refined column of X is.
typedef struct lusolve_error_bounds {
    double forward;   ///< An estimated bound on max |x - exact x| / max |x|.
    double backward;  ///< The least relative change of A's and b's entries that makes x exact.
    int steps;
} lusolve_error_bounds;

/// How well X solves the system, in its worst column.
typedef struct lusolve_accuracy {
    double backward_error;
    double residual;  ///< HPL's figure: the backward error over n epsilon.
    int acceptable;   ///< Whether the backward error is at most min(16 n epsilon, 0.001).
} lusolve_accuracy;

/// How far a solution can be trusted. Errors are those of its worst column.
typedef struct lusolve_solve_report {
    int digits;            ///< That are right, counted from a column's largest entry.
    double forward_error;  ///< These two are as in `lusolve_error_bounds`.
    double backward_error;
    double residual;  ///< As in `lusolve_accuracy`.
    double rcond;
    double pivot_growth;
    int steps;              ///< Of refinement.
    int precision;          ///< Of the factors that gave the solution.
    double emulated_share;  ///< Of their arithmetic, on the tensor cores.
    int64_t reserved[7];
} lusolve_solve_report;

lusolve_factor_options lusolve_factor_defaults(void);

/// Collective. Overwrites B with the solution of op(A) X = B, right to at least three digits, or
/// fails and leaves B as it was (GESVXX). A is only read. `report` may be NULL.
lusolve_status lusolve_solve_system(const lusolve_matrix* A, lusolve_matrix* B, lusolve_op op,
                                    const lusolve_factor_options* options,
                                    lusolve_solve_report* report);

/// Collective. Factors a copy of A (GETRF).
lusolve_status lusolve_lu_factor(const lusolve_matrix* A, const lusolve_factor_options* options,
                                 lusolve_lu** lu);

/// Collective. Overwrites A with L and U. A must not change while they are in use.
lusolve_status lusolve_lu_factor_in_place(lusolve_matrix* A, const lusolve_factor_options* options,
                                          lusolve_lu** lu);

/// Collective. Takes factors from elsewhere. A rank may give -1 for a pivot that another gives.
lusolve_status lusolve_lu_adopt(const lusolve_matrix* factors, const lusolve_index* pivots,
                                lusolve_index pivot_count, lusolve_lu** lu);
lusolve_status lusolve_lu_adopt_with(const lusolve_matrix* factors, const lusolve_index* pivots,
                                     lusolve_index pivot_count,
                                     const lusolve_factor_options* options, lusolve_lu** lu);

/// Collective. Factors another A of the same shape and type, with the same options, where the old
/// factors are. In native precision, calls after the first allocate nothing on the devices.
lusolve_status lusolve_lu_refactor(lusolve_lu* lu, const lusolve_matrix* A);

void lusolve_lu_destroy(lusolve_lu* lu);

lusolve_status lusolve_lu_inquire(const lusolve_lu* lu, lusolve_lu_info* info);

/// Collective. Writes L below the diagonal of `to`, and U on and above it.
lusolve_status lusolve_lu_copy_factors(const lusolve_lu* lu, lusolve_matrix* to);

/// Collective. Overwrites B with the solution of op(A) X = B (GETRS). Fails where X is not finite,
/// is ruined by pivot growth or may have no right digit.
lusolve_status lusolve_lu_solve(const lusolve_lu* lu, lusolve_matrix* B, lusolve_op op);

/// Collective. Improves X (GERFS). A is the original matrix. `bounds` is NULL, or has an entry for
/// each column of X.
lusolve_status lusolve_lu_refine(const lusolve_lu* lu, const lusolve_matrix* A, lusolve_matrix* X,
                                 const lusolve_matrix* B, lusolve_op op,
                                 lusolve_error_bounds* bounds);

/// Collective. Overwrites X with the inverse of A (GETRI).
lusolve_status lusolve_lu_invert(const lusolve_lu* lu, lusolve_matrix* X);

/// Collective. Estimates the reciprocal condition number in the 1-norm (GECON). The second is for
/// factors that were adopted, or made without `measure_norm`.
lusolve_status lusolve_lu_rcond(const lusolve_lu* lu, double* rcond);
lusolve_status lusolve_lu_rcond_from_norm(const lusolve_lu* lu, double one_norm, double* rcond);

/// Collective. The largest entry of U over that of the matrix that was factored.
lusolve_status lusolve_lu_pivot_growth(const lusolve_lu* lu, double* growth);

/// Collective.
lusolve_status lusolve_lu_log_determinant(const lusolve_lu* lu,
                                          lusolve_log_determinant* determinant);

/// Collective. A is the original matrix. A bad solution is no failure: see `acceptable`.
lusolve_status lusolve_check_solution(const lusolve_matrix* A, const lusolve_matrix* X,
                                      const lusolve_matrix* B, lusolve_op op,
                                      lusolve_accuracy* accuracy);

// Files, in the program's formats. All is collective.

enum { LUSOLVE_ORDER_C = 1, LUSOLVE_ORDER_FORTRAN = 2 };
enum { LUSOLVE_DECIMAL_POINT = 1, LUSOLVE_DECIMAL_COMMA = 2 };

/// The program's --order and --decimal. A NULL pointer stands for all zeros, which leave them open.
typedef struct lusolve_file_options {
    int order;
    int decimal;
    int64_t reserved[8];
} lusolve_file_options;

/// A new matrix of the file's shape.
lusolve_status lusolve_matrix_load(lusolve_context* context, lusolve_type type, const char* path,
                                   const lusolve_file_options* options, lusolve_matrix** matrix);

/// From a file of the matrix's shape, which a raw one is taken to have.
lusolve_status lusolve_matrix_load_from(lusolve_matrix* matrix, const char* path,
                                        const lusolve_file_options* options);

/// The name's ending chooses the format. A file appears whole or not at all.
lusolve_status lusolve_matrix_save(const lusolve_matrix* matrix, const char* path,
                                   const lusolve_file_options* options);
lusolve_status lusolve_lu_save(const lusolve_lu* lu, const char* path);

/// The factors have the file's type.
lusolve_status lusolve_lu_load(lusolve_context* context, const char* path,
                               const lusolve_factor_options* options, lusolve_lu** lu);

// For the Fortran module alone

/// With indices from 1.
lusolve_status lusolve_fortran_fill_on_device(lusolve_matrix* matrix, lusolve_device_function fill,
                                              void* data);

/// Its variables hold keys to handles, since a copy of a variable may outlive the handle. The key
/// 0, and one that has been withdrawn, stand for NULL. The caller destroys what it withdraws.
int64_t lusolve_fortran_key(void* handle);
void* lusolve_fortran_find(int64_t key);
void lusolve_fortran_share(int64_t key);
void* lusolve_fortran_withdraw(int64_t key, int even_if_shared);

// NOLINTEND(modernize-use-using, performance-enum-size)
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
