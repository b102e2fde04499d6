#include "plan/stand_in.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <new>

namespace lusolve::plan {
namespace {

/// Device addresses lie beyond all real ones, and are never followed.
constexpr std::uintptr_t first_device_address = std::uintptr_t{1} << 62U;

/// NCCL gives a transfer more multiprocessors the larger it is, up to about this size.
constexpr double large_transfer = 8 * MiB;

class ScriptEvent final : public Event {
public:
    ScriptEvent(Script& script, Mark where) : mark(where), script_(script) {}

    /// Only a host that waits asks.
    bool passed() const override {
        script_.wait_on_host(mark);
        return true;
    }
    double seconds_since(const Event& /*earlier*/) const override { return 0; }

    Mark mark;

private:
    Script& script_;
};

class ScriptQueue final : public Queue {
public:
    ScriptQueue(const Role& role, Lane own_lane) : lane(own_lane), role_(role) {}

    static ScriptQueue& from(Queue& queue) { return dynamic_cast<ScriptQueue&>(queue); }

    Fence mark() override {
        return std::make_shared<ScriptEvent>(role_.script, role_.script.mark(lane));
    }
    Fence timestamp() override { return mark(); }
    void wait(const Fence& fence) override {
        if (fence) role_.script.wait(lane, dynamic_cast<const ScriptEvent&>(*fence).mark);
    }

    void add(Cost cost) { role_.script.add_work(lane, cost); }

    /// Work that takes as long as that many copies of `view`.
    template <class T>
    void pass_over(View<T> view, double copies = 1) {
        const double bytes =
            double(view.rows * role_.scale) * double(view.cols * role_.scale) * sizeof(T);
        add(Cost::full(copies * bytes / role_.card.copy_bytes_per_second));
    }

    Lane lane;

private:
    static bool is_on_host(const std::byte* address) {
        return std::bit_cast<std::uintptr_t>(address) < first_device_address;
    }

    void copy_bytes(View<const std::byte> from, View<std::byte> to) override {
        if (lane == Lane::load || lane == Lane::store) {  // a copy engine takes no toll
            const double bytes = double(to.rows * role_.scale) * double(to.cols * role_.scale);
            add({bytes / role_.host.link, bytes / role_.host.link, 0});
        } else if (is_on_host(to.data)) {
            std::ranges::fill(to.bytes(), std::byte{});
        } else if (!is_on_host(from.data)) {
            pass_over(to);
        }
    }
    void zero_bytes(View<std::byte> view) override { pass_over(view); }

    Role role_;
};

template <class T>
class ScriptKernels final : public Kernels<T> {
public:
    explicit ScriptKernels(const Role& role) : rates_(role.rates), scale_(double(role.scale)) {}

