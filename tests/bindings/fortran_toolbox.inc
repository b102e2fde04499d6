! The body of a module that tests the toolbox in type SCALAR. A is a weighted cyclic shift: column j
! has its one entry, j UNIT, in row j + 1.
    use checks
    implicit none
    private
    public :: test_toolbox

    SCALAR, parameter :: unit = UNIT

contains

    SCALAR function shift(i, j)
        integer, intent(in) :: i, j
        call expect(this_thread() == main_thread, 'the thread of an entry')
        shift = merge(j, 0, i == mod(j, n) + 1) * unit
    end function

    subroutine test_toolbox(context, type)
        type(lusolve_context), intent(in) :: context
        integer, intent(in) :: type
        type(lusolve_matrix) :: a, factors
        type(lusolve_lu) :: lu, adopted
        type(lusolve_solve_report) :: report
        SCALAR :: whole(n + 2, n)
        integer, allocatable :: pivots(:)
        real(real64) :: rcond, log_abs, growth
        integer :: stat
        complex(real64) :: sign

        call lusolve_create(a, context, type, n, n, blocks)
        call lusolve_create(factors, context, type, n, n)
        call lusolve_fill(a, shift)
        call lusolve_factor(lu, a)
        call lusolve_inquire(lu, pivots=pivots)
        call expect(all(pivots == [2, 3, 4, 5, 6, 7, 7]), 'pivots')
        call test_solves(context, type, a, lu)
        call lusolve_rcond(lu, rcond)
        call lusolve_log_determinant(lu, sign, log_abs)
        call expect(abs(rcond * n - 1) < 1e-5, 'rcond')
        call expect(abs(sign * exp(log_abs) - 5040 * unit**n) < 0.1, 'determinant')

        call lusolve_pivot_growth(lu, growth)
        call expect(abs(growth - 1) < 1e-5, 'pivot growth')
        call lusolve_factor(adopted, a, pivoting=lusolve_pivoting_none, stat=stat)
        call expect(stat == lusolve_singular, 'a zero pivot without pivoting')

        call lusolve_fill(factors, shift)
        call lusolve_solve_system(a, factors, report=report)
        call lusolve_gather(factors, whole)
        call expect(rank /= 0 .or. abs(whole(3, 3) - 1) + abs(whole(4, 3)) < 1e-5, 'the checked solve')
        call expect(report%digits >= 6 .and. abs(report%rcond * n - 1) < 1e-5, 'its report')

        call lusolve_copy_factors(lu, factors)
        call lusolve_adopt(adopted, factors, merge(pivots, 0, rank == 1))
        call lusolve_rcond(adopted, rcond, one_norm=2.0_real64 * n)
        call expect(abs(rcond * n - 0.5) < 1e-5, 'rcond from a norm')
        call lusolve_invert(adopted, a)
        call lusolve_gather(a, whole(2:, :), root=3)
        if (rank == 3) call expect(abs(whole(6, 6) - 1 / (5 * unit)) < 1e-5, 'inverse')

        call lusolve_destroy(adopted)
        call lusolve_destroy(lu)
        call lusolve_destroy(factors)
        call lusolve_destroy(a)
    end subroutine

    ! With the caller's own array for X. Rank 0 holds its rows 1, 2, 5 and 6.
    subroutine test_solves(context, type, a, lu)
        type(lusolve_context), intent(in) :: context
        integer, intent(in) :: type
        type(lusolve_matrix), intent(in) :: a
        type(lusolve_lu), intent(in) :: lu
        type(lusolve_matrix) :: b, x
        type(lusolve_error_bounds), allocatable :: bounds(:)
        SCALAR, target :: local(5, 1)
        SCALAR, pointer :: view(:, :)
        logical :: acceptable
        integer :: i

        call lusolve_create(b, context, type, n, 1, blocks)
        call lusolve_wrap(x, context, n, 1, blocks, local)
        call lusolve_scatter(b, [(i * unit, i=1, n)])
        call lusolve_copy(b, x)
        call lusolve_solve(lu, x)
        call lusolve_local_entries(x, view)
        if (rank == 0) then
            call expect(abs(local(3, 1) - 1.2) < 1e-5, 'solve')
            call expect(associated(view, local(:4, :)), 'local entries')
        end if
        call lusolve_check(a, x, b, acceptable, 'T')
        call expect(.not. acceptable, 'check of a wrong solution')
        call lusolve_refine(lu, a, x, b, 't', bounds)
        call lusolve_check(a, x, b, acceptable, 'T')
        call expect(acceptable .and. size(bounds) == 1 .and. bounds(1)%steps > 0, 'refinement')
        call lusolve_copy(b, x)
        call lusolve_solve(lu, x, 'C')
        if (rank == 0) call expect(abs(local(3, 1) - unit**2) < 1e-5, 'adjoint solve')
        call lusolve_destroy(x)
        call lusolve_destroy(b)
    end subroutine

#undef SCALAR
#undef UNIT
