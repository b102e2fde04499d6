#include "comm/redistribute/redistributor.hpp"

#include <cstring>

#include "comm/redistribute/routes.hpp"

namespace lusolve {
namespace {

/// What one thread copies at a time.
constexpr Index task_bytes = 256 * KiB;

std::span<std::byte> bytes_of(Index& value) {
    return std::as_writable_bytes(std::span(&value, 1));
}

/// Says that a message in a shared outbox has been read.
constexpr std::array<std::byte, sizeof(Index)> receipt{};

struct ColumnCopy {
    const std::byte* from;
    std::byte* to;
    const Runs* runs;

    /// A call to memcpy would cost more than the single entries of the smallest blocks do.
    void operator()() const {
        for (const Run& run : *runs) {
            switch (run.bytes) {
                case 4: std::memcpy(to + run.to, from + run.from, 4); break;
                case 8: std::memcpy(to + run.to, from + run.from, 8); break;
                case 16: std::memcpy(to + run.to, from + run.from, 16); break;
                default: std::memcpy(to + run.to, from + run.from, run.bytes);
            }
        }
    }
};

/// Does `copies`, of `bytes` in all.
void run_copies(Crew& crew, const std::vector<ColumnCopy>& copies, Index bytes) {
    const Index count = std::ssize(copies);
    const Index tasks = std::min(ceil_div(bytes, task_bytes), count);
    crew.run(tasks, [&](Index task) {
        for (Index i = count * task / tasks; i < count * (task + 1) / tasks; ++i) copies[i]();
    });
}

/// This rank's columns at one end of a copy. Those on a GPU pass through a stage at each step.
class End {
public:
    End(const Spread& mine, const Spread& other, const std::array<Buffer<std::byte>, 3>& stages,
        Index steps)
        : held_(mine.held()),
          staged_(mine.on_gpu),
          columns_(shared_columns(mine.cols, other.cols)),
          stages_(stages),
          steps_(steps) {
        if (held_.empty()) columns_.assign(columns_.size(), {});
    }

    /// Where host code finds the columns of a step, for each process column of the other end.
    std::vector<std::vector<std::byte*>> addresses(Index step) const {
        std::vector<std::vector<std::byte*>> found(columns_.size());
        Index slot = 0;
        for (std::size_t peer = 0; peer < columns_.size(); ++peer) {
            for (const Index j : share(peer, step)) {
                found[peer].push_back(staged_ ? &stage(step)(0, slot++) : &held_(0, j));
            }
        }
        return found;
    }

    void download(Queue& queue, Index step) {
        transfer(queue, step, [&](auto device, auto host) { queue.copy(device, host); });
    }
    void upload(Queue& queue, Index step) {
        transfer(queue, step, [&](auto device, auto host) { queue.copy(host, device); });
    }

    /// The last transfer of a step's stage.
    Fence& fence(Index step) { return fences_.at(step % fences_.size()); }

private:
    std::span<const Index> share(std::size_t peer, Index step) const {
        const std::vector<Index>& all = columns_[peer];
        return {all.begin() + std::ssize(all) * step / steps_,
                all.begin() + std::ssize(all) * (step + 1) / steps_};
    }

    View<std::byte> stage(Index step) const {
        return dense_view(stages_.at(step % stages_.size()).get(), held_.rows, held_.cols);
    }

    /// Calls `copy(on the device, in the stage)` on each stretch of neighbouring columns.
    template <class Copy>
    void transfer(Queue& queue, Index step, const Copy& copy) {
        if (!staged_ || held_.empty()) return;
        Range slots;
        for (std::size_t peer = 0; peer < columns_.size(); ++peer) {
            for (std::span<const Index> rest = share(peer, step); !rest.empty();) {
                Index count = 1;
                while (count < std::ssize(rest) && rest[count] == rest[0] + count) ++count;
                slots = {slots.end, slots.end + count};
                copy(held_.column_range({rest[0], rest[0] + count}),
                     stage(step).column_range(slots));
                rest = rest.subspan(count);
            }
        }
        fence(step) = queue.mark();
    }

