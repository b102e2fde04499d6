#include "scalapack/session.hpp"

#include <memory>

#include "scalapack/messages.hpp"

namespace lusolve::scalapack {
namespace {

void require_mpi(int code) {
    if (code != MPI_SUCCESS) throw Error(Status::resource, "MPI cannot keep an attribute");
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
      cpu_(grid.communicator(), options_for(BackendKind::cpu)) {}

ContextOptions Session::options_for(BackendKind backend) const {
    return {.backend = backend,
            .grid = grid_.shape,
            .order = GridOrder::by_row,
            .timeout = settings_.timeout,
            .share_gpus = backend != BackendKind::cpu && settings_.share_gpus,
            .log = [](LogLevel level, const std::string& text) {
                if (level == LogLevel::warning) warn(text);
            }};
}

Context* Session::gpus_for(const Call& call, BackendKind backend, std::string& why_not) {
    if (backend == BackendKind::cpu) {
        why_not = "LUSOLVE_BACKEND says so";
        return nullptr;
    }
    if (backend == BackendKind::automatic && !policy_.prefers_gpus(call)) {
        why_not = "a GPU would not gain";
        return nullptr;
    }
    if (!gpus_ && !why_no_gpus_) start_gpus(backend);
    why_not = why_no_gpus_.value_or("");
    return gpus_ ? &*gpus_ : nullptr;
}

void Session::start_gpus(BackendKind backend) {
    try {
        Context context(grid_.communicator(), options_for(backend));
        if (context.backend() != BackendKind::cuda) return give_up_gpus(context.backend_reason());
        policy_.note_started(context.computing_grid().rows * context.computing_grid().cols);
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
