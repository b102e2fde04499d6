! The Fortran module, on four ranks: its generic procedures, its arrays and its indices from 1.

module checks
    use, intrinsic :: iso_fortran_env, only: real32, real64
    use, intrinsic :: iso_c_binding, only: c_intptr_t
    use lusolve
    implicit none

    integer, parameter :: n = 7
    type(lusolve_distribution), parameter :: blocks = lusolve_distribution(2, 2)
    integer :: rank = 0, failures = 0, lines = 0
    real(real64) :: done = 0
    integer(c_intptr_t) :: main_thread

    interface
        integer(c_intptr_t) function this_thread() bind(c, name='pthread_self')
            import
        end function
    end interface

contains

    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (holds) return
        failures = failures + 1
        print '(a, i0, 5a)', 'rank ', rank, ': ', what, ' (last message: ', lusolve_message(), ')'
    end subroutine

    subroutine expect_failure(stat, expected, phrase)
        integer, intent(in) :: stat, expected
        character(*), intent(in) :: phrase
        character(:), allocatable :: message
        message = lusolve_message()
        call expect(stat == expected .and. index(message, phrase) > 0, phrase)
    end subroutine

    subroutine count_lines(level, text)
        integer, intent(in) :: level
        character(*), intent(in) :: text
        call expect(this_thread() == main_thread, 'the thread of the log')
        if (level == lusolve_log_info .and. index(text, 'cpu') > 0) lines = lines + 1
    end subroutine

    subroutine note_progress(fraction)
        real(real64), intent(in) :: fraction
        done = fraction
    end subroutine

    ! The diagonal is i, 2 i, ...
    recursive subroutine diagonal(rows, cols, block)
        integer, intent(in) :: rows(:), cols(:)
        complex(real64), intent(inout) :: block(:, :)
        integer :: j
        do j = 1, size(cols)
            where (rows == cols(j)) block(:, j) = cmplx(0, rows, real64)
        end do
    end subroutine

    subroutine add_to_first_row(assembler)
        type(lusolve_assembler), intent(in) :: assembler
        call lusolve_add(assembler, [1], [n, 2], reshape([(1.0_real64, 0), (0, 0.5_real64)], [1, 2]))
    end subroutine

    subroutine add_beyond_the_rows(assembler)
        type(lusolve_assembler), intent(in) :: assembler
        call lusolve_add(assembler, [n + 1], [1], reshape([(1.0_real64, 0)], [1, 1]))
    end subroutine
end module

module in_s
#define SCALAR real(real32)
#define UNIT -1
#include "fortran_toolbox.inc"
end module

module in_d
#define SCALAR real(real64)
#define UNIT -1
#include "fortran_toolbox.inc"
end module

module in_c
#define SCALAR complex(real32)
#define UNIT (0, 1)
#include "fortran_toolbox.inc"
end module

module in_z
#define SCALAR complex(real64)
#define UNIT (0, 1)
#include "fortran_toolbox.inc"
end module

program fortran_test
    use mpi_f08
    use checks
    use in_s, test_s => test_toolbox
    use in_d, test_d => test_toolbox
    use in_c, test_c => test_toolbox
    use in_z, test_z => test_toolbox
    implicit none
    type(lusolve_context) :: context
    integer :: provided

    main_thread = this_thread()
    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    if (command_argument_count() > 0) call fail_without_stat()
    call test_an_integer_communicator()

    call lusolve_create(context, MPI_COMM_WORLD, backend=lusolve_backend_cpu, grid=[2, 2], &
                        order=lusolve_by_row, timeout=60.0_real64, log=count_lines)
    call expect(rank /= 0 .or. lines > 0, 'log')
    call test_s(context, lusolve_float)
    call test_d(context, lusolve_double)
    call test_c(context, lusolve_complex_float)
    call test_z(context, lusolve_complex_double)
    call test_indices()
    call test_factor_options()
    call test_mistakes()
    call test_assembly_and_files()
    call lusolve_destroy(context)
    call MPI_Finalize()
    if (failures > 0) error stop 1

