! The ways to assemble a matrix that do not depend on its type. All but `add_block` are collective.
module lusolve_assembly
    use lusolve_handles
    implicit none
    private
    public :: lusolve_fill_on_device, lusolve_assemble, lusolve_zero, add_block

    abstract interface
        ! The block's entries and its indices, which have 64 bits and count from 1, are on the GPU.
        subroutine device_filler(block, stream)
            import
            type(lusolve_block), intent(in) :: block
            type(c_ptr), intent(in) :: stream
        end subroutine

        subroutine block_adder(assembler)
            import
            type(lusolve_assembler), intent(in) :: assembler
        end subroutine
    end interface

contains

    subroutine lusolve_fill_on_device(a, fill, stat)
        type(lusolve_matrix), intent(in) :: a
        procedure(device_filler) :: fill
        integer, intent(out), optional :: stat
        call finish(matrix_fill_on_device(handle_of(a), c_funloc(relay_device_block), &
                                          transfer(c_funloc(fill), c_null_ptr)), stat)
    end subroutine

    integer(c_int) function relay_device_block(block, stream, data) bind(c, name='')
        type(lusolve_block), intent(in) :: block
        type(c_ptr), value :: stream, data
        procedure(device_filler), pointer :: fill
        call c_f_procpointer(transfer(data, c_null_funptr), fill)
        call fill(block, stream)
        relay_device_block = 0
    end function

    ! Each rank calls `add_blocks` once, which calls `lusolve_add` for any blocks.
    subroutine lusolve_assemble(a, add_blocks, stat)
        type(lusolve_matrix), intent(in) :: a
        procedure(block_adder) :: add_blocks
        integer, intent(out), optional :: stat
        call finish(matrix_assemble(handle_of(a), c_funloc(relay_assembler), &
                                    transfer(c_funloc(add_blocks), c_null_ptr)), stat)
    end subroutine

    integer(c_int) function relay_assembler(handle, data) bind(c, name='')
        type(c_ptr), value :: handle, data
        procedure(block_adder), pointer :: add_blocks
        call c_f_procpointer(transfer(data, c_null_funptr), add_blocks)
        call add_blocks(lusolve_assembler(handle))
        relay_assembler = 0
    end function

    ! `entries` is the address of an array with those `bounds`.
    integer(c_int) function add_block(assembler, rows, cols, type, entries, bounds) result(status)
        type(lusolve_assembler), intent(in) :: assembler
        integer, intent(in) :: rows(:), cols(:), type
        type(c_ptr), intent(in) :: entries
        integer(c_int64_t), intent(in) :: bounds(2)
        integer(c_int64_t), target :: indices(size(rows) + size(cols) + 1)
        type(lusolve_block) :: block

        indices(:size(rows)) = wide(rows) - 1
        indices(size(rows) + 1:size(indices) - 1) = wide(cols) - 1
        block = lusolve_block(size(rows), size(cols), c_loc(indices), &
                              c_loc(indices(size(rows) + 1)), entries, bounds(1))
        if (any(bounds < [block%row_count, block%col_count])) block%data = c_null_ptr
        status = assembler_add(assembler%handle, type, block)
    end function

    subroutine lusolve_zero(a, stat)
        type(lusolve_matrix), intent(in) :: a
        integer, intent(out), optional :: stat
        call finish(matrix_zero(handle_of(a)), stat)
    end subroutine
end module
