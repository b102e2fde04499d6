#include "io/store.hpp"

#include "comm/protocol/gather.hpp"
#include "comm/staging.hpp"
#include "io/matrix_writer.hpp"

namespace lusolve {
namespace {

/// On rank 0, a block of X, column by column or row by row. Elsewhere nothing.
template <class T>
std::vector<T> gather_block(Engine& engine, const DeviceMatrix<T>& X, Range rows, Range cols,
                            bool by_rows) {
    const auto parts =
        gather_on_first(engine.team(), download(engine, Lane::lead, X.part(rows, cols)));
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

}  // namespace

MatrixOutput::MatrixOutput(Team& team, std::filesystem::path path, StorageOrder order)
    : team_(team), path_(std::move(path)), order_(order) {
    team.call(Signature("checking the output path").with("the path", path_.string()), [&] {
        format_ = output_format(path_);
        if (team.rank() != 0) return;
        if (format_ == FileFormat::hdf5) return DatasetOutput::check_writable(MatrixPath(path_));
        AtomicFile::check_writable(path_);
    });
}

template <class T>
void MatrixOutput::write(Engine& engine, const DeviceMatrix<T>& X, bool is_vector) {
    const auto signature = signature_for<T>("writing a file")
                               .with("the path", path_.string())
                               .with("the matrix", X.layout());
    written_ = engine.call(signature, [&] {
        Written written;
        AtomicFile* file = nullptr;
        const bool is_dataset = format_ == FileFormat::hdf5;
        if (team_.rank() == 0 && is_dataset) {
            const MatrixHeader header{X.rows(), X.cols(), type_of<T>, is_vector && X.cols() == 1,
                                      true,     order_};
            written.dataset = std::make_unique<DatasetOutput>(
                MatrixPath(path_), header, [&team = team_] { team.checkpoint(); });
            file = &written.dataset->file();
        } else if (team_.rank() == 0) {
            written.file = std::make_unique<AtomicFile>(path_);
            file = written.file.get();
        }
        std::optional<MatrixWriter<T>> writer;
        if (file != nullptr) writer.emplace(*file, format_, X.rows(), X.cols(), is_vector);
        const bool by_rows = is_dataset && order_ == StorageOrder::c;
        const auto write_block = [&](Range rows, Range cols) {
            const std::vector<T> block = gather_block(engine, X, rows, cols, by_rows);
            if (writer) writer->append(block);
        };
        if (by_rows) {
            for_each_tile<T>(X.cols(), X.rows(),
                             [&](Range cols, Range rows) { write_block(rows, cols); });
        } else {
            for_each_tile<T>(X.rows(), X.cols(), write_block);
        }
        if (writer) {
            writer->finish();
            file->finish();
        }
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
