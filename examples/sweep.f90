! A frequency sweep by the method of moments. Plane waves from 180 directions, with their electric
! field along the axis, meet a perfectly conducting circular cylinder of radius 1. At each wave number
! k, the currents J on n arcs of the surface satisfy Z J = V, and the far fields are a multiple of
! V^H J. Two groups of ranks share the frequencies, and the world collects their patterns and
! compares them with the exact series.
module cylinder
    use, intrinsic :: iso_fortran_env, only: real64
    implicit none
    integer, parameter :: n = 512, angles = 180, frequencies = 20
    real(real64), parameter :: pi = acos(-1.0_real64), arc = 2 * pi / n
    real(real64), parameter :: euler_gamma = 0.5772156649015329_real64
    real(real64) :: k

contains

    ! All lie below the first interior resonance, at 2.405.
    elemental real(real64) function wave_number(frequency)
        integer, intent(in) :: frequency
        wave_number = 0.2_real64 + 0.1_real64 * frequency
    end function

    ! Of the second kind.
    elemental complex(real64) function hankel(order, x)
        integer, intent(in) :: order
        real(real64), intent(in) :: x
        hankel = cmplx(bessel_jn(order, x), -bessel_yn(order, x), real64)
    end function

    ! The field at midpoint i of a unit current on arc j. An arc's own, singular, integral comes from
    ! the form of H0 for small arguments.
    elemental complex(real64) function field(i, j)
        integer, intent(in) :: i, j
        if (i == j) then
            field = cmplx(1, -2 / pi * (log(k * arc / 4) + euler_gamma - 1), real64)
        else
            field = hankel(0, 2 * k * abs(sin((i - j) * arc / 2)))
        end if
        field = k * arc / 4 * field
    end function

    recursive subroutine impedances(rows, cols, block)
        integer, intent(in) :: rows(:), cols(:)
        complex(real64), intent(inout) :: block(:, :)
        integer :: j
        do j = 1, size(cols)
            block(:, j) = field(rows, cols(j))
        end do
    end subroutine

    complex(real64) function incident_field(i, direction)
        integer, intent(in) :: i, direction
        incident_field = exp(cmplx(0, -k * cos(i * arc - 2 * pi * direction / angles), real64))
    end function

    ! Entry (i, j) is the far field in direction i of the wave that travels in direction j.
    function exact_pattern(x) result(pattern)
        real(real64), intent(in) :: x
        complex(real64) :: pattern(angles, angles), terms(0:20)
        integer :: i, j, m
        terms = [(-merge(1, 2, m == 0) * bessel_jn(m, x) / hankel(m, x), m=0, 20)]
        pattern(:, 1) = [(sum(terms * cos(2 * pi * (i - 1) * [(m, m=0, 20)] / angles)), i=1, angles)]
        do j = 2, angles
            pattern(:, j) = cshift(pattern(:, 1), 1 - j)
        end do
    end function
end module

program sweep
    use mpi_f08
    use lusolve
    use cylinder
    implicit none
    type(MPI_Comm) :: comm
    type(lusolve_context) :: world, group
    type(lusolve_matrix) :: z, v, currents, pattern, patterns, slot
    type(lusolve_lu) :: lu
    type(lusolve_figures) :: spent(frequencies)
    complex(real64), allocatable :: found(:, :), exact(:, :)
    real(real64) :: error
    integer :: provided, rank, ranks, groups, mine, turn, other, frequency

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    groups = min(ranks, 2)
    mine = rank * groups / ranks
    call MPI_Comm_split(MPI_COMM_WORLD, mine, rank, comm)
    call lusolve_create(group, comm)
    call lusolve_create(world, MPI_COMM_WORLD, backend=lusolve_backend_cpu)  ! It only collects.

    call lusolve_create(z, group, lusolve_complex_double, n, n)
    call lusolve_create(v, group, lusolve_complex_double, n, angles)
    call lusolve_create(currents, group, lusolve_complex_double, n, angles)
    call lusolve_create(pattern, group, lusolve_complex_double, angles, angles)
    call lusolve_create(patterns, world, lusolve_complex_double, angles, angles * frequencies)

    do turn = 1, frequencies / groups
        k = wave_number((turn - 1) * groups + mine + 1)
        call lusolve_fill_blocks_z(z, impedances, threads=2)
        if (turn == 1) call lusolve_factor(lu, z)
        if (turn > 1) call lusolve_refactor(lu, z)
        call lusolve_fill(v, incident_field)
        call lusolve_copy(v, currents)
        call lusolve_solve(lu, currents)
        call lusolve_multiply(v, currents, pattern, trans='C', alpha=-k * arc / 4)
        call lusolve_inquire(group, figures=spent(turn))

        do other = 0, groups - 1
            frequency = (turn - 1) * groups + other + 1
            call lusolve_submatrix(slot, patterns, 1, (frequency - 1) * angles + 1, angles, angles)
            if (other == mine) call lusolve_copy_between(world, pattern, slot)
            if (other /= mine) call lusolve_copy_between(world, to=slot)
        end do
    end do

    allocate (found(angles, angles * frequencies), exact(angles, angles))
    call lusolve_gather(patterns, found)
    call MPI_Finalize()
    if (rank /= 0) stop

    error = 0
    do frequency = 1, frequencies
        exact(:, :) = exact_pattern(wave_number(frequency))
        associate (computed => found(:, (frequency - 1) * angles + 1:frequency * angles))
            error = max(error, maxval(abs(computed - exact)) / maxval(abs(exact)))
        end associate
    end do
    associate (second => spent(2), last => spent(frequencies / groups))
        print '(a, es8.2)', 'the far fields differ from the series by ', error
        print '(3(a, f6.3))', 'seconds: assembly', last%seconds%assemble, &
            ', factors', last%seconds%factor, ', solves', last%seconds%solve
        print '(2(a, i0))', 'peak bytes after two frequencies ', second%peak_memory, &
            ', and after all ', last%peak_memory
        if (.not. error < 0.002 .or. last%peak_memory > second%peak_memory) error stop 1
    end associate
end program
