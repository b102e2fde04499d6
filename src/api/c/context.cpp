#include "api/c/handles.hpp"

using namespace lusolve;
using namespace lusolve::c;

static_assert(LUSOLVE_BACKEND_CUDA == int(BackendKind::cuda) &&
              LUSOLVE_BACKEND_CPU == int(BackendKind::cpu) &&
              LUSOLVE_BY_ROW == int(GridOrder::by_row) &&
              LUSOLVE_BY_HOST == int(GridOrder::by_host) &&
              LUSOLVE_LOG_WARNING == int(LogLevel::warning));

namespace {

ContextOptions context_options_from(const lusolve_context_options& from) {
    require_unused(from.reserved);
    using enum BackendKind;
    using enum GridOrder;
    ContextOptions options{
        .backend = one_of(from.backend, {automatic, cuda, cpu}, "the back end",
                          "LUSOLVE_BACKEND_AUTO, _CUDA or _CPU"),
        .order = one_of(from.order, {by_column, by_row, by_host}, "the grid order",
                        "LUSOLVE_BY_COLUMN, _BY_ROW or _BY_HOST"),
        .timeout = from.timeout,
        .share_gpus = from.share_gpus != 0,
        .max_computing_ranks = from.max_computing_ranks,
        .memory = from.memory};
    if (from.grid_rows != 0 || from.grid_cols != 0) {
        options.grid = GridShape{from.grid_rows, from.grid_cols};
    }
    if (from.gpu != -1) options.gpu = from.gpu;
    if (from.log != nullptr) {
        options.log = [from](LogLevel level, const std::string& text) {
            from.log(int(level), text.c_str(), from.log_data);
        };
    }
    if (from.before_abort != nullptr) {
        options.before_abort = [from](const Error& error) {
            from.before_abort(int(error.status()), error.what(), from.before_abort_data);
        };
    }
    return options;
}

bool mpi_is_running() {
    int started = 0;
    int finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started != 0 && finished == 0;
}

bool reaches_the_others(MPI_Comm comm) {
    if (!mpi_is_running() || comm == MPI_COMM_NULL) return false;
    int is_inter = 0;
    MPI_Comm_test_inter(comm, &is_inter);
    return is_inter == 0;
}

lusolve_traffic traffic_from(const Figures::Traffic& traffic) {
    return {traffic.bytes_sent, traffic.bytes_received, traffic.collectives, traffic.bytes_loaded,
            traffic.bytes_stored};
}

}  // namespace

lusolve_context_options lusolve_context_defaults() {
    return {.timeout = ContextOptions{}.timeout, .gpu = -1};
}

lusolve_status lusolve_context_create(MPI_Comm comm, const lusolve_context_options* options,
                                      lusolve_context** context) {
    return local([&] {
        try {
            lusolve_context*& result = cleared(context);
            ContextOptions chosen =
                context_options_from(options != nullptr ? *options : lusolve_context_defaults());
            const auto ranks = std::make_shared<Ranks>();
            chosen.stop = &ranks->stop;
            ranks->context.emplace(comm, chosen);
            result = new lusolve_context{ranks};
        } catch (const Refusal& refusal) {
            if (reaches_the_others(comm)) share_refusal(comm, refusal);
            throw;
        }
    });
}

lusolve_status lusolve_context_create_fortran(MPI_Fint comm, const lusolve_context_options* options,
                                              lusolve_context** context) {
    // Open MPI aborts a conversion while it is not running, and makes null of an unknown handle.
    MPI_Comm converted = mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL;
    return lusolve_context_create(converted != MPI_Comm{} ? converted : MPI_COMM_NULL, options,
                                  context);
}

void lusolve_context_destroy(lusolve_context* context) {
    if (context != nullptr) context->ranks->context.reset();
    delete context;
}

lusolve_status lusolve_context_inquire(const lusolve_context* context, lusolve_context_info* info) {
    return local([&] {
        const Context& self = context_of(context);
        given(info, "info") = {.rank = self.rank(),
                               .size = self.size(),
                               .backend = int(self.backend()),
                               .grid_rows = self.grid().rows,
                               .grid_cols = self.grid().cols,
                               .grid_row = self.grid_row(),
                               .grid_col = self.grid_col(),
                               .computing_rows = self.computing_grid().rows,
                               .computing_cols = self.computing_grid().cols,
                               .computes = int(self.computes()),
                               .gpu = self.gpu().value_or(-1),
                               .backend_reason = self.backend_reason().c_str()};
    });
}

lusolve_status lusolve_context_local_size(const lusolve_context* context, lusolve_index rows,
                                          lusolve_index cols,
                                          const lusolve_distribution* distribution,
                                          lusolve_index* local_rows, lusolve_index* local_cols) {
    return local([&] {
        const Context& self = context_of(context);
        given(local_rows, "local_rows") = self.local_rows(rows, distribution_from(distribution));
        given(local_cols, "local_cols") = self.local_cols(cols, distribution_from(distribution));
    });
}

lusolve_status lusolve_context_set_stream(lusolve_context* context, void* stream) {
    return local([&] { context_of(context).set_stream(stream); });
}

void lusolve_context_interrupt(lusolve_context* context, int signal_number) {
    if (context != nullptr) context->ranks->stop = signal_number;
}

lusolve_status lusolve_context_figures(const lusolve_context* context, lusolve_figures* figures) {
    return local([&] {
        const Figures now = context_of(context).figures();
        const auto [assemble, read, factor, condition, solve, check, multiply, write] = now.seconds;
        given(figures, "figures") = {
            .seconds = {assemble, read, factor, condition, solve, check, multiply, write},
            .factor_traffic = traffic_from(now.factor_traffic),
            .solve_traffic = traffic_from(now.solve_traffic),
            .memory = now.memory,
            .peak_memory = now.peak_memory};
    });
}

lusolve_status lusolve_context_reset_figures(lusolve_context* context) {
    return local([&] { context_of(context).reset_figures(); });
}

lusolve_status lusolve_context_start_trace(lusolve_context* context) {
    return collective(ranks_of(context), [&] { context_of(context).start_trace(); });
}

lusolve_status lusolve_context_write_trace(lusolve_context* context, const char* path) {
    return collective(ranks_of(context), [&] { context_of(context).write_trace(path_from(path)); });
}
