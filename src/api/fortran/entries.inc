! The body of a module: what a matrix does with Fortran's own numbers and arrays of type SCALAR.
    use lusolve_handles
    use lusolve_assembly, only: add_block
    implicit none
    private
    public :: lusolve_wrap, lusolve_fill, lusolve_scatter, lusolve_gather, lusolve_local_entries, &
              lusolve_add, fill_blocks

    interface lusolve_wrap
        module procedure wrap
    end interface

    interface lusolve_fill
        module procedure fill
    end interface

    interface lusolve_scatter
        module procedure scatter
    end interface

    interface lusolve_gather
        module procedure gather
    end interface

    interface lusolve_local_entries
        module procedure local_entries
    end interface

    interface lusolve_add
        module procedure add
    end interface

    abstract interface
        subroutine block_filler(rows, cols, block)
            import
            integer, intent(in) :: rows(:), cols(:)
            SCALAR, intent(inout) :: block(:, :)
        end subroutine

        SCALAR function entry_function(i, j)
            import
            integer, intent(in) :: i, j
        end function
    end interface

contains

    ! The caller's own contiguous array, which needs the attribute `target` or `pointer`.
    subroutine wrap(a, context, rows, cols, distribution, local, stat)
        type(lusolve_matrix), intent(inout) :: a
        type(lusolve_context), intent(in) :: context
        integer, intent(in) :: rows, cols
        type(lusolve_distribution), intent(in) :: distribution
        SCALAR, pointer, intent(in) :: local(:, :)
        integer, intent(out), optional :: stat
        integer(c_int64_t) :: m, n
        integer(c_int) :: status
        type(c_ptr) :: made

        call matrix_destroy(displaced(a))
        made = c_null_ptr
        status = context_local_size(handle_of(context), wide(rows), wide(cols), distribution, m, n)
        if (status == lusolve_ok) status = check_local(local, m, n)
        if (status == lusolve_ok) then
            status = matrix_wrap(handle_of(context), TYPE_CODE, wide(rows), wide(cols), &
                                 distribution, address_of(local), leading(local), lusolve_host, made)
        end if
        call finish(status, stat)
        a%key = key_to(made)
        a%rank = context%rank
    end subroutine

    integer(c_int) function check_local(local, m, n) result(status)
        SCALAR, pointer, intent(in) :: local(:, :)
        integer(c_int64_t), intent(in) :: m, n
        status = lusolve_ok
        if (.not. associated(local)) then
            status = refused('the array is not associated')
        else if (min(m, n) > 0 .and. any(shape(local) < [m, n])) then
            status = refused('the array is ' // text_of(shape(local, c_int64_t)) // &
                             ', and cannot hold this rank''s part of the matrix, which is ' // &
                             text_of([m, n]))
        else if (min(m, n) > 0 .and. .not. is_contiguous(local)) then
            status = refused('the array is not contiguous')
        end if
    end function

    ! Collective. Each rank calls `entry` for what it holds.
    subroutine fill(a, entry, stat)
        type(lusolve_matrix), intent(in) :: a
        procedure(entry_function) :: entry
        integer, intent(out), optional :: stat
        call finish(matrix_fill(handle_of(a), TYPE_CODE, c_funloc(relay_entry), &
                                transfer(c_funloc(entry), c_null_ptr)), stat)
    end subroutine

    integer(c_int) function relay_entry(i, j, value, data) bind(c, name='')
        integer(c_int64_t), value :: i, j
        SCALAR, intent(out) :: value
        type(c_ptr), value :: data
        procedure(entry_function), pointer :: entry
        call c_f_procpointer(transfer(data, c_null_funptr), entry)
        value = entry(int(i) + 1, int(j) + 1)
        relay_entry = 0
    end function

    ! Collective. The same by blocks, which begin as zeros. With `threads`, `fill` must be recursive.
    subroutine fill_blocks(a, fill, threads, block, stat)
        type(lusolve_matrix), intent(in) :: a
        procedure(block_filler) :: fill
        integer, intent(in), optional :: threads, block
        integer, intent(out), optional :: stat
        call finish(matrix_fill_blocks(handle_of(a), TYPE_CODE, c_funloc(relay_block), &
                                       transfer(c_funloc(fill), c_null_ptr), or_else(threads, 0), &
                                       wide(or_else(block, 0))), stat)
    end subroutine

    recursive integer(c_int) function relay_block(block, data) bind(c, name='')
        type(lusolve_block), intent(in) :: block
        type(c_ptr), value :: data
        procedure(block_filler), pointer :: fill
        integer(c_int64_t), pointer :: rows(:), cols(:)
        SCALAR, pointer :: padded(:, :)
        call c_f_procpointer(transfer(data, c_null_funptr), fill)
        call c_f_pointer(block%rows, rows, [block%row_count])
        call c_f_pointer(block%cols, cols, [block%col_count])
        call c_f_pointer(block%data, padded, [block%ld, block%col_count])
        call fill(int(rows) + 1, int(cols) + 1, padded(:block%row_count, :))
        relay_block = 0
    end function

    ! a(rows, cols) = a(rows, cols) + block, for the matrix that is being assembled. A failure is
    ! lusolve_assemble's to report, so `stat` only tells that there is no use in going on.
    subroutine add(assembler, rows, cols, block, stat)
        type(lusolve_assembler), intent(in) :: assembler
        integer, intent(in) :: rows(:), cols(:)
        SCALAR, intent(in), contiguous, target :: block(:, :)
        integer, intent(out), optional :: stat
        integer(c_int) :: status
        status = add_block(assembler, rows, cols, TYPE_CODE, address_of(block), extents(block))
        if (present(stat)) stat = status
    end subroutine

    ! Collective. `whole` has one or two dimensions, and may be empty on all ranks but `root` (0).
    subroutine scatter(a, whole, root, stat)
        type(lusolve_matrix), intent(in) :: a
        SCALAR, intent(in), contiguous, target :: whole(..)
        integer, intent(in), optional :: root
        integer, intent(out), optional :: stat
        call finish(move(matrix_scatter, a, whole, or_else(root, 0)), stat)
    end subroutine

    subroutine gather(a, whole, root, stat)
        type(lusolve_matrix), intent(in) :: a
        SCALAR, intent(inout), contiguous, target :: whole(..)
        integer, intent(in), optional :: root
        integer, intent(out), optional :: stat
        call finish(move(matrix_gather, a, whole, or_else(root, 0)), stat)
    end subroutine

    integer(c_int) function move(how, a, whole, root) result(status)
        procedure(matrix_scatter) :: how
        type(lusolve_matrix), intent(in) :: a
        SCALAR, target :: whole(..)
        integer, intent(in) :: root
        status = check_whole(a, whole, root)
        if (status /= lusolve_ok) return
        status = how(handle_of(a), TYPE_CODE, address_of(whole), leading(whole), root)
    end function

    ! Points at this rank's entries of a matrix in host memory.
    subroutine local_entries(a, local, stat)
        type(lusolve_matrix), intent(in) :: a
        SCALAR, pointer, intent(out) :: local(:, :)
        integer, intent(out), optional :: stat
        SCALAR, pointer :: padded(:, :)
        SCALAR, target, save :: nothing(0)
        type(matrix_info) :: info
        integer(c_int) :: status

        nullify (local)
        status = matrix_inquire(handle_of(a), info)
        if (status == lusolve_ok) then
            if (info%type /= TYPE_CODE .or. info%location /= lusolve_host) then
                status = refused('the matrix is not of the pointer''s type, or not in host memory')
            else if (min(info%local_rows, info%local_cols) == 0) then
                local(1:info%local_rows, 1:info%local_cols) => nothing
            else
                call c_f_pointer(info%data, padded, [info%ld, info%local_cols])
                local => padded(:info%local_rows, :)
            end if
        end if
        call finish(status, stat)
    end subroutine

    type(c_ptr) function address_of(array)
        SCALAR, target :: array(..)
        address_of = c_null_ptr
        if (size(array, kind=c_int64_t) > 0) address_of = c_loc(array)
    end function

#undef SCALAR
#undef TYPE_CODE
