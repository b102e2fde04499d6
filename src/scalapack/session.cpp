#include "scalapack/session.hpp"

#include <algorithm>

#include "scalapack/messages.hpp"

namespace lusolve::scalapack {
namespace {

void require_mpi(int code) {
    if (code != MPI_SUCCESS) throw Error(Status::resource, "MPI cannot set up the grid's session");
}

int make_session_key() {
    const auto on_delete = [](MPI_Comm, int, void* session, void*) {
        delete static_cast<Session*>(session);
        return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    require_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr));
    return key;
}

}  // namespace

Session& Session::of(const Grid& grid) {
    static const int key = make_session_key();
    void* session = nullptr;
    int found = 0;
    require_mpi(MPI_Comm_get_attr(grid.communicator(), key, static_cast<void*>(&session), &found));
    if (found == 0) {
        session = new Session(grid);
        require_mpi(MPI_Comm_set_attr(grid.communicator(), key, session));
    }
    return *static_cast<Session*>(session);
}

Session::Session(const Grid& grid)
    : grid_(grid),
      settings_(read_settings()),
      policy_(grid.shape.rows * grid.shape.cols),
      cpu_(grid.communicator(), options_for(BackendKind::cpu)) {
    // Netlib's BLACS numbers a grid's ranks row by row, but its interface does not promise that.
    const auto places = cpu_.all_gather({grid.rank() - cpu_.rank()});
    if (std::ranges::all_of(places, [](const auto& offset) { return offset.front() == 0; })) return;
    require_mpi(MPI_Comm_split(grid.communicator(), 0, grid.rank(), &reordered_));
    cpu_ = Context(reordered_, options_for(BackendKind::cpu));
}

Session::~Session() {
    if (reordered_ != MPI_COMM_NULL) MPI_Comm_free(&reordered_);
}

ContextOptions Session::options_for(BackendKind backend) const {
    return {.backend = backend,
            .grid = grid_.shape,
            .order = GridOrder::by_row,
            .timeout = settings_.timeout,
            .gpu = settings_.gpu,
            .share_gpus = backend != BackendKind::cpu && settings_.share_gpus,
            .log =
                [](LogLevel level, const std::string& text) {
                    if (level == LogLevel::warning) warn(text);
                },
            .memory = backend != BackendKind::cpu || settings_.backend == BackendKind::cpu
                          ? settings_.memory
                          : 0};
}

Context* Session::gpus_for(const Call& call, BackendKind backend, std::string& why_not) {
    if (backend == BackendKind::cpu) {
        why_not = "LUSOLVE_BACKEND says so";
        return nullptr;
    }
    const auto gains = [&] { return backend == BackendKind::cuda || policy_.prefers_gpus(call); };
    why_not = "a GPU would not gain";
    if (!gains()) return nullptr;
    if (!gpus_ && !why_no_gpus_) start_gpus(backend);
    if (!gpus_) why_not = why_no_gpus_.value_or("");
    return gpus_ && gains() ? &*gpus_ : nullptr;  // by now with the cards' own rates
}

void Session::start_gpus(BackendKind backend) {
    try {
        Context context(reordered_ != MPI_COMM_NULL ? reordered_ : grid_.communicator(),
                        options_for(backend));
        if (context.backend() != BackendKind::cuda) return give_up_gpus(context.backend_reason());
        policy_.note_started(context.computing_grid().rows * context.computing_grid().cols,
                             context.gpu_flops(true), context.gpu_flops(false));
        gpus_ = std::move(context);
    } catch (const Error& error) {
        if (backend == BackendKind::cuda) throw;
        if (grid_.rank() == 0) warn(std::string("cannot start the GPUs: ") + error.what());
        give_up_gpus(error.what());
    }
}

void Session::give_up_gpus(const std::string& why) {
    gpus_.reset();
    why_no_gpus_ = why;
}

}  // namespace lusolve::scalapack
