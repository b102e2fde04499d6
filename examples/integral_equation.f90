! Nystrom's method, with the midpoint rule, for the integral equation
!
!     u(s) + integral from 0 to 1 of exp(s t) u(t) dt = exp(s) + (exp(s + 1) - 1) / (s + 1),
!
! whose solution is u(s) = exp(s).
module discretization
    use, intrinsic :: iso_fortran_env, only: real64
    implicit none
    integer, parameter :: n = 400

contains

    elemental real(real64) function node(i)
        integer, intent(in) :: i
        node = (i - 0.5_real64) / n
    end function

    real(real64) function entry(i, j)
        integer, intent(in) :: i, j
        entry = merge(1, 0, i == j) + exp(node(i) * node(j)) / n
    end function
end module

program integral_equation
    use mpi_f08
    use lusolve
    use discretization
    implicit none
    type(lusolve_context) :: context
    type(lusolve_matrix) :: a, x
    type(lusolve_solve_report) :: report
    real(real64) :: s(n), u(n), error
    integer :: i, provided, rank

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    s = node([(i, i=1, n)])

    call lusolve_create(context, MPI_COMM_WORLD)
    call lusolve_create(a, context, lusolve_double, n, n)
    call lusolve_create(x, context, lusolve_double, n, 1)
    call lusolve_fill(a, entry)
    call lusolve_scatter(x, exp(s) + (exp(s + 1) - 1) / (s + 1))
    call lusolve_solve_system(a, x, report=report)
    call lusolve_gather(x, u)

    call lusolve_destroy(x)
    call lusolve_destroy(a)
    call lusolve_destroy(context)
    call MPI_Finalize()

    if (rank == 0) then
        error = maxval(abs(u - exp(s)))
        print '(a, es8.2, a, i0)', 'error ', error, ', digits of the discrete solution ', report%digits
        if (.not. error < 1e-5_real64) error stop 1
    end if
end program