contains

    subroutine fail_without_stat()
        type(lusolve_matrix) :: zeros
        type(lusolve_lu) :: lu
        call lusolve_create(context, MPI_COMM_WORLD, backend=lusolve_backend_cpu)
        call lusolve_create(zeros, context, lusolve_double, n, n)
        call lusolve_factor(lu, zeros)
        error stop 'went on'
    end subroutine

    subroutine test_an_integer_communicator()
        use mpi, only: world => MPI_COMM_WORLD
        character(:), allocatable :: reason
        integer :: me, ranks, backend, grid(2), place(2), computing_grid(2), gpu
        logical :: computes
        call lusolve_create(context, world, lusolve_backend_cpu, [4, 1], max_computing_ranks=1)
        call lusolve_inquire(context, me, ranks, backend, reason, grid, place, computing_grid, &
                             computes, gpu)
        call expect(all([me, ranks, backend, gpu] == [rank, 4, lusolve_backend_cpu, -1]), 'context')
        call expect(all([grid, place, computing_grid] == [4, 1, rank, 0, 1, 1]), 'grids')
        call expect((computes .eqv. rank == 0) .and. len(reason) > 0, 'computes')
        call lusolve_destroy(context)
    end subroutine

    ! Rank 1 holds rows 1, 2, 5, 6 and columns 3, 4, 7.
    subroutine test_indices()
        use, intrinsic :: iso_c_binding, only: c_loc
        type(lusolve_matrix) :: a, part
        real(real64), allocatable, target :: local(:, :)
        real(real64) :: corner(1)
        integer :: rows, cols, i, j, type, ld

        call lusolve_local_shape(context, n, n, blocks, rows, cols)
        allocate (local(rows, cols))
        call lusolve_wrap(a, context, n, n, blocks, c_loc(local), lusolve_double, rows, lusolve_host)
        do j = 1, cols
            local(:, j) = [(10 * lusolve_global_row(a, i) + lusolve_global_col(a, j), i=1, rows)]
        end do
        call lusolve_submatrix(part, a, 5, 4, 1, 1)
        call lusolve_gather(part, corner, root=1)
        call lusolve_inquire(a, type=type, rows=i, ld=ld, local_cols=j)
        if (rank == 1) then
            call expect(all([rows, cols, type, i, ld, j] == [4, 3, lusolve_double, n, 4, 3]), 'shape')
            call expect(corner(1) == 54, 'submatrix')
            call expect(lusolve_local_row(a, 5) == 3, 'local row')
            call expect(lusolve_local_col(a, 5) == 0, 'a column of another rank')
        end if
        call lusolve_destroy(part)
        call lusolve_destroy(a)
    end subroutine

    subroutine test_factor_options()
        type(lusolve_matrix) :: zeros
        type(lusolve_lu) :: lu
        integer :: stat, info
        call lusolve_create(zeros, context, lusolve_float, n, n)
        call lusolve_factor(lu, zeros, stat=stat)
        call expect_failure(stat, lusolve_singular, 'all zeros')
        call lusolve_factor(lu, zeros, in_place=.true., precheck=.false., block=2, &
                            stop_at_zero_pivot=.false., progress=note_progress)
        call lusolve_inquire(lu, info=info)
        call expect(info == 1 .and. done > 0, 'completed factors')
        call lusolve_interrupt(context, 15)
        call lusolve_copy_factors(lu, zeros, stat)
        call expect(stat == lusolve_interrupted, 'interrupt')
        call lusolve_interrupt(context, 0)
        call lusolve_destroy(lu)
        call lusolve_destroy(zeros)
    end subroutine

    subroutine test_assembly_and_files()
        type(lusolve_matrix) :: a, b, c
        type(lusolve_lu) :: lu
        type(lusolve_figures) :: figures
        complex(real64) :: whole(n, n)
        real(real64) :: norm
        character(40) :: padded = 'fortran_test.lu'

        call lusolve_reset_figures(context)
        call lusolve_create(a, context, lusolve_complex_double, n, n, blocks)
        call lusolve_create(c, context, lusolve_complex_double, n, n)
        call lusolve_fill_blocks_z(a, diagonal, threads=2, block=1)
        call lusolve_factor(lu, a)
        call lusolve_assemble(a, add_to_first_row)
        call lusolve_save(a, 'fortran_test.npy')
        call lusolve_load(b, context, lusolve_complex_double, 'fortran_test.npy')
        call lusolve_gather(b, whole, root=1)
        if (rank == 1) call expect(all(whole(1, [1, 2, n]) == [(0, 1), (0, 2), (4, 0)]), 'assembly')

        call lusolve_start_trace(context)
        call lusolve_refactor(lu, a)
        call lusolve_write_trace(context, 'fortran_test.json')
        call lusolve_save(lu, padded)
        call lusolve_load(lu, context, 'fortran_test.lu')
        block
            integer :: type, rows, status
            call lusolve_assemble(c, add_beyond_the_rows, stat=status)
            call expect(status == lusolve_invalid_input, 'a block that is refused')
            call lusolve_inquire(lu, type=type, rows=rows)
            call expect(type == lusolve_complex_double .and. rows == n, 'loaded factors')
        end block
        call lusolve_load(c, 'fortran_test.npy')
        call lusolve_multiply(a, b, c, trans='H', alpha=(0, 1), beta=0)
        call lusolve_solve(lu, c, trans='h')
        call lusolve_gather(c, whole, root=1)
        if (rank == 1) call expect(abs(whole(1, n) - (0, 4)) + abs(whole(3, 3) + 3) < 1e-12, 'product')
        call lusolve_norm(c, norm, lusolve_norm_one)
        call expect(abs(norm - 11) < 1e-12, 'norm')
        call lusolve_zero(c)
        call lusolve_norm(c, norm)
        call lusolve_inquire(context, figures=figures)
        call expect(norm == 0 .and. figures%seconds%write > 0, 'seconds')
        call expect(figures%factor_traffic%collectives > 0 .and. figures%peak_memory > 0, 'figures')
        call lusolve_destroy(lu)
        call lusolve_destroy(c)
        call lusolve_destroy(b)
        call lusolve_destroy(a)
    end subroutine

    subroutine test_mistakes()
        type(lusolve_matrix) :: a, other
        type(lusolve_lu) :: never_made
        real(real64), target :: whole(2 * n, n)
        real(real32), pointer :: single(:, :)
        integer :: stat

        whole = 0
        call lusolve_create(a, context, lusolve_double, n, n)
        call lusolve_scatter(a, whole(:, :merge(n - 1, 0, rank == 2)), root=2, stat=stat)
        call expect_failure(stat, lusolve_invalid_input, 'is 14x6, and cannot hold the matrix, which is 7x7')
        call expect(index(lusolve_message(), 'rank 2 (') == 1, 'whose array it is')
        call lusolve_scatter(a, real(whole, real32), stat=stat)
        call expect_failure(stat, lusolve_invalid_input, 'type, d')
        call lusolve_solve(never_made, a, stat=stat)
        call expect_failure(stat, lusolve_invalid_input, 'factor the matrix first')
        call lusolve_solve_system(a, a, trans='X', stat=stat)
        call expect_failure(stat, lusolve_invalid_input, 'is ''X'', but it must be N')
        call lusolve_wrap(other, context, n, n, blocks, whole(::2, :), stat)
        call expect_failure(stat, lusolve_invalid_input, 'not contiguous')
        call lusolve_wrap(other, context, n, n, blocks, whole(:, :2), stat)
        call expect_failure(stat, lusolve_invalid_input, 'cannot hold this rank')
        call lusolve_local_entries(a, single, stat)
        call expect_failure(stat, lusolve_invalid_input, 'pointer''s type')
        call lusolve_scatter(a, whole(:, :merge(n, 0, rank == 2)), root=2, stat=stat)
        call expect(stat == lusolve_ok, 'a scatter after the mistakes')
        call lusolve_destroy(a)
        call lusolve_destroy(a)
    end subroutine
end program
