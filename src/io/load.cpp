#include "io/load.hpp"

#include <algorithm>

#include "comm/protocol/gather.hpp"
#include "comm/staging.hpp"
#include "device/host/host_memory.hpp"
#include "io/matrix_file.hpp"

namespace lusolve {
namespace {

using Pulse = std::function<void(double)>;

/// Queues the copy of a tile, whose transpose `read(View<T>)` writes. `buffer` holds a stage.
template <class T, class Read>
void upload_transposed(Engine& engine, View<T> to, T* buffer, const Read& read) {
    const View<T> transposed = dense_view(buffer, to.cols, to.rows);
    upload_tile(engine, Lane::lead, transposed, read);
    engine.kernels<T>().transpose(engine.queue(Lane::lead), transposed, to);
}

/// Tile by tile: the device takes one in while the next is read.
template <class T>
void read_into(Engine& engine, ArrayReader& reader, DeviceMatrix<T>& A, const Pulse& pulse) {
    const View<T> local = A.local();
    if (!reader.row_major()) {
        return for_each_tile<T>(local.rows, local.cols, [&](Range rows, Range cols) {
            upload_tile(engine, Lane::lead, local.block(rows, cols),
                        [&](View<T> tile) { reader.read(A.layout(), rows, cols, tile); });
            pulse(double(cols.end) / double(local.cols));
        });
    }
    const auto buffer = engine.memory().allocate<T>(stage_capacity<T>, "reading a file");
    for_each_tile<T>(local.cols, local.rows, [&](Range cols, Range rows) {
        upload_transposed(engine, local.block(rows, cols), buffer.get(),
                          [&](View<T> tile) { reader.read(A.layout(), rows, cols, tile); });
        pulse(double(rows.end) / double(local.rows));
    });
}

template <class T>
void read_into(Engine& engine, ChunkReader& reader, DeviceMatrix<T>& A, const Pulse& pulse) {
    static_assert(ChunkReader::tile_bytes <= Engine::Stage::bytes);
    const auto buffer = engine.memory().allocate<T>(stage_capacity<T>, "reading a file");
    reader.for_each_tile(A.layout(), [&](Range rows, Range cols, double done) {
        upload_transposed(engine, A.local().block(rows, cols), buffer.get(),
                          [&](View<T> tile) { reader.read(A.layout(), rows, cols, tile); });
        pulse(done);
    });
}

/// Returns once every rank has measured, so that none counts what another has just taken.
void require_host_memory(Team& team, Index bytes) {
    const std::vector<std::string>& hosts = team.roster().hosts;
    const Index share = free_host_memory() / std::ranges::count(hosts, hosts[team.rank()]);
    if (bytes > share) {
        throw failure(Status::resource,
                      "reading text takes {} of host memory on this rank, and its share of what is "
                      "free is {}; use more hosts, or an .npy file, which takes none",
                      format_bytes(double(bytes)), format_bytes(double(share)));
    }
    all_gather(team, share);
}

/// Entries come in any order, so this rank's part is assembled in host memory.
template <class T>
void read_into(Engine& engine, MatrixMarketReader& reader, DeviceMatrix<T>& A, const Pulse& pulse) {
    const View<T> local = A.local();
    if (engine.device().memory_is_hosts()) return reader.read(A.layout(), local, pulse);

    require_host_memory(engine.team(), local.rows * local.cols * size_of<T>);
    std::vector<T> entries(local.rows * local.cols);
    const View<T> assembled = dense_view(entries.data(), local.rows, local.cols);
    reader.read(A.layout(), assembled, pulse);
    upload(engine, Lane::lead, assembled, local);
}

}  // namespace

MatrixHeader load_header(Team& team, const std::filesystem::path& path,
                         const std::optional<RawShape>& raw) {
    const auto [header, bytes] =
        team.call(Signature("opening a file").with("the path", path.string()), [&] {
            // Other runs may be adding datasets to an HDF5 file, so its length says nothing.
            return std::pair{header_of(open_matrix(path, raw)),
                             MatrixPath(path).names_dataset() ? 0 : InputFile(path).size()};
        });
    team.call(Signature(fmt::format("the header of {}", path.string()))
                  .with("the shape", fmt::format("{}x{}", header.rows, header.cols))
                  .with("the type", letter_of(header.type))
                  .with("the file's length", bytes),
              [] {});
    return header;
}

template <class T>
void load(Engine& engine, const std::filesystem::path& path, DeviceMatrix<T>& A,
          const std::function<void(double)>& progress, const std::optional<RawShape>& raw) {
    const auto signature = signature_for<T>("reading a file")
                               .with("the path", path.string())
                               .with("the matrix", A.layout());
    engine.call(signature, [&] {
        MatrixFile file = open_matrix(path, raw);
        const MatrixHeader& header = header_of(file);
        if (header.rows != A.rows() || header.cols != A.cols()) {
            throw failure(Status::invalid_input, "{}: the matrix is {}x{}, but {}x{} was expected",
                          path.string(), header.rows, header.cols, A.rows(), A.cols());
        }
        const Pulse pulse = [&](double fraction) {
            engine.team().checkpoint();
            if (progress) progress(fraction);
        };
        engine.synchronize();
        std::visit([&](auto& reader) { read_into(engine, reader, A, pulse); }, file);
    });
}

#define INSTANTIATE(T)                                                                        \
    template void load(Engine&, const std::filesystem::path&, DeviceMatrix<T>&, const Pulse&, \
                       const std::optional<RawShape>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
