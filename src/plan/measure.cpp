#include "plan/measure.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "comm/staging.hpp"

namespace lusolve::plan {
namespace {

using Work = std::function<void(Queue&)>;

/// Repeats of some work, between two timestamps.
class Stretch {
public:
    Stretch(Queue& queue, Index repeats, const Work& work) : begin_(queue.timestamp()) {
        for (Index i = 0; i < repeats; ++i) work(queue);
        end_ = queue.timestamp();
    }

    double seconds(Engine& engine) const {
        engine.wait(end_);
        return end_->seconds_since(*begin_);
    }

private:
    Fence begin_;
    Fence end_;
};

/// Of one run, among enough to fill `span` seconds.
double seconds_of(Engine& engine, double span, const Work& work) {
    Queue& lead = engine.queue(Lane::lead);
    work(lead);
    const auto repeats =
        static_cast<Index>(std::clamp(span / Stretch(lead, 1, work).seconds(engine), 1.0, 1e3));
    return Stretch(lead, repeats, work).seconds(engine) / double(repeats);
}

/// For bodies.
template <class T>
class Bench {
public:
    Bench(Engine& engine, Index order)
        : engine_(engine),
          kernels_(engine.kernels<T>()),
          order_(order),
          span_(0.3 * double(order) / 32768),
          scratch_size_(engine.device().tuning().update_scratch / size_of<T>),
          entries_(engine.memory().allocate<T>(order * order, "the kernels' operands")),
          scratch_(engine.memory().allocate<T>(scratch_size_, "the kernels' operands")),
          lists_(engine.memory().allocate<Index>(2 * order, "row lists")) {}

    Rates run() {
        refill();
        Rates rates;
        for (const Index depth : {order_ / 128, order_ / 64, order_ / 32, order_ / 16}) {
            const double seconds =
                seconds_of(engine_, 3 * span_, [&](Queue& on) { update(on, depth); });
            rates.products.points.push_back(
                {double(depth), Cost::full(seconds * 2e9 / double(order_ * order_))});
        }
        if (engine_.device().tuning().template emulation<T>().is_faster) {
            measure_emulated(rates.emulated);
        }
        update_seconds_ = seconds_of(engine_, span_, [&](Queue& on) { update(on, order_ / 32); });
        measure_panels(rates.panels);
        measure_triangles(rates.triangles);
        measure_moves(rates);
        return rates;
    }

private:
    static constexpr Index width = Rates::width;

    View<T> whole() const { return dense_view(entries_.get(), order_, order_); }

    /// Memory that the update leaves alone.
    View<T> spare(Index rows, Index cols) const {
        return dense_view(&whole()(0, order_ / 8 * 5), rows, cols);
    }
    Index spare_entries() const { return order_ * (order_ / 8 * 3); }

    void refill() {
        kernels_.generate(engine_.queue(Lane::lead), {}, Layout::whole(order_, order_), 0, whole());
    }

    /// A trailing update of the left half.
    void update(Queue& on, Index depth) {
        const Index half = order_ / 2;
        const View<T> B = dense_view(&whole()(0, half + order_ / 16), depth, half);
        kernels_.subtract_large_product(on, whole().column_range({half, half + depth}), B,
                                        whole().column_range({0, half}),
                                        {scratch_.get(), std::size_t(scratch_size_)});
    }

    /// Runs `work` alone, and then beside an update that outlasts it.
    Cost cost_of(Lane lane, const Work& work) {
        const double alone = seconds_of(engine_, span_ / 10, work);
        const auto repeats = static_cast<Index>(std::clamp(span_ / 8 / alone, 1.0, 1e3));
        const auto updates =
            static_cast<Index>(std::ceil(std::max(span_, 3 * alone) / update_seconds_));
        const Stretch bulk(engine_.queue(Lane::bulk), updates,
                           [&](Queue& on) { update(on, order_ / 32); });
        const Stretch urgent(engine_.queue(lane), repeats, work);
        const double beside = std::max(urgent.seconds(engine_) / double(repeats), alone);
        const double delay = bulk.seconds(engine_) - double(updates) * update_seconds_;
        return {alone, beside, std::clamp(delay / double(repeats), 0.0, beside)};
    }

    /// One piece of an emulated update.
    void measure_emulated(Curve& curve) {
        const Tuning::Pieces pieces = engine_.device().tuning().pieces;
        const View<T> C = whole().block({0, std::min(pieces.rows, order_ / 4)},
                                        {0, std::min(pieces.columns, order_ / 4)});
        Memory& memory = engine_.memory();
        const auto scratch =
            memory.allocate<std::byte>(Encoded::scratch_bytes<T>(C.rows, C.cols), "codes");
        for (const Index depth : {512, 1024, 2048, 4096}) {
            if (depth > order_ / 4) break;
            const Index count = std::max(C.rows, C.cols);
            const auto lines = memory.allocate<Line>(count, "codes");
            const auto codes =
                memory.allocate<std::byte>(Encoded::bytes<T>(code_of<T>, count, depth), "codes");
            const Lines<T> from{spare(count, depth), true, nullptr};
            const Encoded both{code_of<T>, codes.get(), lines.get(), count, depth};
            kernels_.measure_lines(engine_.queue(Lane::lead), from, lines.get());
            kernels_.encode(engine_.queue(Lane::lead), from, both);
            const double seconds = seconds_of(engine_, span_, [&](Queue& on) {
                kernels_.subtract_encoded(on, both, both, C, scratch.get());
            });
            curve.points.push_back(
                {double(depth), Cost::full(seconds * 1e9 / double(C.rows * C.cols))});
        }
    }

