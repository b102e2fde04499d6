// Preloaded under MPICH on UCX, which polls without a pause. With more ranks than cores, each
// message would otherwise cost a slice of the scheduler's time.

#include <dlfcn.h>
#include <sched.h>

extern "C" unsigned ucp_worker_progress(void* worker) {
    static const auto real = reinterpret_cast<unsigned (*)(void*)>(dlsym(RTLD_NEXT, __func__));
    const unsigned events = real(worker);
    if (events == 0) sched_yield();
    return events;
}
