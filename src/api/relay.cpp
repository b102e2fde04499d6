#include "api/relay.hpp"

#include <algorithm>

#include "comm/protocol/gather.hpp"

namespace lusolve::detail {
namespace {

struct Order {
    enum class Kind : std::uint8_t { load, store, end };

    Kind kind;
    int relay = 0;
    Range rows{};
    Range cols{};
};

/// For bodies on all ranks. Returns the order of the first rank that computes.
Order pass_on(Engine& engine, const Order& order) {
    if (engine.device().memory_is_hosts()) engine.synchronize();  // its queues run only in a wait
    Team& team = engine.team();
    const std::vector<int> members = engine.grid().members();
    const auto just_one = [](int) { return 1; };
    if (!engine.computes()) {
        return exchange_arrays<Order>(team, {}, {}, {members.front()}, just_one).front().front();
    }
    std::vector<int> others = all_ranks(team);
    std::erase_if(others, [&](int rank) { return std::ranges::count(members, rank) > 0; });
    if (team.rank() == members.front()) exchange_arrays<Order>(team, {order}, others, {}, just_one);
    return order;
}

/// `entries` and `ld` are those of this rank's window, if it computes.
void carry_out(ContextState& context, const Relay& relay, const Order& order,
               std::byte* entries = nullptr, Index ld = 1) {
    const auto block_of = [&](Spread whole) {
        whole.rows = whole.rows.part(order.rows);
        whole.cols = whole.cols.part(order.cols);
        return whole;
    };
    const Spread arrays = block_of(relay.arrays);
    Spread window = block_of(spread_of(context.engine().grid(), relay.layout, arrays.entry_bytes));
    window.array = entries;
    window.ld = ld;
    window.on_gpu = context.on_gpus();
    window.first_row = window.rows.held().begin;
    window.first_col = window.cols.held().begin;
    const bool loads = order.kind == Order::Kind::load;
    context.redistributor().stream(loads ? arrays : window, loads ? window : arrays);
}

template <class T>
class RelayedHome final : public Home<T> {
public:
    RelayedHome(ContextState& context, Relay relay)
        : Home<T>(context.engine()), context_(context), relay_(std::move(relay)) {}

    bool is_locked() const override { return false; }

private:
    void copy_to(const Window<T>& window) override { move(Order::Kind::load, window); }
    void copy_from(const Window<T>& window) override { move(Order::Kind::store, window); }

    void move(Order::Kind kind, const Window<T>& window) {
        const Order order =
            pass_on(this->engine(), {kind, relay_.number, window.rows, window.cols});
        carry_out(context_, relay_, order, window.entries.bytes().data(), window.entries.ld);
    }

    ContextState& context_;
    Relay relay_;
};

}  // namespace

template <class T>
std::shared_ptr<Home<T>> make_home(ContextState& context, const Relay& relay) {
    return std::make_shared<RelayedHome<T>>(context, relay);
}

void compute_with(ContextState& context, const std::vector<Relay>& relays,
                  const std::function<void()>& body) {
    Engine& engine = context.engine();
    if (engine.computes()) body();
    if (relays.empty()) return;
    for (;;) {
        const Order order = pass_on(engine, {Order::Kind::end});
        if (order.kind == Order::Kind::end) return;
        carry_out(context, *std::ranges::find(relays, order.relay, &Relay::number), order);
    }
}

#define INSTANTIATE(T) template std::shared_ptr<Home<T>> make_home(ContextState&, const Relay&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::detail