    void measure_panels(Curve& curve) {
        for (Index rows = std::max(order_ / 16, width); rows * width <= spare_entries();
             rows += std::min(rows, 4 * order_)) {
            const Cost cost = cost_of(Lane::lead, [&](Queue& on) {
                kernels_.factor_panel(on, spare(rows, width), lists_.get());
            });
            curve.points.push_back({double(rows), cost * (1.0 / width)});
        }
    }

    void measure_triangles(Curve& curve) {
        for (const Index columns : {order_ / 64, order_ / 8, order_ / 2}) {
            const View<T> both = spare(width, width + columns);
            const Cost cost = cost_of(Lane::side, [&](Queue& on) {
                kernels_.solve_triangle(on, Triangle::unit_lower, both.column_range({0, width}),
                                        both.column_range({width, both.cols}));
            });
            curve.points.push_back({double(columns), cost * (1.0 / width)});
        }
    }

    void measure_moves(Rates& rates) {
        const Index few = order_ / 16;
        for (const Index columns : {order_ / 64, order_ / 4}) {
            const Cost cost = cost_of(Lane::side, mover(few, columns));
            rates.swaps.points.push_back({double(columns), cost * (1 / double(few))});
        }
        for (const Index rows : {order_ / 4, order_}) {
            const Index columns = order_ / 32;
            const double seconds = seconds_of(engine_, span_ / 10, mover(rows, columns));
            rates.shuffles.points.push_back({double(rows), Cost::full(seconds / double(columns))});
        }
    }

    /// Swaps the first rows with others from anywhere below, as a panel's pivots do. Where `count`
    /// rows are many, they all move among themselves instead.
    Work mover(Index count, Index columns) {
        std::mt19937_64 random(count);
        std::vector<Index> lists(count > order_ / 8 ? count : order_);
        const auto height = std::ssize(lists);
        std::iota(lists.begin(), lists.end(), Index{0});
        std::shuffle(lists.begin() + count / 2, lists.end(), random);
        lists.resize(2 * count);
        std::rotate_copy(lists.begin(), lists.begin() + count / 2, lists.begin() + count,
                         lists.begin() + count);
        upload(engine_, Lane::lead, lists, lists_.get());
        engine_.synchronize();
        const View<T> A = spare(height, columns);
        const View<T> held = dense_view(A.data + height * columns, count, order_ / 64);
        return [=, this](Queue& on) {
            kernels_.move_rows(on, A, lists_.get(), lists_.get() + count, held);
        };
    }

    Engine& engine_;
    Kernels<T>& kernels_;
    Index order_;
    double span_;  ///< Of a measurement, in seconds: long enough for the power limit to set in.
    Index scratch_size_;
    Buffer<T> entries_;
    Buffer<T> scratch_;
    Buffer<Index> lists_;
    double update_seconds_ = 0;
};

}  // namespace

Rates measure_rates(Engine& engine, ScalarType type, Index order) {
    const auto signature =
        Signature("timing the kernels").with("the type", letter_of(type)).with("the order", order);
    return engine.call(signature, [&] {
        return with_scalar(type, [&]<class T>(T) { return Bench<T>(engine, order).run(); });
    });
}

double measure_copying(Engine& engine, Index order) {
    return engine.call(Signature("timing a copy").with("the order", order), [&] {
        const auto bytes = engine.memory().allocate<std::byte>(order * order, "a copy");
        const View<std::byte> both = dense_view(bytes.get(), order, order);
        const View<std::byte> to = both.row_range({order / 2, order / 2 * 2});
        const double seconds = seconds_of(engine, 0.02, [&](Queue& on) {
            on.copy(both.row_range({0, order / 2}), to);
        });
        return double(to.rows * to.cols) / seconds;
    });
}

double measure_host_link(Engine& engine) {
    return engine.call(Signature("timing the host's link"), [&] {
        constexpr Index bytes = 64 * MiB;
        const auto from = engine.memory().allocate<std::byte>(bytes, "a copy", Space::staging);
        const auto to = engine.memory().allocate<std::byte>(bytes, "a copy");
        return bytes / seconds_of(engine, 0.02, [&](Queue& on) {
                   on.copy(dense_view(from.get(), bytes, 1), dense_view(to.get(), bytes, 1));
               });
    });
}

}  // namespace lusolve::plan
