#include "api/copy_between.hpp"

#include "api/operation.hpp"
#include "comm/protocol/gather.hpp"

namespace lusolve::detail {
namespace {

/// What a rank holds at each end while a slab of columns passes.
constexpr Index slab_bytes = 32 * MiB;

/// What one rank knows of a matrix, in a form that can travel.
struct Description {
    int ranks = 0;             ///< Of its context. 0 if this rank did not give it.
    std::size_t identity = 0;  ///< The same on all ranks that give one matrix.
    ScalarType type = ScalarType::d;
    GridShape grid{};
    Stretch rows{};
    Stretch cols{};
};

Description description_of(const MatrixState* matrix, std::string_view name) {
    if (matrix == nullptr) return {};
    matrix->check(*matrix->context(), name);
    const Team& team = matrix->context()->team();
    Signature signature(
        fmt::format("{} {}", letter_of(matrix->type()), fmt::join(team.roster().in_world, " ")));
    matrix->sign(signature, name);
    const Spread& spread = matrix->spread();
    return {team.size(),    std::hash<std::string>{}(signature.text()),
            matrix->type(), spread.grid.shape,
            spread.rows,    spread.cols};
}

/// One of the two matrices. Its slabs pass through host memory, so that the context over which they
/// travel needs no GPU of theirs.
class Terminal {
public:
    /// Collective, for a body of `team`.
    Terminal(Team& team, const MatrixState* matrix, std::string_view name)
        : matrix_(matrix), name_(name), whole_(describe(team, description_of(matrix, name))) {}

    ScalarType type() const { return type_; }
    Index rows() const { return whole_.rows.size(); }
    Index cols() const { return whole_.cols.size(); }
    Index widest_slab() const {
        return slab_bytes / std::max<Index>(whole_.rows.most_held() * whole_.entry_bytes, 1) + 1;
    }

    void allocate(Index width) {
        buffer_.resize(whole_.rows.held().size() * std::min(width, whole_.cols.held().size()) *
                       whole_.entry_bytes);
    }

    /// Those columns in the buffer.
    Spread slab(Range columns) {
        Spread part = whole_;
        part.cols = whole_.cols.part(columns);
        part.array = buffer_.data();
        part.ld = std::max<Index>(part.rows.held().size(), 1);
        part.first_row = part.rows.held().begin;
        part.first_col = part.cols.held().begin;
        return part;
    }

    /// Collective over the matrix's own context. Returns a failure, of which the others know
    /// nothing.
    std::exception_ptr move(Range columns, Operation::Use use) noexcept try {
        if (matrix_ == nullptr) return nullptr;
        const MatrixState part = matrix_->submatrix(0, columns.begin, rows(), columns.size());
        Spread buffered = slab(columns);
        buffered.grid = part.spread().grid;
        Operation operation(part.context(), Signature("its part in a copy between contexts"));
        Redistributor& mover = operation.context().redistributor();
        if (use == Operation::Use::read) {
            operation.reads(name_, part).prepare();
            operation.run([&] { mover.copy(part.spread(), buffered); });
        } else {
            operation.writes(name_, part).prepare();
            operation.run([&] { mover.copy(buffered, part.spread()); });
        }
        return nullptr;
    } catch (...) {
        return std::current_exception();
    }

private:
    /// The matrix, on the ranks of `team`.
    Spread describe(Team& team, const Description& mine) {
        const std::vector<Description> all = all_gather(team, mine);
        Description first = std::ranges::max(all, {}, &Description::ranks);
        const auto others = std::ranges::count(all, 0, &Description::ranks);
        const auto alike = std::ranges::count(all, first.identity, &Description::identity);
        if (first.ranks == 0) throw failure(Status::invalid_input, "no rank gave {}", name_);
        if (alike + others != team.size()) {
            throw failure(Status::invalid_input,
                          "ranks gave different matrices as {}; copy one context's at a time",
                          name_);
        }
        if (alike != first.ranks) {
            throw failure(Status::invalid_input,
                          "the context of {} has {} ranks, but only {} of them gave it here", name_,
                          first.ranks, alike);
        }
        std::vector<int> ranks(Index{first.grid.rows} * first.grid.cols);
        for (int rank = 0; rank < team.size(); ++rank) {
            const Description& one = all[rank];
            if (one.ranks == 0 || one.rows.axis.me < 0) continue;
            ranks.at(one.rows.axis.me + Index{one.cols.axis.me} * first.grid.rows) = rank;
        }
        const ProcessGrid grid(first.grid, team.rank(), std::move(ranks));
        first.rows.axis.me = grid.row();
        first.cols.axis.me = grid.col();
        type_ = first.type;
        return {grid, first.rows, first.cols,
                with_scalar(type_, [](auto x) { return Index{sizeof x}; })};
    }

    const MatrixState* matrix_;
    std::string_view name_;
    ScalarType type_ = ScalarType::d;
    Spread whole_;
    std::vector<std::byte> buffer_;
};

}  // namespace

void copy_between(const std::shared_ptr<ContextState>& over, const MatrixState* from,
                  const MatrixState* to) {
    Operation operation(over, Signature("copying between contexts"));
    std::optional<std::array<Terminal, 2>> terminals;
    Index width = 0;
    operation.prepare([&] {
        auto& [source, target] = terminals.emplace(std::array{
            Terminal(over->team(), from, "the original"), Terminal(over->team(), to, "the copy")});
        if (source.type() != target.type() || source.rows() != target.rows() ||
            source.cols() != target.cols()) {
            throw failure(Status::invalid_input,
                          "the original is {}x{} in type {}, but the copy is {}x{} in type {}",
                          source.rows(), source.cols(), letter_of(source.type()), target.rows(),
                          target.cols(), letter_of(target.type()));
        }
        if (from != nullptr && to != nullptr && from->overlaps_here(*to)) {
            throw Error(Status::invalid_input, "the copy must not overlap the original");
        }
        width = std::min(source.widest_slab(), target.widest_slab());
        source.allocate(width);
        target.allocate(width);
    });

    Terminal& source = terminals.value().front();
    Terminal& target = terminals.value().back();
    const auto share_outcome = [&](const std::exception_ptr& failure) {
        operation.run([&] {
            if (failure) std::rethrow_exception(failure);
        });
    };
    for_each_piece({0, source.cols()}, width, [&](Range columns) {
        share_outcome(source.move(columns, Operation::Use::read));
        operation.run(
            [&] { over->redistributor().copy(source.slab(columns), target.slab(columns)); });
        share_outcome(target.move(columns, Operation::Use::write));
    });
}

}  // namespace lusolve::detail
