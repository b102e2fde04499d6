#include "cli/context_pool.hpp"

#include "api/internals.hpp"

namespace lusolve::cli {

const Placement& ContextPool::placement(bool look_for_gpus) {
    if (!placements_.contains(look_for_gpus)) {
        placements_.emplace(look_for_gpus, find_placement(team_, look_for_gpus));
    }
    return placements_.at(look_for_gpus);
}

std::shared_ptr<Context> ContextPool::resume(BackendKind backend, GridShape grid) {
    for (const auto& [context, resources] : entries_) {
        if (context->backend() != backend || context->grid() != grid) continue;
        team_.attach(resources);
        return context;
    }
    return nullptr;
}

std::shared_ptr<Context> ContextPool::open(const Placement& placement, BackendKind backend,
                                           GridShape grid) {
    team_.attach(nullptr);
    const auto context = std::make_shared<Context>(internals::make_context(
        team_, placement,
        {.backend = backend, .grid = grid, .order = GridOrder::by_host, .share_gpus = true}));
    return entries_.emplace_back(Entry{context, team_.resources()}).context;
}

void ContextPool::close_unused() {
    team_.attach(nullptr);
    std::erase_if(entries_, [](const Entry& entry) { return entry.context.use_count() == 1; });
}

}  // namespace lusolve::cli
