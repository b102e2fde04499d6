! The handles, and the conversions that all wrappers share.
module lusolve_handles
    use, intrinsic :: iso_fortran_env, only: error_unit
    use lusolve_binding
    use lusolve_constants
    implicit none

    type :: keyed
        integer(c_int64_t) :: key = 0
    end type

    type, extends(keyed) :: lusolve_context
        integer :: rank = -1
    end type

    type, extends(keyed) :: lusolve_matrix
        integer :: rank = -1  ! This process's, in the context.
    end type

    type, extends(keyed) :: lusolve_lu
    end type

    ! Lasts for as long as the subroutine that was given it.
    type :: lusolve_assembler
        type(c_ptr) :: handle = c_null_ptr
    end type

    ! Notes that a handle has a copy. Bound to the types it would see more copies, but gfortran 12
    ! then leaks and drops entries when it assigns the caller's own types and arrays.
    interface assignment(=)
        module procedure assign_context, assign_matrix, assign_lu
    end interface

contains

    type(c_ptr) function handle_of(object)
        class(keyed), intent(in) :: object
        handle_of = find_key(object%key)
    end function

    ! Empties `object` and its copies, and gives the handle that is now to be destroyed.
    type(c_ptr) function withdrawn(object)
        class(keyed), intent(in) :: object
        withdrawn = withdraw_key(object%key, even_if_shared=1)
    end function

    ! The same for an object that is about to be made anew, but null if a copy keeps what it holds.
    type(c_ptr) function displaced(object)
        class(keyed), intent(in) :: object
        displaced = withdraw_key(object%key, even_if_shared=0)
    end function

    subroutine assign_context(to, from)
        type(lusolve_context), intent(inout) :: to
        type(lusolve_context), intent(in) :: from
        call share_key(from%key)
        to%key = from%key
        to%rank = from%rank
    end subroutine

    subroutine assign_matrix(to, from)
        type(lusolve_matrix), intent(inout) :: to
        type(lusolve_matrix), intent(in) :: from
        call share_key(from%key)
        to%key = from%key
        to%rank = from%rank
    end subroutine

    subroutine assign_lu(to, from)
        type(lusolve_lu), intent(inout) :: to
        type(lusolve_lu), intent(in) :: from
        call share_key(from%key)
        to%key = from%key
    end subroutine

    ! The cause of this thread's last failure.
    function lusolve_message() result(text)
        character(:), allocatable :: text
        character(*), parameter :: empty = ' first'
        text = string_at(message())
        if (text(max(len(text) - len(empty), 0) + 1:) /= empty) return
        text = text // '. If you did, it or a copy was destroyed or made anew; to spare the ' // &
               'copies, empty a handle before you make it anew, as in lu = lusolve_lu()'
    end function

    ! Hands a status to the caller, or stops for a failure that the caller did not ask about.
    subroutine finish(status, stat)
        integer(c_int), intent(in) :: status
        integer, intent(out), optional :: stat
        if (present(stat)) then
            stat = status
        else if (status /= lusolve_ok) then
            write (error_unit, '(2a)') 'lusolve: error: ', lusolve_message()
            error stop status, quiet=.true.
        end if
    end subroutine

    ! Fails on this rank alone.
    integer(c_int) function refused(reason)
        character(*), intent(in) :: reason
        refused = matrix_refuse(c_null_ptr, reason // c_null_char)
    end function

    ! Comes before a scatter or gather. If the root's array cannot hold the matrix, the root makes
    ! the other ranks' call fail in place of joining it.
    integer(c_int) function check_whole(a, whole, root) result(status)
        type(lusolve_matrix), intent(in) :: a
        type(*), intent(in) :: whole(..)
        integer, intent(in) :: root
        type(matrix_info) :: info
        status = matrix_inquire(handle_of(a), info)
        if (status /= lusolve_ok .or. a%rank /= root) return
        if (rank(whole) <= 2 .and. all(extents(whole) >= [info%rows, info%cols])) return
        status = matrix_refuse(handle_of(a), 'the array is ' // text_of(shape(whole, c_int64_t)) // &
                               ', and cannot hold the matrix, which is ' // &
                               text_of([info%rows, info%cols]) // c_null_char)
    end function

    ! Such as 3x4.
    function text_of(extents) result(text)
        integer(c_int64_t), intent(in) :: extents(:)
        character(:), allocatable :: text
        character(320) :: buffer
        write (buffer, '(*(i0, :, "x"))') extents
        text = trim(buffer)
        if (size(extents) == 0) text = 'a scalar'
        if (size(extents) == 1) text = 'a vector of ' // text
    end function

    ! Without the blanks that pad a Fortran string.
    function c_path(path)
        character(*), intent(in) :: path
        character(len_trim(path) + 1, c_char) :: c_path
        c_path = trim(path) // c_null_char
    end function

    integer(c_int) function op_of(trans)
        character, intent(in), optional :: trans
        op_of = iachar('n')
        if (present(trans)) op_of = iachar(trans)
    end function

    ! The rows and columns of an array. A vector is one column.
    function extents(array)
        type(*), intent(in) :: array(..)
        integer(c_int64_t) :: extents(2)
        integer :: dimension
        extents = 1
        do dimension = 1, min(rank(array), 2)
            extents(dimension) = size(array, dimension, c_int64_t)
        end do
    end function

    integer(c_int64_t) function leading(array)
        type(*), intent(in) :: array(..)
        integer(c_int64_t) :: both(2)
        both = extents(array)
        leading = max(both(1), 1_c_int64_t)
    end function

    function string_at(address) result(text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        text = ''
        if (.not. c_associated(address)) return
        call c_f_pointer(address, letters, [strlen(address)])
        text = transfer(letters, repeat(' ', size(letters)))
    end function

    elemental integer(c_int64_t) function wide(number)
        integer, intent(in) :: number
        wide = number
    end function

    integer function or_else(given, default)
        integer, intent(in), optional :: given
        integer, intent(in) :: default
        or_else = default
        if (present(given)) or_else = given
    end function

    subroutine set_switch(switch, given)
        integer(c_int), intent(inout) :: switch
        logical, intent(in), optional :: given
        if (present(given)) switch = merge(1, 0, given)
    end subroutine
end module
