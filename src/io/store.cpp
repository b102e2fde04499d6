#include "io/store.hpp"

#include "comm/protocol/gather.hpp"
#include "comm/staging.hpp"
#include "io/dataset.hpp"
#include "io/matlab/matlab_output.hpp"
#include "io/matrix_writer.hpp"
#include "io/whole_lines.hpp"

namespace lusolve {
namespace {

/// On rank 0, a block of X, column by column or row by row. Elsewhere nothing.
template <class T>
std::vector<T> gather_block(Engine& engine, const DeviceMatrix<T>& X, Range rows, Range cols,
                            bool by_rows) {
    const View<const T> mine = engine.computes() ? X.part(rows, cols) : View<const T>{};
    const auto parts = gather_on_first(engine.team(), download(engine, Lane::lead, mine));
    if (parts.empty()) return {};
    std::vector<T> block(rows.size() * cols.size());
    const Index row_step = by_rows ? cols.size() : 1;
    const Index col_step = by_rows ? 1 : rows.size();
    const ProcessGrid& grid = engine.grid();
    for (int place = 0; place < grid.shape.rows * grid.shape.cols; ++place) {
        const Axis their_rows = X.layout().rows.seen_by(place % grid.shape.rows);
        const Axis their_cols = X.layout().cols.seen_by(place / grid.shape.rows);
        const T* next = parts[grid.rank_at(their_rows.me, their_cols.me)].data();
        for (Index j = their_cols.local(cols.begin); j < their_cols.local(cols.end); ++j) {
            T* const column = &block[(their_cols.global(j) - cols.begin) * col_step];
            their_rows.for_each_run(their_rows.local(rows), [&](Range run, Index row) {
                for (Index i = 0; i < run.size(); ++i) {
                    column[(row - rows.begin + i) * row_step] = *next++;
                }
            });
        }
    }
    return block;
}

/// For less, opening and syncing the file on every rank would cost more than it saves.
constexpr Index least_shared_bytes = 8 * MiB;

/// Rank 0 has begun `file`, whose entries go to `place`. Returns false, having written nothing, if
/// some rank cannot join it.
template <class T>
bool write_on_all_ranks(Engine& engine, const DeviceMatrix<T>& X, bool by_rows,
                        const std::filesystem::path& path, AtomicFile* file,
                        const EntryPlace& place) {
    struct Invitation {
        std::uint64_t tag;
        EntryPlace place;
    };
    Team& team = engine.team();
    if (place.file_bytes > 0) file->resize(place.file_bytes);
    const Invitation first =
        all_gather(team, Invitation{file != nullptr ? file->tag() : 0, place}).front();
    const auto joined = file != nullptr ? nullptr : AtomicFile::try_to_join(path, first.tag);
    if (joined) file = joined.get();
    if (std::ranges::min(all_gather(team, int{file != nullptr})) == 0) return false;

    if (engine.computes()) {
        const WholeLines<T> lines(engine, X.layout(), by_rows);
        const Index length = by_rows ? X.cols() : X.rows();
        lines.for_each_round([&](Range round) {
            const std::vector<T> whole = lines.collect(X.local(), round);
            const Range mine = lines.mine(round);
            lines.axis().for_each_run(mine, [&](Range run, Index line) {
                write_entries(*file, first.place, line * length,
                              std::span(whole).subspan((run.begin - mine.begin) * length,
                                                       run.size() * length));
            });
            team.checkpoint();
        });
    }
    file->finish();
    return true;
}

/// `writer` is null on the other ranks.
template <class T>
void write_on_first_rank(Engine& engine, const DeviceMatrix<T>& X, bool by_rows,
                         MatrixWriter<T>* writer) {
    const auto write_block = [&](Range rows, Range cols) {
        const std::vector<T> block = gather_block(engine, X, rows, cols, by_rows);
        if (writer != nullptr) writer->append(block);
    };
    if (by_rows) {
        for_each_tile<T>(X.cols(), X.rows(),
                         [&](Range cols, Range rows) { write_block(rows, cols); });
    } else {
        for_each_tile<T>(X.rows(), X.cols(), write_block);
    }
    if (writer != nullptr) writer->finish();
}

}  // namespace

MatrixOutput::MatrixOutput(Team& team, std::filesystem::path path, StorageOrder order)
    : team_(team), path_(std::move(path)), order_(order) {
    team.call(Signature("checking the output path").with("the path", path_.string()), [&] {
        format_ = output_format(path_);
        if (team.rank() != 0) return;
        if (format_ == FileFormat::hdf5) return DatasetOutput::check_writable(MatrixPath(path_));
        AtomicFile::check_writable(MatrixPath(path_).file);
        if (format_ == FileFormat::mat) check_matlab_place(MatrixPath(path_));
    });
}

void MatrixOutput::check_size(const MatrixHeader& matrix) const {
    if (format_ != FileFormat::mat || fits_matlab_5(matrix) || has_hdf5()) return;
    throw failure(Status::invalid_input,
                  "{}: a .mat file of 2 GiB or more needs HDF5, which this build of lusolve lacks; "
                  "write .npy or .bin",
                  path_.string());
}

template <class T>
void MatrixOutput::write(Engine& engine, const DeviceMatrix<T>& X, bool is_vector) {
    const auto signature = signature_for<T>("writing a file")
                               .with("the path", path_.string())
                               .with("the matrix", X.layout());
    written_ = engine.call(signature, [&] {
        Written written;
        const MatrixPath path(path_);
        const bool is_dataset = format_ == FileFormat::hdf5;
        std::unique_ptr<MatrixWriter<T>> writer;
        if (team_.rank() == 0 && is_dataset) {
            const MatrixHeader header{X.rows(), X.cols(), type_of<T>, is_vector && X.cols() == 1,
                                      true,     order_};
            written.dataset = std::make_unique<DatasetOutput>(
                path, header, [&team = team_] { team.checkpoint(); });
            writer = std::make_unique<MatrixWriter<T>>(
                *written.hidden(), EntryPlace{written.dataset->offset()}, X.rows(), X.cols());
        } else if (team_.rank() == 0) {
            written.file = std::make_unique<AtomicFile>(path.file);
            writer = std::make_unique<MatrixWriter<T>>(*written.file, format_, X.rows(), X.cols(),
                                                       is_vector, path_);
        }
        const bool by_rows =
            format_ == FileFormat::csv || (is_dataset && order_ == StorageOrder::c);
        const bool is_for_all = !is_text(format_) && team_.size() > 1 &&
                                X.rows() * X.cols() * size_of<T> >= least_shared_bytes;
        if (!is_for_all || !write_on_all_ranks(engine, X, by_rows, path.file, written.hidden(),
                                               writer ? writer->place() : EntryPlace{})) {
            write_on_first_rank(engine, X, by_rows, writer.get());
        }
        if (writer) written.hidden()->finish();
        return written;
    });
}

void MatrixOutput::commit() {
    const auto signature = Signature("naming the output file").with("the path", path_.string());
    team_.call_irrevocably(signature, [&] {
        if (written_.file) written_.file->commit();
        if (written_.dataset) written_.dataset->commit();
    });
}

#define INSTANTIATE(T) template void MatrixOutput::write(Engine&, const DeviceMatrix<T>&, bool);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
