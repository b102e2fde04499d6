#include "commands/bench/contender.hpp"

namespace lusolve::bench {

template <class T>
std::unique_ptr<Contender<T>> make_cusolver(Engine& /*engine*/, DeviceMatrix<T>& /*A*/,
                                            bool /*irs*/) {
    return nullptr;
}

#define INSTANTIATE(T) \
    template std::unique_ptr<Contender<T>> make_cusolver(Engine&, DeviceMatrix<T>&, bool);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::bench
