#include "io/array_input.hpp"

#include <array>
#include <optional>

#include "comm/protocol/gather.hpp"
#include "io/tile_uploader.hpp"

namespace lusolve {
namespace {

/// Cuts local lines into pieces of at most `limit`, with no short remainder at the end of a block.
std::vector<Range> cut_lines(const Axis& axis, Range locals, Index limit) {
    std::vector<Range> pieces;
    const auto cut_evenly = [&](Range run, Index) {
        const Index count = ceil_div(run.size(), limit);
        for (Index k = 0; k < count; ++k) {
            pieces.push_back(
                {run.begin + run.size() * k / count, run.begin + run.size() * (k + 1) / count});
        }
    };
    if (axis.procs == 1 || axis.block > limit) {
        axis.for_each_run(locals, cut_evenly);
        return pieces;
    }
    for (Index at = locals.begin; at < locals.end; at = pieces.back().end) {
        pieces.push_back({at, std::min((at + limit) / axis.block * axis.block, locals.end)});
    }
    return pieces;
}

/// In a round, each partner reads one piece of the lines, and each gets its part of all those
/// pieces, which makes one tile. A round's messages travel while the next is read.
template <class T>
class ArrayInput {
public:
    ArrayInput(Engine& engine, const ArrayReader& reader, const Layout& whole, Range columns,
               View<T> slab)
        : engine_(engine),
          reader_(reader),
          by_rows_(reader.row_major()),
          lines_(by_rows_ ? whole.rows : whole.cols),
          my_lines_(by_rows_ ? Range{0, whole.rows.local_size()} : columns),
          slab_(slab),
          uploader_(engine, slab, by_rows_) {
        find_partners(by_rows_ ? whole.cols : whole.rows, columns);
    }

    void read(const ReadProgress& progress) {
        Index longest = 0;
        for (const Partner& partner : partners_) longest = std::max(longest, partner.wants.size());
        if (longest == 0) return;

        // Lines are cut too if a tile cannot hold a part of one from each partner.
        const Index room = stage_capacity<T> / std::ssize(partners_);
        const Index block = partners_.front().axis.block;
        const Index length =
            longest <= room ? longest : even_piece(longest, room, block <= room ? block : 1);
        const std::vector<Range> pieces = cut_lines(lines_, my_lines_, room / length);

        std::optional<Round> travelling;
        for_each_piece({0, std::ssize(pieces)}, std::ssize(partners_), [&](Range some) {
            for_each_piece({0, longest}, length, [&](Range stretch) {
                const Round next =
                    begin(std::span(pieces).subspan(some.begin, some.size()), stretch);
                if (travelling) finish(*travelling);
                travelling = next;
                progress(
                    (double(some.begin) + double(some.size() * stretch.end) / double(longest)) /
                    double(pieces.size()));
            });
        });
        if (travelling) finish(*travelling);
    }

private:
    struct Partner {
        int rank;
        Axis axis;    ///< Along the lines.
        Range wants;  ///< In its local indices.

        Range part(Range stretch) const {
            return {std::min(wants.begin + stretch.begin, wants.end),
                    std::min(wants.begin + stretch.end, wants.end)};
        }
    };

    struct Round {
        StagedTile<T> tile;
        std::shared_ptr<const Transport::Ticket> ticket;
    };

    /// A rank reads alone where each must decompress everything, or if they want different lines.
    void find_partners(const Axis& along, Range columns) {
        Team& team = engine_.team();
        const std::vector<int> ranks =
            engine_.grid().members(by_rows_ ? Scope::row : Scope::column);
        struct Wish {
            Range columns;
            Index is_sequential;  // with no padding to send
        };
        const auto wishes =
            all_gather(team, ranks, std::vector{Wish{columns, reader_.is_sequential() ? 1 : 0}});
        const bool is_alone = std::ranges::any_of(wishes, [&](const auto& wish) {
            return wish.front().is_sequential != 0 ||
                   (!by_rows_ && wish.front().columns != columns);
        });
        for (int k = 0; k < std::ssize(ranks); ++k) {
            if (is_alone && k != along.me) continue;
            if (k == along.me) me_ = partners_.size();
            const Axis theirs = along.seen_by(k);
            partners_.push_back(
                {ranks[k], theirs,
                 by_rows_ ? wishes[k].front().columns : Range{0, theirs.local_size()}});
        }
    }

    /// The block of the slab that holds these local lines and this part of them.
    View<T> block_of(Range lines, Range part) const {
        const Index first = partners_[me_].wants.begin;
        const Range across{lines.begin - my_lines_.begin, lines.end - my_lines_.begin};
        const Range along{part.begin - first, part.end - first};
        return by_rows_ ? slab_.block(across, along) : slab_.block(along, across);
    }

    Round begin(std::span<const Range> pieces, Range stretch) {
        const Range lines{pieces.front().begin, pieces.back().end};
        const auto tile = uploader_.begin(block_of(lines, partners_[me_].part(stretch)));
        const auto place_of = [&](Range piece) {
            return tile.entries.column_range({piece.begin - lines.begin, piece.end - lines.begin});
        };
        const Range mine = me_ < pieces.size() ? pieces[me_] : Range{lines.end, lines.end};

        // The transport shares the outbox, since a failure unwinds this frame before MPI lets go.
        std::swap(outboxes_[0], outboxes_[1]);
        std::vector<T>& outbox = *outboxes_[0];
        outbox.resize(std::max<std::size_t>(outbox.size(),
                                            (partners_.size() - 1) * stretch.size() * mine.size()));
        T* free = outbox.data();
        Transfer transfer;
        std::vector<LineShare<T>> shares;
        for (std::size_t k = 0; k < partners_.size(); ++k) {
            const Partner& partner = partners_[k];
            const Range part = partner.part(stretch);
            const View<T> to =
                k == me_ ? place_of(mine) : dense_view(free, part.size(), mine.size());
            shares.push_back({partner.axis, part, to});
            if (k == me_) continue;
            free += to.rows * to.cols;
            transfer.send(partner.rank, to.bytes());
            if (k < pieces.size()) transfer.receive(partner.rank, place_of(pieces[k]).bytes());
        }
        reader_.read_lines<T>(lines_, mine, shares);
        return {tile, engine_.team().post(std::move(transfer), outboxes_[0])};
    }

    void finish(const Round& round) {
        engine_.team().wait_until([&] { return round.ticket->done.load(); });
        uploader_.finish(round.tile);
    }

    Engine& engine_;
    const ArrayReader& reader_;
    bool by_rows_;
    Axis lines_;
    Range my_lines_;
    View<T> slab_;
    TileUploader<T> uploader_;
    std::vector<Partner> partners_;
    std::size_t me_ = 0;
    std::array<std::shared_ptr<std::vector<T>>, 2> outboxes_{std::make_shared<std::vector<T>>(),
                                                             std::make_shared<std::vector<T>>()};
};

}  // namespace

template <class T>
void read_array(Engine& engine, const ArrayReader& reader, const Layout& whole, Range columns,
                View<T> slab, const ReadProgress& progress) {
    ArrayInput<T>(engine, reader, whole, columns, slab).read(progress);
    if (!slab.empty()) reader.verify();
}

#define INSTANTIATE(T)                                                                   \
    template void read_array(Engine&, const ArrayReader&, const Layout&, Range, View<T>, \
                             const ReadProgress&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
