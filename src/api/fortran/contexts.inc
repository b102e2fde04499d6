module lusolve_contexts
    use mpi_f08, only: MPI_Comm
    use lusolve_handles
    implicit none
    private
    public :: lusolve_create, lusolve_destroy, lusolve_inquire, lusolve_local_shape, &
              lusolve_set_stream, lusolve_interrupt, lusolve_reset_figures, lusolve_start_trace, &
              lusolve_write_trace

    ! Collective. Takes a communicator of `mpi` or of `mpi_f08`.
    interface lusolve_create
        module procedure create, create_f08
    end interface

    interface lusolve_destroy
        module procedure destroy
    end interface

    interface lusolve_inquire
        module procedure inquire
    end interface

    abstract interface
        ! `code` is the level of a line for the log, or the status of a diagnosis.
        subroutine listener(code, text)
            integer, intent(in) :: code
            character(*), intent(in) :: text
        end subroutine
    end interface

contains

    subroutine create(context, comm, backend, grid, order, timeout, gpu, share_gpus, &
                      max_computing_ranks, log, before_abort, stat, memory)
        type(lusolve_context), intent(inout) :: context
        integer, intent(in) :: comm
        integer, intent(in), optional :: backend, grid(2), order, gpu, max_computing_ranks
        real(c_double), intent(in), optional :: timeout, memory
        logical, intent(in), optional :: share_gpus
        procedure(listener), optional :: log, before_abort
        integer, intent(out), optional :: stat
        type(context_options) :: options
        type(c_ptr) :: made

        options = context_defaults()
        if (present(backend)) options%backend = backend
        if (present(grid)) options%grid = grid
        if (present(order)) options%order = order
        if (present(timeout)) options%timeout = timeout
        if (present(gpu)) options%gpu = gpu
        call set_switch(options%share_gpus, share_gpus)
        if (present(max_computing_ranks)) options%max_computing_ranks = max_computing_ranks
        if (present(memory)) options%memory = memory
        call set_listener(options%log, options%log_data, log)
        call set_listener(options%before_abort, options%before_abort_data, before_abort)
        call context_destroy(displaced(context))
        call finish(context_create(comm, options, made), stat)
        context%key = key_to(made)
        if (context%key /= 0) call inquire(context, rank=context%rank)
    end subroutine

    subroutine create_f08(context, comm, backend, grid, order, timeout, gpu, share_gpus, &
                          max_computing_ranks, log, before_abort, stat, memory)
        type(lusolve_context), intent(inout) :: context
        type(MPI_Comm), intent(in) :: comm
        integer, intent(in), optional :: backend, grid(2), order, gpu, max_computing_ranks
        real(c_double), intent(in), optional :: timeout, memory
        logical, intent(in), optional :: share_gpus
        procedure(listener), optional :: log, before_abort
        integer, intent(out), optional :: stat
        call create(context, comm%MPI_VAL, backend, grid, order, timeout, gpu, share_gpus, &
                    max_computing_ranks, log, before_abort, stat, memory)
    end subroutine

    ! The caller's procedure travels as the C callback's data.
    subroutine set_listener(callback, data, listen)
        type(c_funptr), intent(inout) :: callback
        type(c_ptr), intent(inout) :: data
        procedure(listener), optional :: listen
        if (.not. present(listen)) return
        callback = c_funloc(relay_text)
        data = transfer(c_funloc(listen), data)
    end subroutine

    subroutine relay_text(code, text, data) bind(c, name='')
        integer(c_int), value :: code
        type(c_ptr), value :: text, data
        procedure(listener), pointer :: listen
        call c_f_procpointer(transfer(data, c_null_funptr), listen)
        call listen(code, string_at(text))
    end subroutine

    subroutine destroy(context)
        type(lusolve_context), intent(inout) :: context
        call context_destroy(withdrawn(context))
    end subroutine

    ! `place` is this rank's row and column on `grid`.
    subroutine inquire(context, rank, ranks, backend, backend_reason, grid, place, computing_grid, &
                       computes, gpu, stat, figures)
        type(lusolve_context), intent(in) :: context
        integer, intent(out), optional :: rank, ranks, backend, grid(2), place(2)
        integer, intent(out), optional :: computing_grid(2), gpu, stat
        character(:), allocatable, intent(out), optional :: backend_reason
        logical, intent(out), optional :: computes
        type(lusolve_figures), intent(out), optional :: figures
        type(context_info) :: info
        integer(c_int) :: status

        status = context_inquire(handle_of(context), info)
        if (present(figures)) status = context_figures(handle_of(context), figures)
        call finish(status, stat)
        if (present(rank)) rank = info%rank
        if (present(ranks)) ranks = info%size
        if (present(backend)) backend = info%backend
        if (present(backend_reason)) backend_reason = string_at(info%backend_reason)
        if (present(grid)) grid = info%grid
        if (present(place)) place = info%place
        if (present(computing_grid)) computing_grid = info%computing_grid
        if (present(computes)) computes = info%computes /= 0
        if (present(gpu)) gpu = info%gpu
    end subroutine

    ! The shape of this rank's array for a matrix that is to be wrapped (NUMROC).
    subroutine lusolve_local_shape(context, rows, cols, distribution, local_rows, local_cols, stat)
        type(lusolve_context), intent(in) :: context
        integer, intent(in) :: rows, cols
        type(lusolve_distribution), intent(in) :: distribution
        integer, intent(out) :: local_rows, local_cols
        integer, intent(out), optional :: stat
        integer(c_int64_t) :: m, n
        m = 0
        n = 0
        call finish(context_local_size(handle_of(context), wide(rows), wide(cols), distribution, &
                                       m, n), stat)
        local_rows = int(m)
        local_cols = int(n)
    end subroutine

    subroutine lusolve_set_stream(context, stream, stat)
        type(lusolve_context), intent(in) :: context
        type(c_ptr), intent(in) :: stream
        integer, intent(out), optional :: stat
        call finish(context_set_stream(handle_of(context), stream), stat)
    end subroutine

    subroutine lusolve_reset_figures(context, stat)
        type(lusolve_context), intent(in) :: context
        integer, intent(out), optional :: stat
        call finish(context_reset_figures(handle_of(context)), stat)
    end subroutine

    ! Collective, as is the next.
    subroutine lusolve_start_trace(context, stat)
        type(lusolve_context), intent(in) :: context
        integer, intent(out), optional :: stat
        call finish(context_start_trace(handle_of(context)), stat)
    end subroutine

    subroutine lusolve_write_trace(context, path, stat)
        type(lusolve_context), intent(in) :: context
        character(*), intent(in) :: path
        integer, intent(out), optional :: stat
        call finish(context_write_trace(handle_of(context), c_path(path)), stat)
    end subroutine

    subroutine lusolve_interrupt(context, signal_number)
        type(lusolve_context), intent(in) :: context
        integer, intent(in) :: signal_number
        call context_interrupt(handle_of(context), signal_number)
    end subroutine
end module