    void multiply(Queue& on, T /*alpha*/, Operand<T> /*A*/, View<const T> B, T /*beta*/,
                  View<T> C) override {
        add_to(on, C, rates_.product(real(C.rows), real(C.cols), real(B.rows)));
    }
    void balance(Queue& /*on*/, View<const Sizes> /*sizes*/, View<double> /*weights*/) override {}
    void measure_lines(Queue& on, Lines<T> from, Line* /*lines*/) override {
        ScriptQueue::from(on).pass_over(from.stored, 0.5);
    }
    void encode(Queue& on, Lines<T> from, Encoded to) override {
        const double written = double(Encoded::entry_bytes<T>(to.code)) / sizeof(T);
        ScriptQueue::from(on).pass_over(from.stored, (1 + written) / 2);
    }
    void judge(Queue& /*on*/, Encoded /*A*/, Encoded /*B*/, View<const T> /*C*/,
               Guard /*guard*/) override {}
    void subtract_encoded(Queue& on, Encoded A, Encoded /*B*/, View<T> C,
                          std::byte* /*scratch*/) override {
        add_to(on, C, rates_.emulated_product(real(C.rows), real(C.cols), real(A.depth)));
    }
    void subtract_doubled_product(Queue& on, Operand<T> A, Weights /*weights*/,
                                  View<const Double<T>> /*X*/, Sums<Double<T>> /*sums*/) override {
        pass_over(on, A.stored);
    }
    void solve_triangle(Queue& on, Triangle /*triangle*/, Operand<T> /*A*/, View<T> B) override {
        add_to(on, B, rates_.triangle(real(B.rows), real(B.cols)));
    }
    void factor_panel(Queue& on, View<T> A, Index* /*pivots*/) override {
        add_to(on, A, rates_.panel(real(A.rows), real(A.cols)));
    }
    void factor_unpivoted(Queue& on, View<T> A, Index* /*pivots*/) override {
        add_to(on, A, rates_.triangle(real(A.cols), real(A.rows)));
    }
    void move_rows(Queue& on, View<T> A, const Index* /*from*/, const Index* /*to*/,
                   View<T> scratch) override {
        add_to(on, scratch, rates_.move(real(scratch.rows), real(A.cols)));
    }
    void gather_rows(Queue& on, View<const T> /*A*/, const Index* /*rows*/,
                     View<T> packed) override {
        add_half_move(on, packed);
    }
    void scatter_rows(Queue& on, View<const T> packed, const Index* /*rows*/,
                      View<T> /*A*/) override {
        add_half_move(on, packed);
    }
    void add(Queue& on, View<const T> A, View<T> /*B*/) override { pass_over(on, A); }
    void add_doubled(Queue& on, View<const Double<T>> A, View<Double<T>> /*heads*/,
                     View<Double<T>> /*tails*/) override {
        ScriptQueue::from(on).pass_over(A);
    }
    void overlaps(Queue& on, View<const T> V, View<const T> /*W*/, View<T> /*products*/) override {
        pass_over(on, V);
    }
    void subtract_combinations(Queue& on, View<const T> V, View<const T> /*weights*/,
                               View<T> /*W*/) override {
        pass_over(on, V);
    }
    void transpose(Queue& on, View<const T> A, View<T> /*B*/) override { pass_over(on, A); }
    void survey_rows(Queue& on, View<const T> A, Weights /*weights*/, Sizes* /*rows*/) override {
        pass_over(on, A);
    }
    void survey_columns(Queue& on, View<const T> A, Weights /*weights*/,
                        Sizes* /*columns*/) override {
        pass_over(on, A);
    }
    void scale(Queue& on, Weights /*weights*/, View<T> A) override { pass_over(on, A); }
    void demote(Queue& on, Weights /*weights*/, View<const T> A, View<Single<T>> /*B*/) override {
        pass_over(on, A);
    }
    void promote(Queue& on, View<const Single<T>> /*A*/, View<T> B) override { pass_over(on, B); }
    void magnitudes(Queue& on, View<const T> A, View<T> /*B*/) override { pass_over(on, A); }
    void ratios(Queue& on, View<const T> A, View<T> /*B*/) override { pass_over(on, A); }
    void generate(Queue& on, const Generator& /*generator*/, const Layout& /*layout*/,
                  Index /*first*/, View<T> A) override {
        pass_over(on, A);
    }

private:
    double real(Index count) const { return double(count) * scale_; }

    static void add_to(Queue& on, View<const T> result, Cost cost) {
        if (!result.empty()) ScriptQueue::from(on).add(cost);
    }
    static void pass_over(Queue& on, View<const T> A) { ScriptQueue::from(on).pass_over(A); }

    /// Only one side of the copy is scattered.
    void add_half_move(Queue& on, View<const T> packed) {
        add_to(on, packed, rates_.move(real(packed.rows), real(packed.cols)) * 0.5);
    }

    const Rates& rates_;
    double scale_;
};

Tuning tuning_of(const Role& role) {
    const Index scale = role.scale;
    Tuning tuning = role.tuning;
    for (Tuning::Tier& tier : tuning.tiers) tier = {tier.columns_left / scale, tier.width / scale};
    tuning.min_strip /= scale;
    for (Tuning::Emulation& least : tuning.emulations) {
        least = {least.is_faster, least.order / scale, least.rows / scale, least.depth / scale,
                 least.depth_per_root / double(scale)};
    }
    const auto [rows, columns, guarded_rows] = tuning.pieces;
    tuning.pieces = {rows / scale, columns / scale, guarded_rows / scale};
    return tuning;
}

class ScriptDevice final : public Device {
public:
    explicit ScriptDevice(const Role& role)
        : tuning_(tuning_of(role)),
          queues_{ScriptQueue(role, Lane::lead), ScriptQueue(role, Lane::side),
                  ScriptQueue(role, Lane::bulk), ScriptQueue(role, Lane::load),
                  ScriptQueue(role, Lane::store)},
          kernels_(role) {}

    Queue& queue(Lane lane) override { return queues_.at(Script::index_of(lane)); }
    KernelSet kernel_set() override { return kernels_.set(); }
    const Tuning& tuning() const override { return tuning_; }

    void* allocate(Index bytes, Space space) override {
        if (space == Space::staging) return ::operator new(bytes, std::nothrow);
        return std::bit_cast<void*>(first_device_address);
    }
    void deallocate(void* memory, Space space) noexcept override {
        if (space == Space::staging) ::operator delete(memory);
    }
    Index free_memory() override { return std::numeric_limits<Index>::max(); }
    bool memory_is_hosts() const override { return false; }
    void bind() override {}
    bool advance(const Event& /*awaited*/) override { return false; }
    bool idle() noexcept override { return true; }
    void discard() noexcept override {}
    void push_range(const char* name) override { ranges_.push_back(name); }
    void pop_range() noexcept override { ranges_.pop_back(); }

