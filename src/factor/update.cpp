#include "factor/update.hpp"

#include "factor/emulated_update.hpp"

namespace lusolve {

template <class T>
std::unique_ptr<Update<T>> make_update(Engine& engine, UpdateShape shape, UpdateMethod method) {
    if (method.depth > 0 && shape.rows > 0 && shape.columns > 0) {
        return std::make_unique<EmulatedUpdate<T>>(engine, shape, method);
    }
    return std::make_unique<NativeUpdate<T>>(engine, shape.native_scratch);
}

template <class T>
double update_bytes(const Tuning& tuning, UpdateShape shape, Index depth) {
    return EmulatedUpdate<T>::bytes(tuning.pieces, shape, depth);
}

#define INSTANTIATE(T)                                                                   \
    template std::unique_ptr<Update<T>> make_update(Engine&, UpdateShape, UpdateMethod); \
    template double update_bytes<T>(const Tuning&, UpdateShape, Index);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
