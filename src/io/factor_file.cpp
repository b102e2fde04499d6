#include "io/factor_file.hpp"

#include "comm/block_stream.hpp"
#include "comm/protocol/gather.hpp"
#include "io/npy_dtype.hpp"
#include "io/whole_lines.hpp"

namespace lusolve {
namespace {

struct ColumnChecksum {
    Index column;
    Index value;
};

/// Some columns of a slab that has the local columns `held`.
Range among_all(Range some, Range held) {
    return {held.begin + some.begin, held.begin + some.end};
}

/// Writes this rank's share of the columns, and returns their checksums.
template <class T>
std::vector<ColumnChecksum> write_columns(Engine& engine, const DeviceMatrix<T>& LU,
                                          const FactorHeader& header, AtomicFile& file,
                                          const std::function<void(double)>& progress) {
    std::vector<ColumnChecksum> checksums;
    const Axis& cols = LU.layout().cols;
    read_slabs(engine, LU, [&](View<const T> slab, Range held) {
        const WholeLines<T> columns(engine, {LU.layout().rows, {held.size()}});
        columns.for_each_round([&](Range round) {
            const std::vector<T> whole = columns.collect(slab, round);
            std::span<const std::byte> rest = std::as_bytes(std::span(whole));
            cols.for_each_run(among_all(columns.mine(round), held), [&](Range run, Index first) {
                file.seek(header.offset_of_column(first));
                file.write(rest.first(run.size() * header.column_bytes()));
                for (Index j = first; j < first + run.size(); ++j) {
                    checksums.push_back({j, checksum_of(rest.first(header.column_bytes()))});
                    rest = rest.subspan(header.column_bytes());
                }
            });
            if (progress) progress(double(held.begin + round.end) / double(cols.local_size()));
        });
    });
    return checksums;
}

/// Fills `bytes` with the columns from `first` on, and checks each.
void read_checked_columns(const InputFile& file, const FactorHeader& header, Index first,
                          std::span<std::byte> bytes) {
    file.read(header.offset_of_column(first), bytes);
    for (Index j = first; !bytes.empty(); ++j, bytes = bytes.subspan(header.column_bytes())) {
        if (checksum_of(bytes.first(header.column_bytes())) != header.checksums[j]) {
            throw damaged_factors(file, fmt::format("column {} fails its checksum", j + 1));
        }
    }
}

}  // namespace

FactorOutput::FactorOutput(Team& team, std::filesystem::path path)
    : team_(team), path_(std::move(path)) {
    begin("checking the output path", 0);
}

/// Collective. Rank 0 makes the hidden file, and the others join it. These are two calls, so that
/// no failure removes the file while a rank still looks for it, and would blame its file system.
std::unique_ptr<AtomicFile> FactorOutput::begin(std::string_view call, Index bytes) const {
    const auto signature = Signature(call).with("the path", path_.string());
    std::unique_ptr<AtomicFile> file;
    const std::uint64_t tag = team_.call(signature, [&] {
        if (team_.rank() == 0) {
            file = std::make_unique<AtomicFile>(path_);
            file->resize(bytes);
        }
        return all_gather<std::uint64_t>(team_, file ? file->tag() : 0).front();
    });
    team_.call(signature, [&] {
        if (!file) file = std::make_unique<AtomicFile>(path_, tag);
    });
    return file;
}

template <class T>
void FactorOutput::write(Engine& engine, const DeviceMatrix<T>& LU, const FactorDetails& details,
                         const std::function<void(double)>& progress, const Dispatch& dispatch) {
    FactorHeader header{LU.rows(), type_of<T>, details};
    const auto signature = signature_for<T>("writing the factors")
                               .with("the path", path_.string())
                               .with("the factors", LU.layout());
    std::unique_ptr<AtomicFile> file = begin(signature.name(), header.file_bytes());
    engine.call(signature, [&] {
        const std::string flaw = LU.rows() == LU.cols() ? header.flaw() : "they are not square";
        if (engine.computes() && !flaw.empty()) {
            throw failure(Status::invalid_input, "{}: cannot save these factors: {}",
                          path_.string(), flaw);
        }
        std::vector<ColumnChecksum> mine;
        const auto write_mine = [&] { mine = write_columns(engine, LU, header, *file, progress); };
        if (dispatch) {
            dispatch(write_mine);
        } else if (engine.computes()) {
            write_mine();
        }
        const auto of_ranks = gather_on_first(team_, std::move(mine));
        if (team_.rank() == 0) {
            header.checksums.resize(header.n);
            for (const auto& of_rank : of_ranks) {
                for (const auto [column, value] : of_rank) header.checksums[column] = value;
            }
            file->seek(0);
            file->write(format_factor_header(header));
        }
        file->finish();
    });
    file_ = std::move(file);
}

void FactorOutput::commit() {
    const auto signature = Signature("naming the output file").with("the path", path_.string());
    team_.call_irrevocably(signature, [&] {
        if (file_ && team_.rank() == 0) file_->commit();
    });
}

FactorInput::FactorInput(Team& team, const std::filesystem::path& path)
    : file_(team.call(Signature("opening the factors").with("the path", path.string()),
                      [&] { return InputFile(path); })),
      header_(team.call(Signature("reading the factors' header"),
                        [&] { return read_factor_header(file_); })) {
    team.call(Signature(fmt::format("the header of {}", path.string()))
                  .with("the order", header_.n)
                  .with("the checksum", fmt::format("{:08x}", header_.fingerprint)),
              [] {});
}

template <class T>
void FactorInput::read(Engine& engine, DeviceMatrix<T>& LU,
                       const std::function<void(double)>& progress) const {
    const auto signature = signature_for<T>("reading the factors")
                               .with("the path", file_.name())
                               .with("the factors", LU.layout());
    engine.call(signature, [&] {
        if (type() != type_of<T> && type() != type_of<Real<T>>) {
            throw file_.error("the factors have type {}, and cannot be used as type {}",
                              letter_of(type()), letter_of(type_of<T>));
        }
        if (LU.rows() != n() || LU.cols() != n()) {
            throw file_.error("the factors are {0}x{0}, but {1}x{2} was expected", n(), LU.rows(),
                              LU.cols());
        }
        if (!engine.computes()) return;

        engine.synchronize();
        const Axis& cols = LU.layout().cols;
        const NpyDtype dtype = NpyDtype::of(type());
        std::vector<std::byte> stored;
        std::vector<T> whole;
        write_slabs(engine, LU, [&](View<T> slab, Range held) {
            const WholeLines<T> columns(engine, {LU.layout().rows, {held.size()}});
            columns.for_each_round([&](Range round) {
                const Range mine = among_all(columns.mine(round), held);
                whole.resize(n() * mine.size());
                cols.for_each_run(mine, [&](Range run, Index first) {
                    stored.resize(run.size() * header_.column_bytes());
                    read_checked_columns(file_, header_, first, stored);
                    decode(dtype, stored.data(), n() * run.size(),
                           &whole[n() * (run.begin - mine.begin)]);
                });
                columns.deal(whole, round, slab);
                if (progress) progress(double(held.begin + round.end) / double(cols.local_size()));
            });
        });
    });
}

#define INSTANTIATE(T)                                                                             \
    template void FactorOutput::write(Engine&, const DeviceMatrix<T>&, const FactorDetails&,       \
                                      const std::function<void(double)>&, const Dispatch&);        \
    template void FactorInput::read(Engine&, DeviceMatrix<T>&, const std::function<void(double)>&) \
        const;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