    const char* current_range() const { return ranges_.back(); }

private:
    Tuning tuning_;
    std::array<ScriptQueue, lanes.size()> queues_;
    KernelFamily<ScriptKernels> kernels_;
    std::vector<const char*> ranges_{"other"};
};

/// Ranks fill the hosts in order. Each GPU has a link of each kind, and they work at the same time.
class ScriptChannel final : public Channel {
public:
    ScriptChannel(const Role& role, ProcessGrid grid, const ScriptDevice& device)
        : role_(role), grid_(std::move(grid)), device_(device) {}

    void exchange(Queue& queue, Scope scope, const Transfer& transfer) override {
        std::vector<int> peers;
        const auto load_of = [&](const auto& messages) {
            Load load;
            for (const auto& [peer, bytes] : messages) {
                peers.push_back(peer);
                (is_near(scope, peer) ? load.near : load.far) += real(bytes.size());
            }
            return load;
        };
        const Load out = load_of(transfer.sends);
        const Load in = load_of(transfer.receives);
        std::ranges::sort(peers);
        peers.erase(std::ranges::unique(peers).begin(), peers.end());
        add(queue, scope, peers, {std::max(out.near, in.near), std::max(out.far, in.far)});
    }

    /// A pipelined ring, as fast as its slowest link.
    void broadcast(Queue& queue, Scope scope, int /*root*/, std::span<std::byte> bytes) override {
        std::vector<int> peers;
        Load load;
        for (int peer = 0; peer < grid_.size(scope); ++peer) {
            if (peer == grid_.position(scope)) continue;
            peers.push_back(peer);
            (is_near(scope, peer) ? load.near : load.far) = real(bytes.size());
        }
        add(queue, scope, peers, load);
    }

private:
    struct Load {
        double near = 0;  ///< Bytes within the host.
        double far = 0;
    };

    double real(std::size_t bytes) const {
        return double(bytes) * double(role_.scale * role_.scale);
    }

    bool is_near(Scope scope, int position) const {
        const int per_host = role_.links.gpus_per_host;
        return grid_.rank_at(scope, position) / per_host == grid_.rank / per_host;
    }

    void add(Queue& queue, Scope scope, std::span<const int> peers, Load load) {
        const Links& links = role_.links;
        const double seconds =
            links.latency + std::max(load.near / links.within_host, load.far / links.between_hosts);
        const double share = links.share * std::min((load.near + load.far) / large_transfer, 1.0);
        role_.script.add_transfer(
            ScriptQueue::from(queue).lane,
            {{seconds, seconds, seconds * share}, {}, scope, peers, device_.current_range()});
    }

    Role role_;
    ProcessGrid grid_;
    const ScriptDevice& device_;
};

template <class T>
class ScriptHome final : public Home<T> {
public:
    using Home<T>::Home;

    bool is_locked() const override { return true; }

private:
    void copy_to(const Window<T>& window) override { copy_on(Lane::load, window.entries); }
    void copy_from(const Window<T>& window) override { copy_on(Lane::store, window.entries); }
    void copy_on(Lane lane, View<T> entries) { this->engine().queue(lane).copy(entries, entries); }
};

/// Sets a team's engine aside for as long as it lives.
class Detachment {
public:
    explicit Detachment(Team& team) : team_(team), own_(team.resources()) { team.attach(nullptr); }
    Detachment(const Detachment&) = delete;
    Detachment& operator=(const Detachment&) = delete;
    ~Detachment() { team_.attach(own_); }

private:
    Team& team_;
    Team::Resources* own_;
};

Backend stand_in(const Role& role) {
    return {"stand-in", "none", [role] { return std::make_unique<ScriptDevice>(role); },
            [role](Team&, const ProcessGrid& grid, Device& device) {
                return std::make_unique<ScriptChannel>(role, grid,
                                                       dynamic_cast<ScriptDevice&>(device));
            }};
}

}  // namespace

void with_stand_in(Team& team, const ProcessGrid& grid, const Role& role,
                   const std::function<void(Engine&)>& work) {
    const Detachment detachment(team);
    Engine engine(team, grid, stand_in(role));
    work(engine);
}

template <class T>
DeviceMatrix<T> streamed_stand_in(Engine& engine, const Layout& layout, Index columns) {
    return {layout, std::make_shared<ScriptHome<T>>(engine),
            std::make_shared<DoubleBuffer<T>>(engine, layout, columns)};
}

#define INSTANTIATE(T) template DeviceMatrix<T> streamed_stand_in(Engine&, const Layout&, Index);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::plan
