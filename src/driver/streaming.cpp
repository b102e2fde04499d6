#include "driver/streaming.hpp"

#include <bit>

#include "comm/host_array.hpp"
#include "driver/memory_plan.hpp"
#include "factor/lu_method.hpp"

namespace lusolve {
namespace {

/// Each half of the buffer gets this part of the room. An encoded group takes two more, which
/// leaves a slab about five groups wide.
constexpr double share_of_factors = 1.0 / 9;
constexpr double share_of_checks = 1.0 / 128;

/// No group gains by being deeper.
constexpr Index deepest_group = 8192;

}  // namespace

template <class T>
StreamingPlan StreamingPlan::of(const Layout& A, Purpose purpose, Index right_hand_sides,
                                const Tuning& tuning, double room) {
    const auto column = double(packed_size(std::max<Index>(A.rows.max_local_size(), 1), sizeof(T)));
    const double checks = MemoryPlan::of<T>(A.fullest(), right_hand_sides, tuning).checks;
    const auto plan_for = [&](Index columns) {
        const double half = double(columns) * column;
        if (purpose == Purpose::checks) return StreamingPlan{columns, 2 * half, 2 * half};
        const LuMethod narrowest{.streaming = {slab_unit(A, tuning, columns), columns}};
        return StreamingPlan{
            columns, 2 * half,
            2 * half + std::max(workspace_bytes<T>(A, tuning, narrowest), checks + half)};
    };

    const double share = purpose == Purpose::factors ? share_of_factors : share_of_checks;
    const Index useful = std::min(tuning.has_tensor_cores ? deepest_group : tuning.tiers[0].width,
                                  A.cols.max_local_size() / 8);
    const Index most =
        std::max<Index>(Index(std::clamp(share * room / column, 0.0, double(useful))), 1);
    const Index step = tuning.tiers.back().width;
    StreamingPlan plan =
        plan_for(most >= step ? most / step * step : Index(std::bit_floor(std::uint64_t(most))));
    while (plan.buffer_columns > 1 && plan.least_bytes > room) {
        plan = plan_for(plan.buffer_columns / 2);
    }
    return plan;
}

template <class T>
bool needs_streaming(Engine& engine, const Layout& A, Index right_hand_sides,
                     const MemoryBudget& budget, double other_bytes) {
    const Tuning& tuning = engine.device().tuning();
    const MemoryPlan plan = MemoryPlan::of<T>(A.fullest(), right_hand_sides, tuning);
    const double workspace = std::max(workspace_bytes<T>(A, tuning, {}), plan.checks);
    return plan.matrix + workspace + other_bytes > budget.left() && budget.room_on_host() > 0;
}

template <class T>
std::shared_ptr<const DoubleBuffer<T>> allocate_buffer(Engine& engine, const Layout& A,
                                                       Purpose purpose, Index right_hand_sides,
                                                       const MemoryBudget& budget,
                                                       std::string_view what) {
    const auto plan = StreamingPlan::of<T>(A, purpose, right_hand_sides, engine.device().tuning(),
                                           budget.spare_beside(0));
    budget.require(plan.least_bytes, fmt::format("streaming {}", what));
    return engine.call(signature_for<T>("allocating a buffer").with("A", A), [&] {
        return std::make_shared<const DoubleBuffer<T>>(engine, A, plan.buffer_columns);
    });
}

template <class T>
DeviceMatrix<T> allocate_on_host(Engine& engine, const Layout& A,
                                 std::shared_ptr<const DoubleBuffer<T>> buffer,
                                 const MemoryBudget& budget, std::string_view what) {
    budget.require_on_host(DeviceMatrix<T>::bytes_needed(A), what);
    const auto home = engine.call(signature_for<T>("allocating host memory").with("A", A),
                                  [&] { return std::make_shared<HostArray<T>>(engine, A, what); });
    return {A, home, std::move(buffer)};
}

#define INSTANTIATE(T)                                                                            \
    template StreamingPlan StreamingPlan::of<T>(const Layout&, Purpose, Index, const Tuning&,     \
                                                double);                                          \
    template bool needs_streaming<T>(Engine&, const Layout&, Index, const MemoryBudget&, double); \
    template std::shared_ptr<const DoubleBuffer<T>> allocate_buffer<T>(                           \
        Engine&, const Layout&, Purpose, Index, const MemoryBudget&, std::string_view);           \
    template DeviceMatrix<T> allocate_on_host(Engine&, const Layout&,                             \
                                              std::shared_ptr<const DoubleBuffer<T>>,             \
                                              const MemoryBudget&, std::string_view);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
