#include "api/streaming.hpp"

#include "api/driving.hpp"
#include "api/layouts.hpp"
#include "comm/host_array.hpp"
#include "comm/protocol/gather.hpp"

namespace lusolve::detail {
namespace {

/// Tells all ranks the answer to `ask(budget, T{})` on those that compute.
template <class Ask>
bool ask_devices(ContextState& context, ScalarType type, const Ask& ask) {
    if (!context.may_stream()) return false;
    const bool mine = context.engine().computes() &&
                      with_scalar(type, [&](auto zero) { return ask(budget_of(context), zero); });
    return std::ranges::max(all_gather(context.team(), int{mine})) != 0;
}

bool lacks_room(ContextState& context, ScalarType type, const Layout& layout,
                const Demand& demand) {
    return ask_devices(context, type, [&]<class T>(const MemoryBudget& budget, T) {
        return needs_streaming<T>(context.engine(), layout, demand.right_hand_sides, budget,
                                  demand.other_bytes);
    });
}

bool has_room_to_stream(ContextState& context, ScalarType type, const Layout& layout) {
    return ask_devices(context, type, [&]<class T>(const MemoryBudget& budget, T) {
        const double room = budget.spare_beside(0);
        const Tuning& tuning = context.engine().device().tuning();
        return StreamingPlan::of<T>(layout, Purpose::factors, 1, tuning, room).least_bytes <= room;
    });
}

template <class T>
auto buffer_for(ContextState& context, const Layout& layout, std::string_view name,
                const Demand& demand) {
    return allocate_buffer<T>(context.engine(), layout, demand.purpose, demand.right_hand_sides,
                              budget_of(context), name);
}

MatrixState host_matrix(const std::shared_ptr<ContextState>& context, ScalarType type,
                        const Layout& layout, std::string_view name, const Demand& demand) {
    context->note(streaming_notice(name));
    return with_scalar(type, [&]<class T>(T) {
        std::shared_ptr<DeviceMatrix<T>> matrix;
        View<T> local;
        if (context->engine().computes()) {
            const auto buffer = buffer_for<T>(*context, layout, name, demand);
            matrix = std::make_shared<DeviceMatrix<T>>(
                allocate_on_host(context->engine(), layout, buffer, budget_of(*context), name));
            local = dynamic_cast<HostArray<T>&>(matrix->home()).local();
        }
        return MatrixState::on_host(context, type, layout, local.data, local.ld)
            .streamed(layout, matrix, std::nullopt);
    });
}

MatrixState streamed_in_place(const MatrixState& arrays, const Layout& layout,
                              std::string_view name, const Demand& demand) {
    ContextState& context = *arrays.context();
    context.note(streaming_notice(name));
    std::optional<Relay> relay;
    if (!arrays.as_if_loaded().fits(layout)) {
        relay = {static_cast<int>(demand.purpose), arrays.spread(), layout};
    }
    if (!context.engine().computes()) return arrays.streamed(layout, nullptr, relay);
    return with_scalar(arrays.type(), [&]<class T>(T) {
        const auto buffer = buffer_for<T>(context, layout, name, demand);
        const std::shared_ptr<Home<T>> home =
            relay ? make_home<T>(context, *relay)
                  : std::make_shared<HostArray<T>>(context.engine(), layout, arrays.held<T>());
        return arrays.streamed(layout, std::make_shared<DeviceMatrix<T>>(layout, home, buffer),
                               relay);
    });
}

/// The factors, B and X, on the rank that holds most.
template <class T>
double bytes_beside_a(const Layout& A, const FactorOptions& options) {
    const Layout most = A.fullest();
    const double factors = options.precision == Precision::mixed
                               ? DeviceMatrix<Single<T>>::bytes_needed(most)
                               : DeviceMatrix<T>::bytes_needed(most);
    return factors + 2 * DeviceMatrix<T>::bytes_needed(most.with_columns(options.right_hand_sides));
}

}  // namespace

bool can_only_stream(ContextState& context, ScalarType type, const Layout& layout) {
    return lacks_room(context, type, layout, {}) && has_room_to_stream(context, type, layout);
}

MatrixState allocate_or_stream(const std::shared_ptr<ContextState>& context, ScalarType type,
                               const Layout& layout, std::string_view name, const Demand& demand) {
    return lacks_room(*context, type, layout, demand)
               ? host_matrix(context, type, layout, name, demand)
               : MatrixState::allocate(context, type, layout, name);
}

MatrixState stage_or_stream(Operation& operation, const MatrixState& matrix, const Layout& layout,
                            Operation::Use use, std::string_view name, const Demand& demand) {
    const bool needs_copy = use == Operation::Use::consume;
    const bool is_there = matrix.is_on_device() && matrix.fits(layout) && !needs_copy;
    if (is_there || !lacks_room(operation.context(), matrix.type(), layout, demand)) {
        return operation.stage(matrix, layout, use, name);
    }
    if (needs_copy || matrix.is_on_device()) {
        MatrixState copy = host_matrix(matrix.context(), matrix.type(), layout, name, demand);
        operation.move_in(matrix, copy);
        if (use == Operation::Use::update) operation.move_out(copy, matrix);
        return copy;
    }
    Layout chosen = layout;
    if (demand.block) {  // the caller's own blocks spare the relay, but may be too coarse
        chosen = factoring_layout(matrix.as_if_loaded(), *demand.block, true);
        if (!has_room_to_stream(operation.context(), matrix.type(), chosen)) {
            chosen = factoring_layout(matrix, *demand.block, false);
        }
    }
    MatrixState streamed = streamed_in_place(matrix, chosen, name, demand);
    operation.uses(streamed);
    return streamed;
}

MatrixState stage_for_checks(Operation& operation, const MatrixState& A,
                             const FactorOptions& options) {
    const Layout layout = factoring_layout(A, options.block, true);
    const double others =
        with_scalar(A.type(), [&]<class T>(T) { return bytes_beside_a<T>(layout, options); });
    return stage_or_stream(operation, A, layout, Operation::Use::read, "A",
                           {Purpose::checks, options.right_hand_sides, others, options.block});
}

}  // namespace lusolve::detail
