#pragma once

#include "comm/engine.hpp"
#include "grid/window.hpp"

namespace lusolve {

/// Where the entries of a streamed matrix live while they are not on the devices. For bodies. All
/// ranks that compute ask for the same blocks in the same order, whether or not they hold a part.
/// The host may have to wait for the lane.
template <class T>
class Home {
public:
    explicit Home(Engine& engine) : engine_(engine) {}
    Home(const Home&) = delete;
    Home& operator=(const Home&) = delete;
    virtual ~Home() = default;

    /// Fills a window on the device, on the load lane.
    void load(const Window<T>& to) {
        const Timeline::Span span(engine_.timeline(), Lane::load, "load", to.cols.begin);
        engine_.volume().bytes_loaded += to.entries.rows * to.entries.cols * size_of<T>;
        copy_to(to);
    }

    /// Takes its entries back, on the store lane.
    void store(const Window<T>& from) {
        const Timeline::Span span(engine_.timeline(), Lane::store, "store", from.cols.begin);
        engine_.volume().bytes_stored += from.entries.rows * from.entries.cols * size_of<T>;
        copy_from(from);
    }

    /// Whether the device copies by itself, at the full speed of its link.
    virtual bool is_locked() const = 0;

protected:
    Engine& engine() const { return engine_; }

private:
    virtual void copy_to(const Window<T>& window) = 0;
    virtual void copy_from(const Window<T>& window) = 0;

    Engine& engine_;
};

}  // namespace lusolve