    View<std::byte> held_;
    bool staged_;
    std::vector<std::vector<Index>> columns_;  ///< By process column of the other end.
    const std::array<Buffer<std::byte>, 3>& stages_;
    std::array<Fence, 3> fences_;
    Index steps_;
};

/// Calls `visit(rank, message, columns, runs)` for each other rank that has a message in a step.
/// The messages lie one after the other in `mail`.
template <class Visit>
void for_each_message(const ProcessGrid& theirs, const std::vector<Runs>& runs,
                      const std::vector<std::vector<std::byte*>>& columns, std::byte* mail,
                      const Visit& visit) {
    for (int row = 0; row < theirs.shape.rows; ++row) {
        const Index height = bytes_in(runs[row]);
        for (int col = 0; col < theirs.shape.cols; ++col) {
            const View<std::byte> message = dense_view(mail, height, std::ssize(columns[col]));
            if (message.empty() || theirs.rank_at(row, col) == theirs.rank) continue;
            visit(theirs.rank_at(row, col), message, columns[col], runs[row]);
            mail += message.bytes().size();
        }
    }
}

/// So many steps that none takes more than `room` from any rank of `mine`. Each process column of
/// the other end may add a column to a step's even share.
Index steps_for(const Spread& mine, const Spread& other, Index room) {
    const Index columns = room / (mine.rows.most_held() * mine.entry_bytes);
    return ceil_div(mine.cols.most_held(), columns - other.grid.shape.cols);
}

}  // namespace

/// The copy of rows so few that a step has room for two columns from each process column.
class Redistributor::Band {
public:
    Band(Redistributor& owner, const Spread& from, const Spread& to)
        : owner_(owner),
          engine_(owner.engine_),
          from_(from.grid),
          to_(to.grid),
          steps_(std::max(steps_for(from, to, owner.step_bytes_),
                          steps_for(to, from, owner.step_bytes_))),
          source_(from, to, owner.leaving_.stages, steps_),
          target_(to, from, owner.arriving_.stages, steps_),
          packing_(packing_runs(from.rows, to.rows, from.entry_bytes)),
          unpacking_(unpacking_runs(to.rows, from.rows, from.entry_bytes)),
          staying_(staying_runs(from.rows, to.rows, from.entry_bytes)) {}

    void run() {
        source_.download(engine_.queue(Lane::store), 0);
        receive(0);
        for (Index step = 0; step <= steps_; ++step) {
            if (step + 1 < steps_) source_.download(engine_.queue(Lane::store), step + 1);
            if (step < steps_) send(step);
            if (step > 0) deliver(step - 1);
        }
        await(acknowledged_[0]);
        await(acknowledged_[1]);
        engine_.wait(engine_.queue(Lane::load).mark());
    }

private:
    using Ticket = std::shared_ptr<const Transport::Ticket>;

    void await(const Ticket& ticket) {
        if (!ticket || ticket->done) return;
        engine_.team().wait_until([&] { return ticket->done.load(); });
    }

    bool is_partner(int rank) const { return owner_.shared_.of(rank) != nullptr; }

    std::byte* outbox(Index step) const {
        std::byte* const shared = owner_.shared_.mine();
        return shared != nullptr ? shared + step % 2 * owner_.step_bytes_
                                 : owner_.leaving_.mail.at(step % 2).get();
    }
    std::byte* inbox(Index step) const { return owner_.arriving_.mail.at(step % 2).get(); }

    /// What MPI carries to a rank for its message.
    std::span<const std::byte> envelope(int rank, Index step, View<std::byte> message) const {
        if (!is_partner(rank)) return message.bytes();
        Index& place = owner_.leaving_.places.at(step % 2)[rank];
        place = message.data - owner_.shared_.mine();
        return bytes_of(place);
    }

    Index& place_from(int rank, Index step) const {
        return owner_.arriving_.places.at(step % 2)[rank];
    }

    /// Packs a step's messages, and starts to send them.
    void send(Index step) {
        await(acknowledged_.at(step % 2));
        engine_.wait(source_.fence(step));
        Transfer transfer;
        std::vector<ColumnCopy> copies;
        Index bytes = 0;
        for_each_message(to_, packing_, source_.addresses(step), outbox(step),
                         [&](int rank, View<std::byte> message, auto& columns, const Runs& runs) {
                             transfer.send(rank, envelope(rank, step, message));
                             bytes += message.rows * message.cols;
                             for (Index j = 0; j < message.cols; ++j) {
                                 copies.push_back({columns[j], &message(0, j), &runs});
                             }
                         });
        run_copies(owner_.crew_, copies, bytes);
        sent_.at(step % 2) = engine_.team().post(std::move(transfer));
        engine_.team().checkpoint();
    }

    /// Within a host, MPI copies messages on the thread that calls it. So this comes just before
    /// the crew unpacks the step before, and the two overlap.
    void receive(Index step) {
        Transfer transfer;
        for_each_message(from_, unpacking_, target_.addresses(step), inbox(step),
                         [&](int rank, View<std::byte> message, auto& /*columns*/, auto& /*runs*/) {
                             transfer.receive(rank, is_partner(rank)
                                                        ? bytes_of(place_from(rank, step))
                                                        : message.bytes());
                         });
        received_ = engine_.team().post(std::move(transfer));
    }

