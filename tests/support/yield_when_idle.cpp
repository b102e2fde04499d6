// Preloaded under MPICH, which polls without a pause. With more ranks than cores, each message
// would otherwise cost a slice of the scheduler's time.

#include <cerrno>
#include <string_view>

#include <dlfcn.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" unsigned ucp_worker_progress(void* worker) {
    static const auto real = reinterpret_cast<unsigned (*)(void*)>(dlsym(RTLD_NEXT, __func__));
    static unsigned idle_polls = 0;
    const unsigned events = real(worker);
    if (events == 0 && ++idle_polls % 16 == 0) sched_yield();
    return events;
}

/// Its launcher gives each rank a session, and Linux lets a process yield only within its own.
extern "C" pid_t setsid() noexcept {
    if (!std::string_view(program_invocation_short_name).starts_with("hydra_pmi_proxy")) {
        return pid_t(syscall(SYS_setsid));
    }
    return setpgid(0, 0) == 0 ? getpid() : -1;
}
