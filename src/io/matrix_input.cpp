#include "io/matrix_input.hpp"

#include <algorithm>

#include "comm/replicate.hpp"
#include "device/host/host_memory.hpp"
#include "io/array_input.hpp"
#include "io/stability.hpp"
#include "io/tile_uploader.hpp"

namespace lusolve {
namespace {

using Pulse = MatrixInput::Progress;

/// The checksum of this rank's file. Ranks that share one divide the work, and none starts before
/// all have come. For a body.
std::uint64_t checksum_of_copy(Team& team, const MatrixFile& file) {
    const std::vector<std::size_t> versions = all_gather(team, version_of(file));
    const auto is_mine = [&](std::size_t version) { return version == versions[team.rank()]; };
    Checksum checksum(std::ranges::count_if(std::span(versions).first(team.rank()), is_mine),
                      std::ranges::count_if(versions, is_mine), [&] { team.checkpoint(); });
    while_unchanged(
        file, [&] { std::visit([&](const auto& reader) { reader.add_to(checksum); }, file); });
    const std::vector<std::uint64_t> shares = all_gather(team, checksum.share());
    std::uint64_t sum = 0;
    for (int rank = 0; rank < team.size(); ++rank) {
        if (is_mine(versions[rank])) sum += shares[rank];
    }
    return sum;
}

/// The first rank whose value is not that of rank 0. For a body.
std::optional<int> first_to_differ(Team& team, std::uint64_t mine) {
    const std::vector<std::uint64_t> all = all_gather(team, mine);
    const auto other = std::ranges::find_if(all, [&](auto value) { return value != all.front(); });
    return other != all.end() ? std::optional(int(other - all.begin())) : std::nullopt;
}

/// Throws unless all ranks have opened the same matrix. Returns its checksum if stamps cannot be
/// trusted to show a change: they miss a write that is under way, and most stores to a mapping.
std::optional<std::uint64_t> agree_on_contents(Team& team, const MatrixFile& file,
                                               const std::string& name) {
    const bool has_writer = std::ranges::max(all_gather(team, int{file_of(file).has_writer()})) > 0;
    if (!first_to_differ(team, version_of(file)) && !has_writer) return std::nullopt;
    const std::uint64_t checksum = checksum_of_copy(team, file);
    if (const std::optional<int> other = first_to_differ(team, checksum)) {
        throw failure(Status::invalid_input,
                      "{}: {} and {} find different contents in it; their copies differ, or it was "
                      "replaced while they opened it",
                      name, team.roster().name(0), team.roster().name(*other));
    }
    return has_writer ? std::optional(checksum) : std::nullopt;
}

template <class T>
void read_into(Engine& engine, const ArrayReader& reader, const Layout& whole, Range columns,
               View<T> slab, const Pulse& pulse) {
    read_array(engine, reader, whole, columns, slab, pulse);
}

/// Tile by tile: the device takes one in while the next is read.
template <class T>
void read_into(Engine& engine, const ChunkReader& reader, const Layout& whole, Range columns,
               View<T> slab, const Pulse& pulse) {
    static_assert(tile_bytes <= Engine::Stage::bytes);
    const TileUploader<T> uploader(engine, slab, reader.row_major());
    Index done = 0;
    reader.for_each_tile(whole, columns, [&](Range rows, Range cols) {
        const auto tile = uploader.begin(
            slab.block(rows, {cols.begin - columns.begin, cols.end - columns.begin}));
        reader.read(whole, rows, cols, tile.entries);
        uploader.finish(tile);
        done += rows.size() * cols.size();
        pulse(double(done) / double(slab.rows * slab.cols));
    });
}

/// Returns once every rank has measured, so that none counts what another has just taken.
void require_host_memory(Engine& engine, Index bytes) {
    const Index share = free_host_memory() / engine.members_on_host();
    if (bytes > share) {
        throw failure(
            Status::resource,
            "reading text or a sparse matrix takes {} of host memory on this rank, and "
            "its share of what is free is {}; use more hosts, or an .npy file, which takes none",
            format_bytes(double(bytes)), format_bytes(double(share)));
    }
    from_members(engine, share);
}

/// Entries come in any order, so the slab is assembled in host memory.
template <class T, class Reader>
void read_into(Engine& engine, const Reader& reader, const Layout& whole, Range columns,
               View<T> slab, const Pulse& pulse) {
    if (engine.device().memory_is_hosts()) return reader.read(whole, columns, slab, pulse);

    require_host_memory(engine, slab.rows * slab.cols * size_of<T>);
    std::vector<T> entries(slab.rows * slab.cols);
    const View<T> assembled = dense_view(entries.data(), slab.rows, slab.cols);
    reader.read(whole, columns, assembled, pulse);
    upload(engine, Lane::lead, assembled, slab);
}

}  // namespace

MatrixInput::MatrixInput(Team& team, const std::filesystem::path& path, Hints hints)
    : name_(path.string()),
      file_(team.call(Signature("opening a file").with("the path", name_), [&] {
          hints.pulse = [&team] { team.checkpoint(); };
          return open_watched(path, hints);
      })) {
    // Other runs may be adding datasets to an HDF5 file, so its length says nothing.
    const Index bytes = header().is_dataset ? 0 : file_of(file_).size();
    team.call(Signature(fmt::format("the header of {}", name_))
                  .with("the shape", fmt::format("{}x{}", header().rows, header().cols))
                  .with("the type", letter_of(header().type))
                  .with("the order", header().order ? name_of(*header().order) : "none")
                  .with("the writer", header().writer)
                  .with("the file's length", bytes),
              [&] { checksum_ = agree_on_contents(team, file_, name_); });
}

template <class T>
void MatrixInput::read_columns(Engine& engine, const Layout& whole, Range local_columns,
                               View<T> slab, const Progress& progress) const {
    const auto signature =
        signature_for<T>("reading a file").with("the path", name_).with("the matrix", whole);
    engine.call(signature, [&] {
        if (header().rows != whole.rows.size || header().cols != whole.cols.size) {
            throw failure(Status::invalid_input, "{}: the matrix is {}x{}, but {}x{} was expected",
                          name_, header().rows, header().cols, whole.rows.size, whole.cols.size);
        }
        const Pulse pulse = [&](double fraction) {
            engine.team().checkpoint();
            if (progress) progress(fraction);
        };
        const auto read = [&](const auto& reader) {
            read_into(engine, reader, whole, local_columns, slab, pulse);
        };
        engine.synchronize();
        if (engine.computes()) while_unchanged(file_, [&] { std::visit(read, file_); });
        if (!checksum_) return;
        engine.synchronize();
        if (checksum_ != checksum_of_copy(engine.team(), file_)) {
            throw change_error(file_of(file_).name());
        }
    });
}

#define INSTANTIATE(T)                                                              \
    template void MatrixInput::read_columns(Engine&, const Layout&, Range, View<T>, \
                                            const Progress&) const;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
