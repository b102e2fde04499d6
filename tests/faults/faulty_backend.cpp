#include "faults/faulty_backend.hpp"

#include "support/world.hpp"

namespace lusolve::testing {
namespace {

template <class T>
class FaultyKernels final : public Kernels<T> {
public:
    FaultyKernels(Device& device, Injector& injector)
        : real_(*std::get<Kernels<T>*>(device.kernel_set())), injector_(injector) {}

    void multiply(Queue& on, T alpha, Operand<T> A, View<const T> B, T beta, View<T> C) override {
        pass(on).multiply(on, alpha, A, B, beta, C);
    }
    void subtract_large_product(Queue& on, View<const T> A, View<const T> B, View<T> C,
                                std::span<T> scratch) override {
        pass(on).subtract_large_product(on, A, B, C, scratch);
    }
    void balance(Queue& on, View<const Sizes> sizes, View<double> weights) override {
        pass(on).balance(on, sizes, weights);
    }
    void measure_lines(Queue& on, Lines<T> from, Line* lines) override {
        pass(on).measure_lines(on, from, lines);
    }
    void encode(Queue& on, Lines<T> from, Encoded to) override { pass(on).encode(on, from, to); }
    void judge(Queue& on, Encoded A, Encoded B, View<const T> C, Guard guard) override {
        pass(on).judge(on, A, B, C, guard);
    }
    void subtract_encoded(Queue& on, Encoded A, Encoded B, View<T> C, std::byte* scratch) override {
        pass(on).subtract_encoded(on, A, B, C, scratch);
    }
    void subtract_doubled_product(Queue& on, Operand<T> A, Weights weights, View<const Double<T>> X,
                                  Sums<Double<T>> sums) override {
        pass(on).subtract_doubled_product(on, A, weights, X, sums);
    }
    void solve_triangle(Queue& on, Triangle triangle, Operand<T> A, View<T> B) override {
        pass(on).solve_triangle(on, triangle, A, B);
    }
    void factor_panel(Queue& on, View<T> A, Index* pivots) override {
        pass(on).factor_panel(on, A, pivots);
    }
    void factor_unpivoted(Queue& on, View<T> A, Index* pivots) override {
        pass(on).factor_unpivoted(on, A, pivots);
    }
    void move_rows(Queue& on, View<T> A, const Index* from, const Index* to,
                   View<T> scratch) override {
        pass(on).move_rows(on, A, from, to, scratch);
    }
    void gather_rows(Queue& on, View<const T> A, const Index* rows, View<T> packed) override {
        pass(on).gather_rows(on, A, rows, packed);
    }
    void scatter_rows(Queue& on, View<const T> packed, const Index* rows, View<T> A) override {
        pass(on).scatter_rows(on, packed, rows, A);
    }
    void add(Queue& on, View<const T> A, View<T> B) override { pass(on).add(on, A, B); }
    void add_doubled(Queue& on, View<const Double<T>> A, View<Double<T>> heads,
                     View<Double<T>> tails) override {
        pass(on).add_doubled(on, A, heads, tails);
    }
    void overlaps(Queue& on, View<const T> V, View<const T> W, View<T> products) override {
        pass(on).overlaps(on, V, W, products);
    }
    void subtract_combinations(Queue& on, View<const T> V, View<const T> weights,
                               View<T> W) override {
        pass(on).subtract_combinations(on, V, weights, W);
    }
    void transpose(Queue& on, View<const T> A, View<T> B) override { pass(on).transpose(on, A, B); }
    void survey_rows(Queue& on, View<const T> A, Weights weights, Sizes* rows) override {
        pass(on).survey_rows(on, A, weights, rows);
    }
    void survey_columns(Queue& on, View<const T> A, Weights weights, Sizes* columns) override {
        pass(on).survey_columns(on, A, weights, columns);
    }
    void scale(Queue& on, Weights weights, View<T> A) override { pass(on).scale(on, weights, A); }
    void demote(Queue& on, Weights weights, View<const T> A, View<Single<T>> B) override {
        pass(on).demote(on, weights, A, B);
    }
    void promote(Queue& on, View<const Single<T>> A, View<T> B) override {
        pass(on).promote(on, A, B);
    }
    void magnitudes(Queue& on, View<const T> A, View<T> B) override {
        pass(on).magnitudes(on, A, B);
    }
    void ratios(Queue& on, View<const T> A, View<T> B) override { pass(on).ratios(on, A, B); }
    void generate(Queue& on, const Generator& generator, const Layout& layout, Index first,
                  View<T> A) override {
        pass(on).generate(on, generator, layout, first, A);
    }

private:
    Kernels<T>& pass(Queue& queue) {
        injector_.pass(Site::kernel, &queue);
        return real_;
    }

