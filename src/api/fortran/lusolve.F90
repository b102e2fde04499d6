! Dense LU over MPI, on GPUs or CPUs: the Fortran 2018 interface, on top of the C one.
! Compiling this one file gives the module `lusolve`.
!
! Rows, columns and pivots count from 1; ranks and grid coordinates count from 0, as in MPI.
! Each subroutine that can fail takes an optional `stat`. Without it, a failure prints its message
! and stops the program, with the status as the exit code.
!
! A subroutine that makes a handle first destroys what the variable holds, unless that was assigned
! to another, as in `keep(i) = lu`. Other copies, in whole arrays and types, are then empty.

#include "binding.inc"
#include "handles.inc"
#include "contexts.inc"
#include "matrices.inc"
#include "assembly.inc"
#include "products.inc"
#include "factors.inc"

module lusolve_entries_s
#define SCALAR real(c_float)
#define TYPE_CODE lusolve_float
#include "entries.inc"
end module

module lusolve_entries_d
#define SCALAR real(c_double)
#define TYPE_CODE lusolve_double
#include "entries.inc"
end module

module lusolve_entries_c
#define SCALAR complex(c_float_complex)
#define TYPE_CODE lusolve_complex_float
#include "entries.inc"
end module

module lusolve_entries_z
#define SCALAR complex(c_double_complex)
#define TYPE_CODE lusolve_complex_double
#include "entries.inc"
end module

module lusolve
    use lusolve_constants
    use lusolve_binding, only: lusolve_distribution, lusolve_error_bounds, lusolve_solve_report, &
                               lusolve_block, lusolve_figures, lusolve_seconds, lusolve_traffic
    use lusolve_handles, only: lusolve_context, lusolve_matrix, lusolve_lu, lusolve_assembler, &
                               lusolve_message, assignment(=)
    use lusolve_contexts
    use lusolve_matrices
    use lusolve_assembly, only: lusolve_fill_on_device, lusolve_assemble, lusolve_zero
    use lusolve_products
    use lusolve_factors
    ! A generic name cannot tell subroutines apart by their arguments.
    use lusolve_entries_s, lusolve_fill_blocks_s => fill_blocks
    use lusolve_entries_d, lusolve_fill_blocks_d => fill_blocks
    use lusolve_entries_c, lusolve_fill_blocks_c => fill_blocks
    use lusolve_entries_z, lusolve_fill_blocks_z => fill_blocks
    implicit none
end module
