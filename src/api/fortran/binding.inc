! lusolve.h, declaration for declaration.

module lusolve_constants
    implicit none

    integer, parameter :: lusolve_ok = 0, lusolve_invalid_input = 2, lusolve_singular = 3, &
                          lusolve_inaccurate = 4, lusolve_resource = 5, lusolve_rank_lost = 6, &
                          lusolve_interrupted = 7, lusolve_ill_conditioned = 8
    integer, parameter :: lusolve_float = iachar('s'), lusolve_complex_float = iachar('c'), &
                          lusolve_double = iachar('d'), lusolve_complex_double = iachar('z')
    integer, parameter :: lusolve_backend_auto = 0, lusolve_backend_cuda = 1, lusolve_backend_cpu = 2
    integer, parameter :: lusolve_by_column = 0, lusolve_by_row = 1, lusolve_by_host = 2
    integer, parameter :: lusolve_host = 0, lusolve_device = 1
    integer, parameter :: lusolve_log_info = 0, lusolve_log_warning = 1
    integer, parameter :: lusolve_order_c = 1, lusolve_order_fortran = 2
    integer, parameter :: lusolve_decimal_point = 1, lusolve_decimal_comma = 2
    integer, parameter :: lusolve_norm_frobenius = 0, lusolve_norm_one = 1, &
                          lusolve_norm_infinity = 2, lusolve_norm_largest_entry = 3
end module

