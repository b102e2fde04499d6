#include "api/operation.hpp"

#include "comm/protocol/gather.hpp"

namespace lusolve::detail {
namespace {

/// A failure to mark the stream comes out of the test, and so within a call.
std::function<bool()> mark_callers_stream(const ContextState& context) {
    try {
        if (const auto gpu = context.gpu()) return mark_stream(*gpu, context.stream);
        return [] { return true; };
    } catch (...) {
        return [error = std::current_exception()]() -> bool { std::rethrow_exception(error); };
    }
}

}  // namespace

Operation::Operation(std::shared_ptr<ContextState> context, Signature signature)
    : context_(std::move(context)), keeper_(context_->gpu()), signature_(std::move(signature)) {
    if (context_->closed()) {
        throw failure(Status::invalid_input, "{} needs a context that has been destroyed",
                      signature_.name());
    }
}

Operation::~Operation() {
    if (seconds_ != nullptr) *seconds_ += clock_.seconds();
}

Operation& Operation::counts_as(double Figures::Seconds::*account) {
    seconds_ = &(context_->figures.seconds.*account);
    return *this;
}

Operation& Operation::reads(std::string_view name, const MatrixState& matrix) {
    matrix.sign(signature_, name);
    arguments_.push_back({name, matrix, false});
    return *this;
}

Operation& Operation::writes(std::string_view name, const MatrixState& matrix) {
    reads(name, matrix).arguments_.back().written = true;
    return *this;
}

void Operation::check_arguments() const {
    for (const Argument& one : arguments_) one.matrix.check(*context_, one.name);
    for (const Argument& one : arguments_) {
        for (const Argument& other : arguments_) {
            if (!one.written || &one == &other || !one.matrix.overlaps_here(other.matrix)) continue;
            throw failure(Status::invalid_input, "{} must not overlap {}", one.name, other.name);
        }
    }
}

void Operation::prepare(const std::function<void()>& body) {
    const std::function<bool()> stream_has_passed = mark_callers_stream(*context_);
    engine().call(signature_, [&] {
        engine().team().wait_until(stream_has_passed);
        check_arguments();
        if (body) body();
    });
}

MatrixState Operation::stage(const MatrixState& matrix, const Layout& layout, Use use,
                             std::string_view name) {
    if (use != Use::consume && matrix.fits(layout)) return matrix.seen_as(layout);
    return stage_copy(matrix, layout, use, name);
}

MatrixState Operation::stage_copy(const MatrixState& matrix, const Layout& layout, Use use,
                                  std::string_view name) {
    MatrixState copy = MatrixState::allocate(context_, matrix.type(), layout, name);
    if (use != Use::write) move_in(matrix, copy);
    if (use == Use::write || use == Use::update) move_out(copy, matrix);
    return copy;
}

void Operation::run(const std::function<void()>& body) {
    for (const Argument& argument : arguments_) {
        if (argument.written) argument.matrix.note_write();
    }
    engine().call(Signature(signature_.name()), body);
}

void Operation::run_staged(const std::function<void()>& body) {
    run([&] {
        move(moves_in_);
        body();
        move(moves_out_);
    });
}

void Operation::move_in_and_run(const std::function<void()>& body) {
    run([&] {
        move(moves_in_);
        on_computing_ranks(body);
    });
}

void Operation::move(const Moves& moves) const {
    for (const auto& [from, to] : moves) context_->redistributor().copy(from.spread(), to.spread());
}

bool Operation::all_compute() const {
    return std::ssize(engine().grid().members()) == engine().team().size();
}

std::vector<std::byte> Operation::from_first(std::span<const std::byte> bytes) const {
    Team& team = engine().team();
    const std::vector<int> members = engine().grid().members();
    std::vector<int> recipients;
    if (team.rank() == members.front()) {
        recipients = all_ranks(team);
        std::erase_if(recipients, [&](int rank) { return std::ranges::count(members, rank) > 0; });
    }
    const std::vector<int> senders(engine().computes() ? 0 : 1, members.front());
    const auto sizes = exchange_arrays(team, std::vector<Index>{std::ssize(bytes)}, recipients,
                                       senders, [](int) { return 1; });
    auto arrays = exchange_arrays(team, std::vector(bytes.begin(), bytes.end()), recipients,
                                  senders, [&](int) { return sizes.front().front(); });
    return arrays.empty() ? std::vector<std::byte>() : std::move(arrays.front());
}

void check_op(Op op) {
    if (op == Op::none || op == Op::transpose || op == Op::adjoint) return;
    throw failure(Status::invalid_input, "op is {}, but it must be none, transpose or adjoint",
                  letter_or_number(static_cast<int>(op)));
}

void require_shape(const MatrixState& matrix, std::string_view name, Index rows, Index cols) {
    if (matrix.rows() == rows && matrix.cols() == cols) return;
    throw failure(Status::invalid_input, "{} is {}x{}, but it must be {}x{}", name, matrix.rows(),
                  matrix.cols(), rows, cols);
}

}  // namespace lusolve::detail
