#include "api/assemble.hpp"

#include "api/accumulator.hpp"
#include "api/operation.hpp"
#include "comm/protocol/metronome.hpp"

namespace lusolve::detail {
namespace {

/// Terms go to the ranks that hold their entries in rounds. A rank joins a round once it has a
/// certain number of them, or has no more to come, and takes in the others' in a fixed order. So
/// neither the memory nor the order of the sums depends on how fast any rank is.
template <class T>
class Assembly final : public Assembler<T> {
public:
    Assembly(const ContextState& context, const MatrixState& matrix)
        : context_(context),
          team_(context.team()),
          spread_(matrix.spread()),
          accumulator_(context.engine(), matrix),
          terms_(team_.size()) {}

    /// Collective, for a body.
    void run(const std::function<void(Assembler<T>&)>& add_blocks) {
        team_.on_calling_thread([&] {
            thread_ = std::this_thread::get_id();
            try {
                add_blocks(*this);
            } catch (...) {
                if (!failure_) throw;
            }
        });
        if (failure_) std::rethrow_exception(failure_);
        if (is_misused_) throw misuse();
        while (!exchange(true)) {
        }
        accumulator_.flush();
    }

    // The caller's code lies between this and `run`, and may drop whatever is thrown through it.
    void add(const Block<const T>& block) override {
        if (std::this_thread::get_id() != thread_) {
            is_misused_ = true;
            throw misuse();
        }
        try {
            if (metronome_.is_due()) team_.checkpoint();
            if (failure_) std::rethrow_exception(failure_);
            sort_out(block);
        } catch (const std::exception&) {
            if (!failure_) failure_ = std::current_exception();
            throw;
        } catch (...) {
            if (!failure_) failure_ = std::current_exception();
            throw Error(Status::interrupted,
                        "the assembly has failed on another rank, or a signal has stopped it");
        }
    }

private:
    struct Term {
        std::int32_t row;  ///< Local indices of the rank that holds the entry.
        std::int32_t col;
        T value;
    };

    struct Home {
        int process;
        std::int32_t local;
    };

    struct Announcement {
        Index terms;
        Index is_last;
    };

    /// The transport shares it, since a failure unwinds the assembly before MPI lets go.
    struct Round {
        std::vector<std::vector<Term>> leaving;
        std::vector<Announcement> said;
        std::vector<Announcement> heard;
        std::vector<Term> arriving;
    };

    static constexpr Index terms_in_a_round = Index{1} << 18;

    static Error misuse() {
        return {Status::invalid_input,
                "a block was added from another thread than the one that runs the callback; let "
                "your threads compute blocks, and that one add them"};
    }

    static void find_homes(const Stretch& stretch, std::span<const Index> indices,
                           std::string_view noun, std::vector<Home>& homes) {
        homes.clear();
        for (const Index index : indices) {
            if (index < 0 || index >= stretch.size()) {
                throw failure(Status::invalid_input,
                              "a block names {0} {1}, but the {0}s go from 1 to {2}", noun,
                              index + 1, stretch.size());
            }
            const int owner = stretch.owner(index);
            homes.push_back(
                {owner, narrow(stretch.axis.seen_by(owner).local(stretch.range.begin + index))});
        }
    }

    void sort_out(const Block<const T>& block) {
        if (block.rows.empty() || block.cols.empty()) return;
        if (block.data == nullptr || block.ld < std::ssize(block.rows)) {
            throw failure(Status::invalid_input,
                          "a block has {} rows and {} columns, but its array is null or smaller",
                          block.rows.size(), block.cols.size());
        }
        find_homes(spread_.rows, block.rows, "row", rows_);
        find_homes(spread_.cols, block.cols, "column", cols_);
        for (Index j = 0; j < std::ssize(cols_); ++j) {
            for (Index i = 0; i < std::ssize(rows_); ++i) {
                terms_[spread_.grid.rank_at(rows_[i].process, cols_[j].process)].push_back(
                    {rows_[i].local, cols_[j].local, block(i, j)});
                if (++waiting_ == terms_in_a_round) exchange(false);
            }
        }
    }

    /// Collective. One round. Returns whether it was the last for all ranks.
    bool exchange(bool is_last) {
        const CurrentGpuKeeper keeper(context_.gpu());  // this may be the caller's thread
        context_.engine().device().bind();
        const auto round = std::make_shared<Round>();
        round->leaving = std::exchange(terms_, std::vector<std::vector<Term>>(team_.size()));
        waiting_ = 0;
        const auto sent = announce_and_send(round, is_last);
        for (int turn = 0; turn < team_.size(); ++turn) {
            const int rank = (team_.rank() + turn) % team_.size();
            for (const Term& term : turn == 0 ? round->leaving[rank] : receive(round, rank)) {
                accumulator_.add(term.row, term.col, term.value);
            }
        }
        await(sent);
        return std::ranges::count(round->heard, 0, &Announcement::is_last) == 0;
    }

    auto announce_and_send(const std::shared_ptr<Round>& round, bool is_last) {
        for (const std::vector<Term>& terms : round->leaving) {
            round->said.push_back({std::ssize(terms), is_last ? 1 : 0});
        }
        round->heard = round->said;
        Transfer announcements;
        Transfer terms;
        for (int rank = 0; rank < team_.size(); ++rank) {
            if (rank == team_.rank()) continue;
            announcements.send(rank, std::as_bytes(std::span(&round->said[rank], 1)));
            announcements.receive(rank, std::as_writable_bytes(std::span(&round->heard[rank], 1)));
            terms.send(rank, std::as_bytes(std::span(round->leaving[rank])));
        }
        await(team_.post(std::move(announcements), round));
        return team_.post(std::move(terms), round);
    }

    std::vector<Term>& receive(const std::shared_ptr<Round>& round, int rank) {
        round->arriving.resize(round->heard[rank].terms);
        Transfer transfer;
        transfer.receive(rank, std::as_writable_bytes(std::span(round->arriving)));
        await(team_.post(std::move(transfer), round));
        return round->arriving;
    }

    void await(const std::shared_ptr<const Transport::Ticket>& ticket) {
        team_.wait_until([&] { return ticket->done.load(); });
    }

    const ContextState& context_;
    Team& team_;
    Spread spread_;
    Accumulator<T> accumulator_;
    Metronome metronome_;
    std::vector<std::vector<Term>> terms_;  ///< By rank.
    Index waiting_ = 0;
    std::vector<Home> rows_;
    std::vector<Home> cols_;
    std::thread::id thread_;
    std::exception_ptr failure_;
    std::atomic<bool> is_misused_ = false;
};

}  // namespace

template <class T>
void assemble(const MatrixState& matrix, const std::function<void(Assembler<T>&)>& add_blocks) {
    Operation operation(matrix.context(), signature_for<T>("assembling a matrix"));
    std::optional<Assembly<T>> assembly;
    operation.counts_as(&Figures::Seconds::assemble).writes("the matrix", matrix).prepare([&] {
        require_function(add_blocks, "the blocks");
        assembly.emplace(operation.context(), matrix);
    });
    operation.run([&] { assembly.value().run(add_blocks); });
}

#define INSTANTIATE(T) \
    template void assemble(const MatrixState&, const std::function<void(Assembler<T>&)>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::detail
