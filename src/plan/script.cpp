#include "plan/script.hpp"

namespace lusolve::plan {

void Script::add_work(Lane lane, Cost cost) {
    if (cost.alone <= 0) return;
    std::vector<Task>& list = tasks_.at(index_of(lane));
    if (!std::exchange(is_open_.at(index_of(lane)), true)) list.emplace_back();
    list.back().cost = list.back().cost + cost;
}

void Script::add_transfer(Lane lane, Task task) {
    task.peers = *peer_lists_.emplace(task.peers.begin(), task.peers.end()).first;
    tasks_.at(index_of(lane)).push_back(task);
    is_open_.at(index_of(lane)) = false;
}

Mark Script::mark(Lane lane) {
    is_open_.at(index_of(lane)) = false;
    return {lane, static_cast<std::uint32_t>(tasks(lane).size())};
}

void Script::wait(Lane lane, Mark mark) {
    std::uint32_t& awaited = awaited_.at(index_of(lane)).at(index_of(mark.lane));
    if (lane == mark.lane || mark.tasks <= awaited) return;
    awaited = mark.tasks;
    tasks_.at(index_of(lane)).push_back({.after = mark});
    is_open_.at(index_of(lane)) = true;
}

void Script::wait_on_host(Mark mark) {
    for (const Lane lane : lanes) wait(lane, mark);
}

}  // namespace lusolve::plan
