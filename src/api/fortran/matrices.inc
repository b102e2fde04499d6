! What a matrix can do whatever its type.
module lusolve_matrices
    use lusolve_handles
    implicit none
    private
    public :: lusolve_create, lusolve_wrap, lusolve_submatrix, lusolve_destroy, lusolve_inquire, &
              lusolve_copy, lusolve_global_row, lusolve_global_col, lusolve_local_row, &
              lusolve_local_col, lusolve_copy_between, lusolve_load, lusolve_save

    interface lusolve_create
        module procedure create
    end interface

    interface lusolve_wrap
        module procedure wrap_address
    end interface

    interface lusolve_destroy
        module procedure destroy
    end interface

    interface lusolve_inquire
        module procedure inquire
    end interface

    interface lusolve_load
        module procedure load, load_from
    end interface

    interface lusolve_save
        module procedure save
    end interface

contains

    ! Collective. Zeros, in the back end's memory.
    subroutine create(a, context, type, rows, cols, distribution, stat)
        type(lusolve_matrix), intent(inout) :: a
        type(lusolve_context), intent(in) :: context
        integer, intent(in) :: type, rows, cols
        type(lusolve_distribution), intent(in), optional :: distribution
        integer, intent(out), optional :: stat
        type(c_ptr) :: made
        call matrix_destroy(displaced(a))
        call finish(matrix_create(handle_of(context), type, wide(rows), wide(cols), distribution, &
                                  made), stat)
        a%key = key_to(made)
        a%rank = context%rank
    end subroutine

    ! For memory that is no Fortran array, such as a device's.
    subroutine wrap_address(a, context, rows, cols, distribution, address, type, ld, location, stat)
        type(lusolve_matrix), intent(inout) :: a
        type(lusolve_context), intent(in) :: context
        integer, intent(in) :: rows, cols, type, ld, location
        type(lusolve_distribution), intent(in) :: distribution
        type(c_ptr), intent(in) :: address
        integer, intent(out), optional :: stat
        type(c_ptr) :: made
        call matrix_destroy(displaced(a))
        call finish(matrix_wrap(handle_of(context), type, wide(rows), wide(cols), distribution, &
                                address, wide(ld), location, made), stat)
        a%key = key_to(made)
        a%rank = context%rank
    end subroutine

    ! The `rows` x `cols` entries of `a` from (`row`, `col`) on, in the same storage.
    subroutine lusolve_submatrix(part, a, row, col, rows, cols, stat)
        type(lusolve_matrix), intent(inout) :: part
        type(lusolve_matrix), intent(in) :: a
        integer, intent(in) :: row, col, rows, cols
        integer, intent(out), optional :: stat
        type(c_ptr) :: made
        call matrix_destroy(displaced(part))
        call finish(matrix_submatrix(handle_of(a), wide(row) - 1, wide(col) - 1, wide(rows), &
                                     wide(cols), made), stat)
        part%key = key_to(made)
        part%rank = a%rank
    end subroutine

    subroutine destroy(a)
        type(lusolve_matrix), intent(inout) :: a
        call matrix_destroy(withdrawn(a))
    end subroutine

    subroutine inquire(a, type, rows, cols, distribution, location, address, ld, local_rows, &
                       local_cols, stat)
        type(lusolve_matrix), intent(in) :: a
        integer, intent(out), optional :: type, rows, cols, location, ld, local_rows, local_cols
        type(lusolve_distribution), intent(out), optional :: distribution
        type(c_ptr), intent(out), optional :: address
        integer, intent(out), optional :: stat
        type(matrix_info) :: info

        call finish(matrix_inquire(handle_of(a), info), stat)
        if (present(type)) type = info%type
        if (present(rows)) rows = int(info%rows)
        if (present(cols)) cols = int(info%cols)
        if (present(distribution)) distribution = info%distribution
        if (present(location)) location = info%location
        if (present(address)) address = info%data
        if (present(ld)) ld = int(info%ld)
        if (present(local_rows)) local_rows = int(info%local_rows)
        if (present(local_cols)) local_cols = int(info%local_cols)
    end subroutine

    ! Collective.
    subroutine lusolve_copy(from, to, stat)
        type(lusolve_matrix), intent(in) :: from, to
        integer, intent(out), optional :: stat
        call finish(matrix_copy(handle_of(from), handle_of(to)), stat)
    end subroutine

    ! Collective over `context`. A rank leaves out a matrix whose context it is not in.
    subroutine lusolve_copy_between(context, from, to, stat)
        type(lusolve_context), intent(in) :: context
        type(lusolve_matrix), intent(in), optional :: from, to
        integer, intent(out), optional :: stat
        type(c_ptr) :: handles(2)
        handles = c_null_ptr
        if (present(from)) handles(1) = handle_of(from)
        if (present(to)) handles(2) = handle_of(to)
        call finish(matrix_copy_between(handle_of(context), handles(1), handles(2)), stat)
    end subroutine

    ! Collective, as are the next two. Makes a matrix of the file's shape.
    subroutine load(a, context, type, path, order, decimal, stat)
        type(lusolve_matrix), intent(inout) :: a
        type(lusolve_context), intent(in) :: context
        integer, intent(in) :: type
        character(*), intent(in) :: path
        integer, intent(in), optional :: order, decimal
        integer, intent(out), optional :: stat
        type(c_ptr) :: made
        call matrix_destroy(displaced(a))
        call finish(matrix_load(handle_of(context), type, c_path(path), &
                                file_options(or_else(order, 0), or_else(decimal, 0)), made), stat)
        a%key = key_to(made)
        a%rank = context%rank
    end subroutine

    subroutine load_from(a, path, order, decimal, stat)
        type(lusolve_matrix), intent(in) :: a
        character(*), intent(in) :: path
        integer, intent(in), optional :: order, decimal
        integer, intent(out), optional :: stat
        call finish(matrix_load_from(handle_of(a), c_path(path), &
                                     file_options(or_else(order, 0), or_else(decimal, 0))), stat)
    end subroutine

    ! An HDF5 dataset is in Fortran's order by default.
    subroutine save(a, path, order, stat)
        type(lusolve_matrix), intent(in) :: a
        character(*), intent(in) :: path
        integer, intent(in), optional :: order
        integer, intent(out), optional :: stat
        call finish(matrix_save(handle_of(a), c_path(path), &
                                file_options(or_else(order, lusolve_order_fortran))), stat)
    end subroutine

    ! These four give 0 for an index that this rank does not hold, or that is out of range.

    integer function lusolve_global_row(a, local)
        type(lusolve_matrix), intent(in) :: a
        integer, intent(in) :: local
        lusolve_global_row = mapped(matrix_global_row, a, local)
    end function

    integer function lusolve_global_col(a, local)
        type(lusolve_matrix), intent(in) :: a
        integer, intent(in) :: local
        lusolve_global_col = mapped(matrix_global_col, a, local)
    end function

    integer function lusolve_local_row(a, global)
        type(lusolve_matrix), intent(in) :: a
        integer, intent(in) :: global
        lusolve_local_row = mapped(matrix_local_row, a, global)
    end function

    integer function lusolve_local_col(a, global)
        type(lusolve_matrix), intent(in) :: a
        integer, intent(in) :: global
        lusolve_local_col = mapped(matrix_local_col, a, global)
    end function

    integer function mapped(map, a, from)
        procedure(matrix_global_row) :: map
        type(lusolve_matrix), intent(in) :: a
        integer, intent(in) :: from
        integer(c_int64_t) :: to
        mapped = 0
        if (map(handle_of(a), wide(from) - 1, to) == lusolve_ok) mapped = int(to) + 1
    end function
end module
