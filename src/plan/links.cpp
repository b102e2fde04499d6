#include "plan/links.hpp"

#include "comm/replicate.hpp"

namespace lusolve::plan {
namespace {

/// What one rank saw of one neighbour.
struct Sample {
    double latency = 0;  ///< 0 if it had none.
    double speed = 0;
    bool is_near = false;
};

double seconds_of_exchange(Engine& engine, Scope scope, int peer, View<std::byte> both,
                           int repeats) {
    Transfer transfer;
    transfer.send(peer, both.column_range({0, 1}).bytes());
    transfer.receive(peer, both.column_range({1, 2}).bytes());
    const auto exchange = [&](int times) {
        for (int i = 0; i < times; ++i) engine.exchange(Lane::lead, scope, transfer);
        engine.synchronize();
    };
    exchange(1);
    const Stopwatch clock;
    exchange(repeats);
    return clock.seconds() / repeats;
}

}  // namespace

MeasuredLinks measure_links(Engine& engine, Index bytes) {
    return engine.call(Signature("timing the links").with("the bytes", bytes), [&] {
        const auto memory = engine.memory().allocate<std::byte>(2 * bytes, "timing the links");
        const View<std::byte> both = dense_view(memory.get(), bytes, 2);
        engine.queue(Lane::lead).zero(both);
        const ProcessGrid& grid = engine.grid();
        const std::vector<std::string>& hosts = engine.team().roster().hosts;

        MeasuredLinks links;
        const auto sample = [&](Scope scope, int peer) -> Sample {
            if (peer < 0 || peer >= grid.size(scope)) return {};
            return {seconds_of_exchange(engine, scope, peer, both.row_range({0, 8}), 20),
                    double(bytes) / seconds_of_exchange(engine, scope, peer, both, 3),
                    hosts[grid.rank_at(scope, peer)] == hosts[grid.rank]};
        };
        for (const Scope scope : {Scope::row, Scope::column}) {
            for (const int round : {0, 1}) {
                const int me = grid.position(scope);
                const Sample mine = sample(scope, (me + round) % 2 == 0 ? me + 1 : me - 1);
                for (const auto [latency, speed, is_near] : from_members(engine, mine)) {
                    if (latency == 0) continue;
                    std::optional<double>& worst =
                        is_near ? links.within_host : links.between_hosts;
                    worst = std::min(worst.value_or(speed), speed);
                    links.latency = std::max(links.latency.value_or(0), latency);
                }
            }
        }
        return links;
    });
}

}  // namespace lusolve::plan
