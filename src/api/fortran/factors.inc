! All but `lusolve_inquire` and `lusolve_destroy` are collective. `trans` is LAPACK's N, T or C, or
! H for C, in either case, and N by default.
module lusolve_factors
    use lusolve_handles
    implicit none
    private
    public :: lusolve_factor, lusolve_adopt, lusolve_destroy, lusolve_inquire, &
              lusolve_copy_factors, lusolve_solve, lusolve_refine, lusolve_invert, lusolve_rcond, &
              lusolve_pivot_growth, lusolve_log_determinant, lusolve_check, lusolve_solve_system, &
              lusolve_refactor, lusolve_load, lusolve_save

    integer, parameter, public :: lusolve_pivoting_partial = 0, lusolve_pivoting_tournament = 1, &
                                  lusolve_pivoting_none = 2
    integer, parameter, public :: lusolve_products_auto = 0, lusolve_products_native = 1, &
                                  lusolve_products_emulated = 2

    interface lusolve_destroy
        module procedure destroy
    end interface

    interface lusolve_inquire
        module procedure inquire
    end interface

    interface lusolve_load
        module procedure load
    end interface

    interface lusolve_save
        module procedure save
    end interface

    abstract interface
        subroutine observer(fraction)
            import
            real(c_double), intent(in) :: fraction
        end subroutine
    end interface

