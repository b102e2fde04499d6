#include "commands/bench/contender.hpp"

namespace lusolve::bench {

template <class T>
std::unique_ptr<Contender<T>> make_scalapack(GridShape /*grid*/, Index /*n*/, Index /*block*/) {
    return nullptr;
}

#define INSTANTIATE(T) \
    template std::unique_ptr<Contender<T>> make_scalapack(GridShape, Index, Index);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::bench