module lusolve_binding
    use, intrinsic :: iso_c_binding
    implicit none

    type, bind(c) :: lusolve_distribution
        integer(c_int64_t) :: row_block = 0, col_block = 0
        integer(c_int) :: source_row = 0, source_col = 0
    end type

    type, bind(c) :: lusolve_error_bounds
        real(c_double) :: forward = 0, backward = 0
        integer(c_int) :: steps = 0
    end type

    type, bind(c) :: context_options
        integer(c_int) :: backend, grid(2), order
        real(c_double) :: timeout
        integer(c_int) :: gpu, share_gpus, max_computing_ranks
        type(c_funptr) :: log
        type(c_ptr) :: log_data
        type(c_funptr) :: before_abort
        type(c_ptr) :: before_abort_data
        real(c_double) :: memory
        integer(c_int64_t) :: reserved(7)
    end type

    type, bind(c) :: context_info
        integer(c_int) :: rank = 0, size = 0, backend = 0, grid(2) = 0, place(2) = 0
        integer(c_int) :: computing_grid(2) = 0, computes = 0, gpu = -1
        type(c_ptr) :: backend_reason = c_null_ptr
        integer(c_int64_t) :: reserved(8) = 0
    end type

    type, bind(c) :: matrix_info
        integer(c_int) :: type = 0, location = 0
        integer(c_int64_t) :: rows = 0, cols = 0
        type(lusolve_distribution) :: distribution
        type(c_ptr) :: data = c_null_ptr
        integer(c_int64_t) :: ld = 0, local_rows = 0, local_cols = 0, reserved(8) = 0
    end type

    type, bind(c) :: factor_options
        integer(c_int) :: precheck, measure_norm, equilibrate, stop_at_zero_pivot
        integer(c_int64_t) :: block
        type(c_funptr) :: progress
        type(c_ptr) :: progress_data
        integer(c_int) :: precision
        integer(c_int64_t) :: right_hand_sides
        integer(c_int) :: pivoting
        integer(c_int64_t) :: allow_ill_conditioned, no_safeguards, products
        integer(c_int64_t) :: reserved(5)
    end type

    type, bind(c) :: lusolve_solve_report
        integer(c_int) :: digits = 0
        real(c_double) :: forward_error = 0, backward_error = 0, residual = 0
        real(c_double) :: rcond = 0, pivot_growth = 0
        integer(c_int) :: steps = 0, precision = 0
        real(c_double) :: emulated_share = 0
        integer(c_int64_t) :: reserved(7) = 0
    end type

    type, bind(c) :: lu_info
        integer(c_int64_t) :: info = 0
        type(c_ptr) :: pivots = c_null_ptr
        integer(c_int64_t) :: pivot_count = 0
        real(c_double) :: seconds = 0
        integer(c_int) :: precision = 0, iterations = 0
        type(c_ptr) :: fallback = c_null_ptr
        integer(c_int64_t) :: type = 0, rows = 0, reserved(6) = 0
    end type

    type, bind(c) :: log_determinant
        complex(c_double_complex) :: sign = 0
        real(c_double) :: log_abs = 0
    end type

    type, bind(c) :: accuracy
        real(c_double) :: backward_error = 0, residual = 0
        integer(c_int) :: acceptable = 0
    end type

    type, bind(c) :: lusolve_seconds
        real(c_double) :: assemble = 0, read = 0, factor = 0, condition = 0, solve = 0, check = 0
        real(c_double) :: multiply = 0, write = 0
    end type

    type, bind(c) :: lusolve_traffic
        integer(c_int64_t) :: bytes_sent = 0, bytes_received = 0, collectives = 0
        integer(c_int64_t) :: bytes_loaded = 0, bytes_stored = 0
    end type

    type, bind(c) :: lusolve_figures
        type(lusolve_seconds) :: seconds
        type(lusolve_traffic) :: factor_traffic, solve_traffic
        integer(c_int64_t) :: memory = 0, peak_memory = 0, reserved(8) = 0
    end type

    type, bind(c) :: lusolve_block
        integer(c_int64_t) :: row_count, col_count
        type(c_ptr) :: rows, cols, data
        integer(c_int64_t) :: ld
    end type

    type, bind(c) :: file_options
        integer(c_int) :: order = 0, decimal = 0
        integer(c_int64_t) :: reserved(8) = 0
    end type

    type, bind(c) :: any_scalar
        real(c_double) :: real, imag
    end type

    interface
        type(c_ptr) function message() bind(c, name='lusolve_message')
            import
        end function
        integer(c_size_t) function strlen(text) bind(c, name='strlen')
            import
            type(c_ptr), value :: text
        end function
        type(context_options) function context_defaults() bind(c, name='lusolve_context_defaults')
            import
        end function
        type(factor_options) function factor_defaults() bind(c, name='lusolve_factor_defaults')
            import
        end function
        subroutine context_destroy(context) bind(c, name='lusolve_context_destroy')
            import
            type(c_ptr), value :: context
        end subroutine
        subroutine matrix_destroy(matrix) bind(c, name='lusolve_matrix_destroy')
            import
            type(c_ptr), value :: matrix
        end subroutine
        subroutine lu_destroy(lu) bind(c, name='lusolve_lu_destroy')
            import
            type(c_ptr), value :: lu
        end subroutine
        subroutine context_interrupt(context, number) bind(c, name='lusolve_context_interrupt')
            import
            type(c_ptr), value :: context
            integer(c_int), value :: number
        end subroutine
        integer(c_int) function context_create(comm, options, context) &
                bind(c, name='lusolve_context_create_fortran')
            import
            integer(c_int), value :: comm
            type(context_options), intent(in) :: options
            type(c_ptr), intent(out) :: context
        end function
        integer(c_int) function context_inquire(context, info) &
                bind(c, name='lusolve_context_inquire')
            import
            type(c_ptr), value :: context
            type(context_info), intent(inout) :: info
        end function
        integer(c_int) function context_local_size(context, m, n, blocks, rows, cols) &
                bind(c, name='lusolve_context_local_size')
            import
            type(c_ptr), value :: context
            integer(c_int64_t), value :: m, n
            type(lusolve_distribution), intent(in), optional :: blocks
            integer(c_int64_t), intent(inout) :: rows, cols
        end function
        integer(c_int) function context_set_stream(context, stream) &
                bind(c, name='lusolve_context_set_stream')
            import
            type(c_ptr), value :: context, stream
        end function
        integer(c_int) function matrix_create(context, type, m, n, blocks, matrix) &
                bind(c, name='lusolve_matrix_create')
            import
            type(c_ptr), value :: context
            integer(c_int), value :: type
            integer(c_int64_t), value :: m, n
            type(lusolve_distribution), intent(in), optional :: blocks
            type(c_ptr), intent(out) :: matrix
        end function
        integer(c_int) function matrix_wrap(context, type, m, n, blocks, local, ld, location, matrix) &
                bind(c, name='lusolve_matrix_wrap')
            import
            type(c_ptr), value :: context, local
            integer(c_int), value :: type, location
            integer(c_int64_t), value :: m, n, ld
            type(lusolve_distribution), intent(in), optional :: blocks
            type(c_ptr), intent(out) :: matrix
        end function
        integer(c_int) function matrix_submatrix(matrix, i, j, m, n, part) &
                bind(c, name='lusolve_matrix_submatrix')
            import
            type(c_ptr), value :: matrix
            integer(c_int64_t), value :: i, j, m, n
            type(c_ptr), intent(out) :: part
        end function
        integer(c_int) function matrix_inquire(matrix, info) bind(c, name='lusolve_matrix_inquire')
            import
            type(c_ptr), value :: matrix
            type(matrix_info), intent(inout) :: info
        end function
        integer(c_int) function matrix_global_row(matrix, from, to) &
                bind(c, name='lusolve_matrix_global_row')
            import
            type(c_ptr), value :: matrix
            integer(c_int64_t), value :: from
            integer(c_int64_t), intent(inout) :: to
        end function
        integer(c_int) function matrix_global_col(matrix, from, to) &
                bind(c, name='lusolve_matrix_global_col')
            import
            type(c_ptr), value :: matrix
            integer(c_int64_t), value :: from
            integer(c_int64_t), intent(inout) :: to
        end function
        integer(c_int) function matrix_local_row(matrix, from, to) &
                bind(c, name='lusolve_matrix_local_row')
            import
            type(c_ptr), value :: matrix
            integer(c_int64_t), value :: from
            integer(c_int64_t), intent(inout) :: to
        end function
        integer(c_int) function matrix_local_col(matrix, from, to) &
                bind(c, name='lusolve_matrix_local_col')
            import
            type(c_ptr), value :: matrix
            integer(c_int64_t), value :: from
            integer(c_int64_t), intent(inout) :: to
        end function
        integer(c_int) function matrix_fill(matrix, type, entry, data) &
                bind(c, name='lusolve_matrix_fill')
            import
            type(c_ptr), value :: matrix, data
            integer(c_int), value :: type
            type(c_funptr), value :: entry
        end function
        integer(c_int) function matrix_scatter(matrix, type, whole, ld, root) &
                bind(c, name='lusolve_matrix_scatter')
            import
            type(c_ptr), value :: matrix, whole
            integer(c_int), value :: type, root
            integer(c_int64_t), value :: ld
        end function
        integer(c_int) function matrix_gather(matrix, type, whole, ld, root) &
                bind(c, name='lusolve_matrix_gather')
            import
            type(c_ptr), value :: matrix, whole
            integer(c_int), value :: type, root
            integer(c_int64_t), value :: ld
        end function
        integer(c_int) function matrix_copy(from, to) bind(c, name='lusolve_matrix_copy')
            import
            type(c_ptr), value :: from, to
        end function
        integer(c_int) function matrix_refuse(matrix, reason) bind(c, name='lusolve_matrix_refuse')
            import
            type(c_ptr), value :: matrix
            character(kind=c_char), intent(in) :: reason(*)
        end function
        integer(c_int) function lu_factor(a, options, lu) bind(c, name='lusolve_lu_factor')
            import
            type(c_ptr), value :: a
            type(factor_options), intent(in) :: options
            type(c_ptr), intent(out) :: lu
        end function
        integer(c_int) function lu_factor_in_place(a, options, lu) &
                bind(c, name='lusolve_lu_factor_in_place')
            import
            type(c_ptr), value :: a
            type(factor_options), intent(in) :: options
            type(c_ptr), intent(out) :: lu
        end function
        integer(c_int) function solve_system(a, b, op, options, report) &
                bind(c, name='lusolve_solve_system')
            import
            type(c_ptr), value :: a, b
            integer(c_int), value :: op
            type(factor_options), intent(in) :: options
            type(lusolve_solve_report), intent(inout) :: report
        end function
        integer(c_int) function lu_adopt(factors, pivots, count, options, lu) &
                bind(c, name='lusolve_lu_adopt_with')
            import
            type(c_ptr), value :: factors
            integer(c_int64_t), intent(in) :: pivots(*)
            integer(c_int64_t), value :: count
            type(factor_options), intent(in) :: options
            type(c_ptr), intent(out) :: lu
        end function
        integer(c_int) function lu_inquire(lu, info) bind(c, name='lusolve_lu_inquire')
            import
            type(c_ptr), value :: lu
            type(lu_info), intent(inout) :: info
        end function
        integer(c_int) function lu_copy_factors(lu, to) bind(c, name='lusolve_lu_copy_factors')
            import
            type(c_ptr), value :: lu, to
        end function
        integer(c_int) function lu_solve(lu, b, op) bind(c, name='lusolve_lu_solve')
            import
            type(c_ptr), value :: lu, b
            integer(c_int), value :: op
        end function
        integer(c_int) function lu_refine(lu, a, x, b, op, bounds) bind(c, name='lusolve_lu_refine')
            import
            type(c_ptr), value :: lu, a, x, b
            integer(c_int), value :: op
            type(lusolve_error_bounds), intent(inout) :: bounds(*)
        end function
        integer(c_int) function lu_invert(lu, x) bind(c, name='lusolve_lu_invert')
            import
            type(c_ptr), value :: lu, x
        end function
        integer(c_int) function lu_rcond(lu, rcond) bind(c, name='lusolve_lu_rcond')
            import
            type(c_ptr), value :: lu
            real(c_double), intent(inout) :: rcond
        end function
        integer(c_int) function lu_rcond_from_norm(lu, norm, rcond) &
                bind(c, name='lusolve_lu_rcond_from_norm')
            import
            type(c_ptr), value :: lu
            real(c_double), value :: norm
            real(c_double), intent(inout) :: rcond
        end function
        integer(c_int) function lu_pivot_growth(lu, growth) bind(c, name='lusolve_lu_pivot_growth')
            import
            type(c_ptr), value :: lu
            real(c_double), intent(inout) :: growth
        end function
        integer(c_int) function lu_log_determinant(lu, determinant) &
                bind(c, name='lusolve_lu_log_determinant')
            import
            type(c_ptr), value :: lu
            type(log_determinant), intent(inout) :: determinant
        end function
        integer(c_int) function check_solution(a, x, b, op, found) &
                bind(c, name='lusolve_check_solution')
            import
            type(c_ptr), value :: a, x, b
            integer(c_int), value :: op
            type(accuracy), intent(inout) :: found
        end function
        integer(c_int) function context_figures(context, figures) &
                bind(c, name='lusolve_context_figures')
            import
            type(c_ptr), value :: context
            type(lusolve_figures), intent(inout) :: figures
        end function
        integer(c_int) function context_reset_figures(context) &
                bind(c, name='lusolve_context_reset_figures')
            import
            type(c_ptr), value :: context
        end function
        integer(c_int) function context_start_trace(context) &
                bind(c, name='lusolve_context_start_trace')
            import
            type(c_ptr), value :: context
        end function
        integer(c_int) function context_write_trace(context, path) &
                bind(c, name='lusolve_context_write_trace')
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: path(*)
        end function
        integer(c_int) function matrix_copy_between(context, from, to) &
                bind(c, name='lusolve_matrix_copy_between')
            import
            type(c_ptr), value :: context, from, to
        end function
        integer(c_int) function matrix_fill_blocks(matrix, type, fill, data, threads, block) &
                bind(c, name='lusolve_matrix_fill_blocks')
            import
            type(c_ptr), value :: matrix, data
            integer(c_int), value :: type, threads
            type(c_funptr), value :: fill
            integer(c_int64_t), value :: block
        end function
        integer(c_int) function matrix_fill_on_device(matrix, fill, data) &
                bind(c, name='lusolve_fortran_fill_on_device')
            import
            type(c_ptr), value :: matrix, data
            type(c_funptr), value :: fill
        end function
        integer(c_int) function matrix_assemble(matrix, add_blocks, data) &
                bind(c, name='lusolve_matrix_assemble')
            import
            type(c_ptr), value :: matrix, data
            type(c_funptr), value :: add_blocks
        end function
        integer(c_int) function assembler_add(assembler, type, block) &
                bind(c, name='lusolve_assembler_add')
            import
            type(c_ptr), value :: assembler
            integer(c_int), value :: type
            type(lusolve_block), intent(in) :: block
        end function
        integer(c_int) function matrix_zero(matrix) bind(c, name='lusolve_matrix_zero')
            import
            type(c_ptr), value :: matrix
        end function
        integer(c_int) function multiply(a, b, c, op, alpha, beta) bind(c, name='lusolve_multiply')
            import
            type(c_ptr), value :: a, b, c
            integer(c_int), value :: op
            type(any_scalar), value :: alpha, beta
        end function
        integer(c_int) function matrix_norm(a, which, norm) bind(c, name='lusolve_matrix_norm')
            import
            type(c_ptr), value :: a
            integer(c_int), value :: which
            real(c_double), intent(inout) :: norm
        end function
        integer(c_int) function lu_refactor(lu, a) bind(c, name='lusolve_lu_refactor')
            import
            type(c_ptr), value :: lu, a
        end function
        integer(c_int) function matrix_load(context, type, path, options, matrix) &
                bind(c, name='lusolve_matrix_load')
            import
            type(c_ptr), value :: context
            integer(c_int), value :: type
            character(kind=c_char), intent(in) :: path(*)
            type(file_options), intent(in) :: options
            type(c_ptr), intent(out) :: matrix
        end function
        integer(c_int) function matrix_load_from(matrix, path, options) &
                bind(c, name='lusolve_matrix_load_from')
            import
            type(c_ptr), value :: matrix
            character(kind=c_char), intent(in) :: path(*)
            type(file_options), intent(in) :: options
        end function
        integer(c_int) function matrix_save(matrix, path, options) &
                bind(c, name='lusolve_matrix_save')
            import
            type(c_ptr), value :: matrix
            character(kind=c_char), intent(in) :: path(*)
            type(file_options), intent(in) :: options
        end function
        integer(c_int) function lu_save(lu, path) bind(c, name='lusolve_lu_save')
            import
            type(c_ptr), value :: lu
            character(kind=c_char), intent(in) :: path(*)
        end function
        integer(c_int) function lu_load(context, path, options, lu) bind(c, name='lusolve_lu_load')
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: path(*)
            type(factor_options), intent(in) :: options
            type(c_ptr), intent(out) :: lu
        end function
        integer(c_int64_t) function key_to(handle) bind(c, name='lusolve_fortran_key')
            import
            type(c_ptr), value :: handle
        end function
        type(c_ptr) function find_key(key) bind(c, name='lusolve_fortran_find')
            import
            integer(c_int64_t), value :: key
        end function
        subroutine share_key(key) bind(c, name='lusolve_fortran_share')
            import
            integer(c_int64_t), value :: key
        end subroutine
        type(c_ptr) function withdraw_key(key, even_if_shared) &
                bind(c, name='lusolve_fortran_withdraw')
            import
            integer(c_int64_t), value :: key
            integer(c_int), value :: even_if_shared
        end function
    end interface
end module
