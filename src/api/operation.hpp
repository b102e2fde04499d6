#pragma once

#include <functional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "api/matrix_state.hpp"
#include "comm/callers_gpu.hpp"

namespace lusolve::detail {

/// One collective function of the public interface, as up to three calls of the team:
///
///  1. `prepare` checks and allocates. No matrix changes until all ranks have come through it.
///  2. `compute` moves the inputs to the computing ranks, and runs an algorithm there.
///  3. It then hands the results to all ranks. Those that do not compute have spent the second call
///     asleep in its closing vote, since to wait for a message would keep them polling.
///
/// Declare it before all that holds device memory: it restores the caller's CUDA device.
class Operation {
public:
    /// What an algorithm does to a matrix.
    enum class Use : std::uint8_t {
        read,
        consume,  ///< It reads and ruins it, so it needs a copy.
        update,
        write,
    };

    Operation(std::shared_ptr<ContextState> context, Signature signature);
    Operation(const Operation&) = delete;
    Operation& operator=(const Operation&) = delete;
    ~Operation();

    /// Adds the time for which this lives to one of the context's figures.
    Operation& counts_as(double Figures::Seconds::*account);

    ContextState& context() const { return *context_; }
    Engine& engine() const { return context_->engine(); }

    /// Declares an argument. One that is written must not overlap another.
    Operation& reads(std::string_view name, const MatrixState& matrix);
    Operation& writes(std::string_view name, const MatrixState& matrix);

    /// Collective. Waits for the caller's stream, checks the arguments, and runs `body`.
    void prepare(const std::function<void()>& body = {});

    /// For the body of `prepare`. What stands for `matrix` in an algorithm that needs `layout`:
    /// the matrix itself if it fits, or else a copy, which `compute` moves as `use` demands.
    MatrixState stage(const MatrixState& matrix, const Layout& layout, Use use,
                      std::string_view name);

    /// The same, but always a copy.
    MatrixState stage_copy(const MatrixState& matrix, const Layout& layout, Use use,
                           std::string_view name);

    /// Has `compute` make these copies, before and after its body.
    void move_in(const MatrixState& from, const MatrixState& to) {
        moves_in_.emplace_back(from, to);
    }
    void move_out(const MatrixState& from, const MatrixState& to) {
        moves_out_.emplace_back(from, to);
    }

    /// Lets `compute` stream a matrix, if it is a streamed one.
    void uses(const MatrixState& matrix) {
        if (const auto relay = matrix.relay()) relays_.push_back(*relay);
    }

    /// Collective. Runs `body` on all ranks.
    void run(const std::function<void()>& body);

    /// For a body on all ranks. The others do their part in streaming meanwhile.
    void on_computing_ranks(const std::function<void()>& body) {
        compute_with(*context_, relays_, body);
    }

    /// `run`, between the moves of the staged matrices.
    void run_staged(const std::function<void()>& body);

    /// Collective. Runs `body` on the computing ranks, where it gives `results` the same values,
    /// and copies those to the others. Each is a plain value, or a vector of them.
    template <class... Results>
    void compute(const std::function<void()>& body, Results&... results) {
        move_in_and_run(body);
        const bool must_tell = sizeof...(results) > 0 && !all_compute();
        if (!must_tell && moves_out_.empty()) return;
        engine().call(Signature(fmt::format("the end of {}", signature_.name())), [&] {
            if (must_tell) (tell_the_others(results), ...);
            move(moves_out_);
        });
    }

private:
    struct Argument {
        std::string_view name;
        MatrixState matrix;
        bool written;
    };
    using Moves = std::vector<std::pair<MatrixState, MatrixState>>;

    void check_arguments() const;
    void move_in_and_run(const std::function<void()>& body);
    void move(const Moves& moves) const;
    bool all_compute() const;

    /// The first computing rank's `bytes`, on the ranks that do not compute. Elsewhere nothing.
    std::vector<std::byte> from_first(std::span<const std::byte> bytes) const;

    template <class Value>
    void tell_the_others(std::vector<Value>& values) const {
        static_assert(std::is_trivially_copyable_v<Value>);
        const std::vector<std::byte> bytes = from_first(std::as_bytes(std::span(values)));
        if (engine().computes()) return;
        values.resize(bytes.size() / sizeof(Value));
        std::ranges::copy(bytes, std::as_writable_bytes(std::span(values)).begin());
    }

    template <class Value>
    void tell_the_others(Value& value) const {
        std::vector<Value> one{value};
        tell_the_others(one);
        value = one.front();
    }

    std::shared_ptr<ContextState> context_;
    CurrentGpuKeeper keeper_;
    Signature signature_;
    std::vector<Argument> arguments_;
    Moves moves_in_;
    Moves moves_out_;
    std::vector<Relay> relays_;
    Stopwatch clock_;
    double* seconds_ = nullptr;
};

/// "'x'", or the number if it is no printable character.
inline std::string letter_or_number(Index code) {
    return code > ' ' && code <= '~' ? fmt::format("'{}'", char(code)) : fmt::format("{}", code);
}

/// Throws `invalid_input` for a letter that was cast to an Op, and is none.
void check_op(Op op);

/// Throws `invalid_input` if the caller's function for `what` is empty.
template <class Function>
void require_function(const std::function<Function>& function, std::string_view what) {
    if (!function) throw failure(Status::invalid_input, "the function for {} is empty", what);
}

/// Throws `invalid_input` unless `matrix` has that shape.
void require_shape(const MatrixState& matrix, std::string_view name, Index rows, Index cols);

}  // namespace lusolve::detail
