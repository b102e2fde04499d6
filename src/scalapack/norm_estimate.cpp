// ScaLAPACK 2.2's PSLACON and PDLACON read EST before they set it, and P?GERFS gives them whatever
// was on the stack. Its ranks then take different paths and hang. What the drop-in leaves there
// would break programs that were lucky without it, so it clears EST on the way.
#include <dlfcn.h>

namespace {

/// A ScaLAPACK that was opened with `dlopen` may be visible only to itself, and so to `caller`.
void* find_original(const char* name, const void* caller) {
    if (void* const next = dlsym(RTLD_NEXT, name)) return next;
    Dl_info library{};
    dladdr(caller, &library);
    return dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

template <class Real>
void estimate(const char* name, const void* caller, int* n, Real* v, int* iv, int* jv, int* descv,
              Real* x, int* ix, int* jx, int* descx, int* isgn, Real* est, int* kase) {
    using Original =
        void(int*, Real*, int*, int*, int*, Real*, int*, int*, int*, int*, Real*, int*);
    static auto* const original = reinterpret_cast<Original*>(find_original(name, caller));
    if (*kase == 0) *est = 0;
    original(n, v, iv, jv, descv, x, ix, jx, descx, isgn, est, kase);
}

}  // namespace

// The loader finds a name with a version that is not its default, but the linker does not. So a
// static ScaLAPACK keeps its own routine, which could not be reached from here.
#define CLEAR_ESTIMATE(name, Real)                                                                \
    extern "C" [[gnu::visibility("default")]] void lusolve_##name(                                \
        int* n, Real* v, int* iv, int* jv, int* descv, Real* x, int* ix, int* jx, int* descx,     \
        int* isgn, Real* est, int* kase) {                                                        \
        estimate(#name, __builtin_return_address(0), n, v, iv, jv, descv, x, ix, jx, descx, isgn, \
                 est, kase);                                                                      \
    }                                                                                             \
    __asm__(".symver lusolve_" #name ", " #name "@LUSOLVE");

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming): ScaLAPACK's names
CLEAR_ESTIMATE(pslacon_, float)
CLEAR_ESTIMATE(pdlacon_, double)
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)
