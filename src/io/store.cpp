#include "io/store.hpp"

#include "comm/gather.hpp"
#include "comm/staging.hpp"
#include "io/matrix_writer.hpp"

namespace lusolve {
namespace {

/// On rank 0, a block of X, column by column. Elsewhere nothing.
template <class T>
std::vector<T> gather_block(Engine& engine, const DeviceMatrix<T>& X, Range rows, Range cols) {
    const auto parts =
        gather_on_first(engine.team(), download(engine, Lane::lead, X.part(rows, cols)));
    if (parts.empty()) return {};
    std::vector<T> block(rows.size() * cols.size());
    const View<T> whole = dense_view(block.data(), rows.size(), cols.size());
    const ProcessGrid& grid = engine.grid();
    for (int place = 0; place < grid.shape.rows * grid.shape.cols; ++place) {
        const Axis their_rows = X.layout().rows.seen_by(place % grid.shape.rows);
        const Axis their_cols = X.layout().cols.seen_by(place / grid.shape.rows);
        const T* next = parts[grid.rank_at(their_rows.me, their_cols.me)].data();
        for (Index j = their_cols.local(cols.begin); j < their_cols.local(cols.end); ++j) {
            their_rows.for_each_run(their_rows.local(rows), [&](Range run, Index row) {
                std::copy_n(next, run.size(),
                            &whole(row - rows.begin, their_cols.global(j) - cols.begin));
                next += run.size();
            });
        }
    }
    return block;
}

}  // namespace

MatrixOutput::MatrixOutput(Team& team, std::filesystem::path path)
    : team_(team), path_(std::move(path)) {
    team.call(Signature("checking the output path").with("the path", path_.string()), [&] {
        output_format(path_);
        if (team.rank() == 0) AtomicFile::check_writable(path_);
    });
}

template <class T>
void MatrixOutput::write(Engine& engine, const DeviceMatrix<T>& X, bool is_vector) {
    const auto signature = signature_for<T>("writing a file")
                               .with("the path", path_.string())
                               .with("the matrix", X.layout());
    file_ = engine.call(signature, [&] {
        std::unique_ptr<AtomicFile> file;
        std::optional<MatrixWriter<T>> writer;
        if (team_.rank() == 0) {
            file = std::make_unique<AtomicFile>(path_);
            writer.emplace(*file, output_format(path_), X.rows(), X.cols(), is_vector);
        }
        for_each_tile<T>(X.rows(), X.cols(), [&](Range rows, Range cols) {
            const std::vector<T> block = gather_block(engine, X, rows, cols);
            if (writer) writer->append(block);
        });
        if (writer) {
            writer->finish();
            file->finish();
        }
        return file;
    });
}

void MatrixOutput::commit() {
    const auto signature = Signature("naming the output file").with("the path", path_.string());
    team_.call_irrevocably(signature, [&] {
        if (file_) file_->commit();
    });
}

#define INSTANTIATE(T) template void MatrixOutput::write(Engine&, const DeviceMatrix<T>&, bool);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
