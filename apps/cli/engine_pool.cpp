#include "cli/engine_pool.hpp"

namespace lusolve::cli {

const Placement& EnginePool::placement(bool look_for_gpus) {
    if (!placements_.contains(look_for_gpus)) {
        placements_.emplace(look_for_gpus, find_placement(team_, look_for_gpus));
    }
    return placements_.at(look_for_gpus);
}

std::shared_ptr<Engine> EnginePool::resume(const Arrangement& arrangement) {
    for (const auto& [backend, engine, resources] : entries_) {
        if (backend != arrangement.backend || engine->grid().shape != arrangement.grid.shape) {
            continue;
        }
        team_.attach(resources);
        return engine;
    }
    return nullptr;
}

std::shared_ptr<Engine> EnginePool::open(const Arrangement& arrangement) {
    team_.attach(nullptr);
    auto engine = std::make_shared<Engine>(team_, arrangement.grid, arrangement.make_backend());
    engine->device().bind();  // this thread frees the matrices
    entries_.push_back({arrangement.backend, engine, team_.resources()});
    return engine;
}

void EnginePool::close_unused() {
    team_.attach(nullptr);
    std::erase_if(entries_, [](const Entry& entry) { return entry.engine.use_count() == 1; });
}

}  // namespace lusolve::cli