    /// Puts in their places what arrived in a step, and what stays on this rank.
    void deliver(Index step) {
        await(sent_.at(step % 2));
        await(received_);
        engine_.wait(target_.fence(step));
        if (step + 1 < steps_) receive(step + 1);

        const auto targets = target_.addresses(step);
        std::vector<ColumnCopy> copies;
        if (!staying_.empty()) {
            const std::vector<std::byte*> sources = source_.addresses(step)[to_.col()];
            for (std::size_t j = 0; j < sources.size(); ++j) {
                copies.push_back({sources[j], targets[from_.col()][j], &staying_});
            }
        }
        Index bytes = std::ssize(copies) * bytes_in(staying_);
        for_each_message(from_, unpacking_, targets, inbox(step),
                         [&](int rank, View<std::byte> message, auto& columns, const Runs& runs) {
                             const std::byte* const start =
                                 is_partner(rank) ? owner_.shared_.of(rank) + place_from(rank, step)
                                                  : message.data;
                             bytes += message.rows * message.cols;
                             for (Index j = 0; j < message.cols; ++j) {
                                 copies.push_back({start + j * message.rows, columns[j], &runs});
                             }
                         });
        run_copies(owner_.crew_, copies, bytes);
        target_.upload(engine_.queue(Lane::load), step);
        if (owner_.shared_.mine() != nullptr) acknowledge(step);
    }

    /// Tells partners that their messages of a step have been read, and expects the same of them.
    void acknowledge(Index step) {
        Transfer transfer;
        for_each_message(from_, unpacking_, target_.addresses(step), inbox(step),
                         [&](int rank, auto&&...) {
                             if (is_partner(rank)) transfer.send(rank, receipt);
                         });
        for_each_message(
            to_, packing_, source_.addresses(step), outbox(step), [&](int rank, auto&&...) {
                if (is_partner(rank)) {
                    transfer.receive(rank, bytes_of(owner_.receipts_.at(step % 2)[rank]));
                }
            });
        acknowledged_.at(step % 2) = engine_.team().post(std::move(transfer));
        engine_.team().checkpoint();
    }

    Redistributor& owner_;
    Engine& engine_;
    ProcessGrid from_;
    ProcessGrid to_;
    Index steps_;
    End source_;
    End target_;
    std::vector<Runs> packing_;    ///< By process row of the target.
    std::vector<Runs> unpacking_;  ///< By process row of the source.
    Runs staying_;
    std::array<Ticket, 2> sent_;
    Ticket received_;
    std::array<Ticket, 2> acknowledged_;  ///< After which an outbox may be filled again.
};

Redistributor::Redistributor(Engine& engine, int threads, Index step_bytes)
    : engine_(engine), crew_(engine.team(), threads), step_bytes_(step_bytes) {
    engine.call(Signature("allocating transfer buffers").with("their size", step_bytes), [&] {
        const Index pinned = engine.device().memory_is_hosts() ? 0 : step_bytes;
        for (Buffers* buffers : {&leaving_, &arriving_}) {
            for (auto& mail : buffers->mail) {
                // NOLINTNEXTLINE(modernize-avoid-c-arrays): unlike a vector, it touches no page
                mail = std::make_unique_for_overwrite<std::byte[]>(
                    engine.team().size() > 1 ? step_bytes : 0);
            }
            for (Buffer<std::byte>& stage : buffers->stages) {
                stage = engine.memory().allocate<std::byte>(pinned, "staging", Space::staging);
            }
            buffers->places.fill(std::vector<Index>(engine.team().size()));
        }
        receipts_.fill(std::vector<Index>(engine.team().size()));
        shared_ = SharedOutbox(engine, 2 * step_bytes);
    });
}

void Redistributor::copy(const Spread& from, const Spread& to) {
    engine_.synchronize();
    if (from.on_gpu && to.on_gpu && from.is_dealt_like(to)) {
        engine_.queue(Lane::lead).copy(from.held(), to.held());
        return engine_.synchronize();
    }
    stream(from, to);
}

void Redistributor::stream(const Spread& from, const Spread& to) {
    if (from.rows.size() == 0 || from.cols.size() == 0) return;
    const Index peers = std::max(from.grid.shape.cols, to.grid.shape.cols);
    const Index height = step_bytes_ / (2 * peers * from.entry_bytes);
    for_each_piece({0, from.rows.size()}, height, [&](Range rows) {
        const auto band_of = [rows](Spread whole) {
            whole.rows = whole.rows.part(rows);
            return whole;
        };
        Band(*this, band_of(from), band_of(to)).run();
    });
}

}  // namespace lusolve
