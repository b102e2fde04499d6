! What becomes of a handle's object when the variable is made anew, copied or destroyed.

! The linker puts these between the Fortran module and the C interface.
module destructions
    use, intrinsic :: iso_c_binding
    implicit none
    private
    integer, public :: destroyed = 0

    abstract interface
        subroutine destructor(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine
    end interface

    procedure(destructor), bind(c, name='__real_lusolve_context_destroy') :: destroy_context
    procedure(destructor), bind(c, name='__real_lusolve_matrix_destroy') :: destroy_matrix
    procedure(destructor), bind(c, name='__real_lusolve_lu_destroy') :: destroy_lu

contains

    subroutine count_context(handle) bind(c, name='__wrap_lusolve_context_destroy')
        type(c_ptr), value :: handle
        if (c_associated(handle)) destroyed = destroyed + 1
        call destroy_context(handle)
    end subroutine

    subroutine count_matrix(handle) bind(c, name='__wrap_lusolve_matrix_destroy')
        type(c_ptr), value :: handle
        if (c_associated(handle)) destroyed = destroyed + 1
        call destroy_matrix(handle)
    end subroutine

    subroutine count_lu(handle) bind(c, name='__wrap_lusolve_lu_destroy')
        type(c_ptr), value :: handle
        if (c_associated(handle)) destroyed = destroyed + 1
        call destroy_lu(handle)
    end subroutine
end module

program fortran_handles_test
    use, intrinsic :: iso_c_binding, only: c_double, c_loc
    use mpi_f08
    use lusolve
    use destructions
    implicit none
    type(lusolve_distribution), parameter :: blocks = lusolve_distribution(1, 1)
    type(lusolve_context) :: context
    integer :: failures = 0

    call MPI_Init()
    call lusolve_create(context, MPI_COMM_WORLD, backend=lusolve_backend_cpu)
    call test_making_anew()
    call test_assigned_copies()
    call test_other_copies()
    call lusolve_destroy(context)
    call MPI_Finalize()
    if (failures > 0) error stop 1

contains

    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (holds) return
        failures = failures + 1
        print '(2a)', 'failed: ', what
    end subroutine

    ! Since the last time.
    subroutine expect_destroyed(objects, what)
        integer, intent(in) :: objects
        character(*), intent(in) :: what
        call expect(destroyed == objects, what)
        destroyed = 0
    end subroutine

    ! Makes `a` the 1 x 1 matrix of that value.
    subroutine make(a, value)
        type(lusolve_matrix), intent(inout) :: a
        integer, intent(in) :: value
        call lusolve_create(a, context, lusolve_double, 1, 1)
        call lusolve_scatter(a, [real(value, c_double)])
    end subroutine

    integer function determinant(lu)
        type(lusolve_lu), intent(in) :: lu
        complex(c_double) :: sign
        real(c_double) :: log_abs
        call lusolve_log_determinant(lu, sign, log_abs)
        determinant = nint(exp(log_abs))
    end function

    subroutine test_making_anew()
        type(lusolve_matrix) :: a, other
        type(lusolve_lu) :: lu
        real(c_double), target :: local(1, 1)
        integer :: stat

        call lusolve_create(context, MPI_COMM_WORLD, backend=lusolve_backend_cpu)
        call expect_destroyed(1, 'creating a context')
        call make(a, 2)
        call make(other, 0)
        call make(other, 0)
        call expect_destroyed(1, 'creating a matrix')
        call lusolve_wrap(other, context, 1, 1, blocks, local)
        call expect_destroyed(1, 'wrapping an array')
        call lusolve_wrap(other, context, 1, 1, blocks, c_loc(local), lusolve_double, 1, &
                          lusolve_host)
        call expect_destroyed(1, 'wrapping an address')
        call lusolve_submatrix(other, a, 1, 1, 1, 1)
        call expect_destroyed(1, 'taking a submatrix')
        call lusolve_factor(lu, a)
        call lusolve_factor(lu, a, in_place=.true.)
        call expect_destroyed(1, 'factoring')
        call lusolve_adopt(lu, a, [1])
        call expect_destroyed(1, 'adopting')
        call make(a, 0)
        call expect(determinant(lu) == 2, 'factors in a matrix that was made anew')
        call lusolve_factor(lu, a, stat=stat)
        call expect(stat == lusolve_singular, 'a singular matrix')
        call expect_destroyed(2, 'failing to factor')
        call lusolve_destroy(lu)
        call lusolve_destroy(other)
        call lusolve_destroy(a)
        call expect_destroyed(2, 'destroying the last')
    end subroutine

    subroutine test_assigned_copies()
        type(lusolve_context) :: first_context
        type(lusolve_matrix) :: a, matrices(3)
        type(lusolve_lu) :: lu, keep(3)
        integer :: i

        first_context = context
        do i = 1, 3
            call make(a, i)
            call lusolve_factor(lu, a)
            matrices(i) = a
            keep(i) = lu
        end do
        call lusolve_create(context, MPI_COMM_WORLD, backend=lusolve_backend_cpu)
        call expect_destroyed(0, 'making anew what was assigned')
        do i = 1, 3
            call expect(determinant(keep(i)) == i, 'kept factors')
            call lusolve_destroy(keep(i))
            call lusolve_destroy(matrices(i))
        end do
        call lusolve_destroy(first_context)
        call expect_destroyed(7, 'destroying the copies')
        call lusolve_destroy(lu)
        call make(a, 1)
        call expect_destroyed(0, 'using a handle whose copy was destroyed')
        call lusolve_destroy(a)
        call expect_destroyed(1, 'destroying what was made in it')
    end subroutine

    ! The module cannot see these being made.
    subroutine test_other_copies()
        type(lusolve_matrix) :: a
        type(lusolve_lu) :: lu, keep(2)
        integer :: stat

        call make(a, 5)
        call lusolve_factor(lu, a)
        keep(1:1) = [lu]
        call lusolve_factor(lu, a)
        call lusolve_solve(keep(1), a, stat=stat)
        call expect(stat == lusolve_invalid_input, 'a stale copy')
        call expect(index(lusolve_message(), 'lu = lusolve_lu()') > 0, 'the advice')
        call lusolve_destroy(keep(1))
        call expect_destroyed(1, 'destroying a stale copy')

        keep(2:2) = [lu]
        lu = lusolve_lu()
        call lusolve_factor(lu, a)
        call expect(determinant(keep(2)) == 5, 'a copy that was spared')
        call lusolve_destroy(keep(2))
        call lusolve_destroy(lu)
        call lusolve_destroy(a)
    end subroutine
end program