    Kernels<T>& real_;
    Injector& injector_;
};

class FaultyDevice final : public Device {
public:
    FaultyDevice(std::unique_ptr<Device> real, Injector& injector)
        : real_(std::move(real)), injector_(injector), kernels_(*real_, injector) {}

    Device& real() { return *real_; }

    void* allocate(Index bytes, Space space) override {
        if (injector_.pass(Site::allocation) != nullptr) return nullptr;
        void* const memory = real_->allocate(bytes, space);
        if (memory != nullptr) ++injector_.allocations;
        return memory;
    }
    bool lock(void* memory, Index bytes) override {
        const bool is_locked = real_->lock(memory, bytes);
        if (is_locked) ++injector_.allocations;
        return is_locked;
    }
    void deallocate(void* memory, Space space) noexcept override {
        --injector_.allocations;
        real_->deallocate(memory, space);
    }
    KernelSet kernel_set() override { return kernels_.set(); }

    Queue& queue(Lane lane) override { return real_->queue(lane); }
    const Tuning& tuning() const override { return real_->tuning(); }
    Index free_memory() override { return real_->free_memory(); }
    bool memory_is_hosts() const override { return real_->memory_is_hosts(); }
    void bind() override { real_->bind(); }
    bool advance(const Event& awaited) override { return real_->advance(awaited); }
    bool idle() noexcept override { return real_->idle(); }
    void discard() noexcept override { real_->discard(); }
    void push_range(const char* name) override { real_->push_range(name); }
    void pop_range() noexcept override { real_->pop_range(); }

private:
    std::unique_ptr<Device> real_;
    Injector& injector_;
    KernelFamily<FaultyKernels> kernels_;
};

class FaultyChannel final : public Channel {
public:
    FaultyChannel(std::unique_ptr<Channel> real, ProcessGrid grid, Device& device,
                  Injector& injector)
        : memory_(device),
          unsent_(memory_.allocate<std::byte>(1, "a message that never comes")),
          real_(std::move(real)),
          grid_(std::move(grid)),
          injector_(injector) {}

    void connect() override {
        if (aborted_.exchange(false)) broken_.reset();
        if (injector_.pass(Site::setup) != nullptr) broken_ = Site::setup;
        real_->connect();
    }
    void exchange(Queue& queue, Scope scope, const Transfer& transfer) override {
        if (goes_ahead(queue)) real_->exchange(queue, scope, transfer);
    }
    void broadcast(Queue& queue, Scope scope, int root, std::span<std::byte> bytes) override {
        if (goes_ahead(queue)) real_->broadcast(queue, scope, root, bytes);
    }
    void check() override {
        if (broken_) throw injected_error(*broken_);
        real_->check();
    }
    Traffic traffic() const override { return real_->traffic(); }
    void abort() override {
        injector_.pass(Site::abort);
        aborted_ = true;
        real_->abort();
    }

private:
    /// Passes a transfer's point, where a fault may put a hopeless receive in its place.
    bool goes_ahead(Queue& queue) {
        const Fault* const fault = injector_.pass(Site::transfer);
        if (fault == nullptr) return true;
        if (fault->kind == Kind::late_error) {
            broken_ = Site::transfer;
            return true;
        }
        const int sender = grid_.col() + (fault->kind == Kind::deadlock ? 1 : 0);
        Transfer hopeless;
        hopeless.receive(sender % grid_.shape.cols, {unsent_.get(), 1});
        real_->exchange(queue, Scope::row, hopeless);
        return false;
    }

    Memory memory_;
    Buffer<std::byte> unsent_;
    std::unique_ptr<Channel> real_;
    ProcessGrid grid_;
    Injector& injector_;
    std::optional<Site> broken_;  ///< As with NCCL, until it is aborted and connected again.
    std::atomic<bool> aborted_ = false;
};

}  // namespace

Backend faulty_backend(Injector& injector) {
    const Backend real = test_backend();
    Backend faulty = real;
    faulty.make_device = [real, &injector] {
        injector.pass(Site::setup);
        return std::make_unique<FaultyDevice>(real.make_device(), injector);
    };
    faulty.make_channel = [real, &injector](Team& team, const ProcessGrid& grid, Device& wrapped) {
        injector.pass(Site::setup);
        Device& device = dynamic_cast<FaultyDevice&>(wrapped).real();
        return std::make_unique<FaultyChannel>(real.make_channel(team, grid, device), grid, device,
                                               injector);
    };
    return faulty;
}

}  // namespace lusolve::testing