contains

    ! Overwrites `b` with a solution that is right to at least three digits, or fails and leaves it.
    subroutine lusolve_solve_system(a, b, trans, report, allow_ill_conditioned, mixed, pivoting, &
                                    block, progress, stat, products)
        type(lusolve_matrix), intent(in) :: a, b
        character, intent(in), optional :: trans
        type(lusolve_solve_report), intent(out), optional :: report
        logical, intent(in), optional :: allow_ill_conditioned, mixed
        integer, intent(in), optional :: pivoting, block, products
        procedure(observer), optional :: progress
        integer, intent(out), optional :: stat
        type(factor_options) :: options
        type(lusolve_solve_report) :: found

        options = options_for(allow_ill_conditioned, .true., mixed, pivoting, block, progress)
        if (present(products)) options%products = products
        call finish(solve_system(handle_of(a), handle_of(b), op_of(trans), options, found), stat)
        if (present(report)) report = found
    end subroutine

    ! Factors a copy of `a`, unless `in_place` is true.
    subroutine lusolve_factor(lu, a, in_place, precheck, measure_norm, equilibrate, &
                              stop_at_zero_pivot, block, progress, mixed, stat, pivoting, &
                              allow_ill_conditioned, safeguards, products)
        type(lusolve_lu), intent(inout) :: lu
        type(lusolve_matrix), intent(in) :: a
        logical, intent(in), optional :: in_place, precheck, measure_norm, equilibrate
        logical, intent(in), optional :: stop_at_zero_pivot, mixed
        logical, intent(in), optional :: allow_ill_conditioned, safeguards
        integer, intent(in), optional :: block, pivoting, products
        procedure(observer), optional :: progress
        integer, intent(out), optional :: stat
        type(factor_options) :: options
        procedure(lu_factor), pointer :: factor
        type(c_ptr) :: made

        options = options_for(allow_ill_conditioned, safeguards, mixed, pivoting, block, progress)
        if (present(products)) options%products = products
        call set_switch(options%precheck, precheck)
        call set_switch(options%measure_norm, measure_norm)
        call set_switch(options%equilibrate, equilibrate)
        call set_switch(options%stop_at_zero_pivot, stop_at_zero_pivot)
        factor => lu_factor
        if (present(in_place)) then
            if (in_place) factor => lu_factor_in_place
        end if
        call lu_destroy(displaced(lu))
        call finish(factor(handle_of(a), options, made), stat)
        lu%key = key_to(made)
    end subroutine

    ! Factors another `a` of the same shape, with the same options, where the old factors are.
    subroutine lusolve_refactor(lu, a, stat)
        type(lusolve_lu), intent(in) :: lu
        type(lusolve_matrix), intent(in) :: a
        integer, intent(out), optional :: stat
        call finish(lu_refactor(handle_of(lu), handle_of(a)), stat)
    end subroutine

    type(factor_options) function options_for(allow_ill_conditioned, safeguards, mixed, pivoting, &
                                              block, progress) result(options)
        logical, intent(in), optional :: allow_ill_conditioned, safeguards, mixed
        integer, intent(in), optional :: pivoting, block
        procedure(observer), optional :: progress

        options = factor_defaults()
        if (present(allow_ill_conditioned)) then
            options%allow_ill_conditioned = merge(1, 0, allow_ill_conditioned)
        end if
        if (present(safeguards)) options%no_safeguards = merge(0, 1, safeguards)
        call set_switch(options%precision, mixed)
        if (present(pivoting)) options%pivoting = pivoting
        if (present(block)) options%block = block
        if (present(progress)) then
            options%progress = c_funloc(relay_progress)
            options%progress_data = transfer(c_funloc(progress), c_null_ptr)
        end if
    end function

    subroutine relay_progress(fraction, data) bind(c, name='')
        real(c_double), value :: fraction
        type(c_ptr), value :: data
        procedure(observer), pointer :: observe
        call c_f_procpointer(transfer(data, c_null_funptr), observe)
        call observe(fraction)
    end subroutine

    ! Takes factors and pivots as GETRF leaves them. A rank may give 0 for a pivot that another gives.
    subroutine lusolve_adopt(lu, factors, pivots, stat, allow_ill_conditioned, safeguards)
        type(lusolve_lu), intent(inout) :: lu
        type(lusolve_matrix), intent(in) :: factors
        integer, intent(in) :: pivots(:)
        integer, intent(out), optional :: stat
        logical, intent(in), optional :: allow_ill_conditioned, safeguards
        type(c_ptr) :: made
        call lu_destroy(displaced(lu))
        call finish(lu_adopt(handle_of(factors), wide(pivots) - 1, wide(size(pivots)), &
                             options_for(allow_ill_conditioned, safeguards), made), stat)
        lu%key = key_to(made)
    end subroutine

    ! The factors have the file's type.
    subroutine load(lu, context, path, allow_ill_conditioned, safeguards, block, stat)
        type(lusolve_lu), intent(inout) :: lu
        type(lusolve_context), intent(in) :: context
        character(*), intent(in) :: path
        logical, intent(in), optional :: allow_ill_conditioned, safeguards
        integer, intent(in), optional :: block
        integer, intent(out), optional :: stat
        type(c_ptr) :: made
        call lu_destroy(displaced(lu))
        call finish(lu_load(handle_of(context), c_path(path), &
                            options_for(allow_ill_conditioned, safeguards, block=block), made), stat)
        lu%key = key_to(made)
    end subroutine

    subroutine save(lu, path, stat)
        type(lusolve_lu), intent(in) :: lu
        character(*), intent(in) :: path
        integer, intent(out), optional :: stat
        call finish(lu_save(handle_of(lu), c_path(path)), stat)
    end subroutine

    subroutine destroy(lu)
        type(lusolve_lu), intent(inout) :: lu
        call lu_destroy(withdrawn(lu))
    end subroutine

    ! `info` and `pivots` are GETRF's.
    subroutine inquire(lu, info, pivots, seconds, mixed, iterations, stat, type, rows)
        type(lusolve_lu), intent(in) :: lu
        integer, intent(out), optional :: info, iterations, stat, type, rows
        logical, intent(out), optional :: mixed
        integer, allocatable, intent(out), optional :: pivots(:)
        real(c_double), intent(out), optional :: seconds
        type(lu_info) :: found
        integer(c_int64_t), pointer :: from_zero(:)

        call finish(lu_inquire(handle_of(lu), found), stat)
        if (present(info)) info = int(found%info)
        if (present(type)) type = int(found%type)
        if (present(rows)) rows = int(found%rows)
        if (present(seconds)) seconds = found%seconds
        if (present(mixed)) mixed = found%precision /= 0
        if (present(iterations)) iterations = found%iterations
        if (.not. present(pivots)) return
        allocate (pivots(found%pivot_count))
        if (found%pivot_count == 0) return
        call c_f_pointer(found%pivots, from_zero, [found%pivot_count])
        pivots(:) = int(from_zero) + 1
    end subroutine

    subroutine lusolve_copy_factors(lu, to, stat)
        type(lusolve_lu), intent(in) :: lu
        type(lusolve_matrix), intent(in) :: to
        integer, intent(out), optional :: stat
        call finish(lu_copy_factors(handle_of(lu), handle_of(to)), stat)
    end subroutine

    ! Overwrites `b` with the solution.
    subroutine lusolve_solve(lu, b, trans, stat)
        type(lusolve_lu), intent(in) :: lu
        type(lusolve_matrix), intent(in) :: b
        character, intent(in), optional :: trans
        integer, intent(out), optional :: stat
        call finish(lu_solve(handle_of(lu), handle_of(b), op_of(trans)), stat)
    end subroutine

    ! Improves `x`. `a` is the original matrix.
    subroutine lusolve_refine(lu, a, x, b, trans, bounds, stat)
        type(lusolve_lu), intent(in) :: lu
        type(lusolve_matrix), intent(in) :: a, x, b
        character, intent(in), optional :: trans
        type(lusolve_error_bounds), allocatable, intent(out), optional :: bounds(:)
        integer, intent(out), optional :: stat
        type(lusolve_error_bounds), allocatable :: found(:)
        type(matrix_info) :: info

        if (matrix_inquire(handle_of(x), info) /= lusolve_ok) info%cols = 0  ! lu_refine refuses it
        allocate (found(info%cols))
        call finish(lu_refine(handle_of(lu), handle_of(a), handle_of(x), handle_of(b), &
                              op_of(trans), found), stat)
        if (present(bounds)) call move_alloc(found, bounds)
    end subroutine

    subroutine lusolve_invert(lu, x, stat)
        type(lusolve_lu), intent(in) :: lu
        type(lusolve_matrix), intent(in) :: x
        integer, intent(out), optional :: stat
        call finish(lu_invert(handle_of(lu), handle_of(x)), stat)
    end subroutine

    ! Factors that were adopted, or made without `measure_norm`, need A's `one_norm`.
    subroutine lusolve_rcond(lu, rcond, one_norm, stat)
        type(lusolve_lu), intent(in) :: lu
        real(c_double), intent(out) :: rcond
        real(c_double), intent(in), optional :: one_norm
        integer, intent(out), optional :: stat
        rcond = 0
        if (present(one_norm)) then
            call finish(lu_rcond_from_norm(handle_of(lu), one_norm, rcond), stat)
        else
            call finish(lu_rcond(handle_of(lu), rcond), stat)
        end if
    end subroutine

    subroutine lusolve_pivot_growth(lu, growth, stat)
        type(lusolve_lu), intent(in) :: lu
        real(c_double), intent(out) :: growth
        integer, intent(out), optional :: stat
        growth = 0
        call finish(lu_pivot_growth(handle_of(lu), growth), stat)
    end subroutine

    ! det A = sign exp(log_abs).
    subroutine lusolve_log_determinant(lu, sign, log_abs, stat)
        type(lusolve_lu), intent(in) :: lu
        complex(c_double_complex), intent(out) :: sign
        real(c_double), intent(out) :: log_abs
        integer, intent(out), optional :: stat
        type(log_determinant) :: found
        call finish(lu_log_determinant(handle_of(lu), found), stat)
        sign = found%sign
        log_abs = found%log_abs
    end subroutine

    ! Whether `x` solves the system. `a` is the original matrix.
    subroutine lusolve_check(a, x, b, acceptable, trans, backward_error, residual, stat)
        type(lusolve_matrix), intent(in) :: a, x, b
        logical, intent(out) :: acceptable
        character, intent(in), optional :: trans
        real(c_double), intent(out), optional :: backward_error, residual
        integer, intent(out), optional :: stat
        type(accuracy) :: found
        call finish(check_solution(handle_of(a), handle_of(x), handle_of(b), op_of(trans), found), &
                    stat)
        acceptable = found%acceptable /= 0
        if (present(backward_error)) backward_error = found%backward_error
        if (present(residual)) residual = found%residual
    end subroutine
end module
