#pragma once

#include <memory>
#include <optional>

#include "comm/arrangement.hpp"
#include "comm/redistribute/redistributor.hpp"

namespace lusolve::detail {

/// All that a context is. Matrices share it, so that their memory can go back where it came from.
class ContextState {
public:
    /// Collective. `own_team` is null if `team` belongs to someone else.
    ContextState(std::unique_ptr<Team> own_team, Team& team, const Placement& placement,
                 const ContextOptions& options, const std::function<Backend(Backend)>& adapt);
    ContextState(const ContextState&) = delete;
    ContextState& operator=(const ContextState&) = delete;
    ~ContextState();

    /// Ends the collective life of the context.
    void close();
    bool closed() const { return closed_; }

    Team& team() const { return team_; }
    Engine& engine() const { return *engine_; }
    Redistributor& redistributor() const { return *redistributor_; }
    const Arrangement& arrangement() const { return arrangement_; }
    bool on_gpus() const { return arrangement_.backend == BackendKind::cuda; }

    /// The CPU back end has no other memory to stream from, unless its own is limited.
    bool may_stream() const { return on_gpus() || memory_limit; }

    /// The one that this rank computes on.
    std::optional<int> gpu() const { return gpu_; }

    /// The block size that suits a matrix with this many rows.
    Index good_block(Index rows) const;

    /// For bodies. Rank 0 gives it to the caller's log.
    void note(const std::string& text) const;

    std::optional<double> memory_limit;
    void* stream = nullptr;
    Figures figures;           ///< But for the memory.
    Index factorizations = 0;  ///< So far. It numbers them, alike on all ranks.

private:
    std::unique_ptr<Team> own_team_;
    Team& team_;
    decltype(ContextOptions::log) log_;
    Arrangement arrangement_;
    std::optional<int> gpu_;
    std::unique_ptr<Engine> engine_;
    std::unique_ptr<Redistributor> redistributor_;
    bool closed_ = false;
};

/// The way from a public object to its state, and back.
struct Access {
    /// Throws `invalid_input` for an object that was moved from.
    template <class Public>
    static auto& state(const Public& object) {
        if (!object.state_) throw Error(Status::invalid_input, "the object was moved from");
        return object.state_;
    }

    template <class Public, class State>
    static Public make(State state) {
        return Public(std::move(state));
    }
};

}  // namespace lusolve::detail
