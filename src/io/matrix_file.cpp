#include "io/matrix_file.hpp"

#include <algorithm>

#include "io/foreign_formats.hpp"
#include "io/formats.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

MatrixFile open_by_format(const Probe& probe) {
    const auto formats = input_formats();
    const auto format =
        std::ranges::find_if(formats, [&](const auto& row) { return row.recognizes(probe); });
    if (format == formats.end()) {
        refuse_foreign_format(probe.file, probe.text());
        throw probe.file.error(
            "unknown format: it begins with {}; lusolve reads {}; if it is raw binary, give "
            "--shape and --type",
            excerpt(probe.text().substr(0, 16)), names_of_input_formats());
    }
    if (probe.path.names_dataset() && !format->has_members) {
        throw probe.file.error("the format is {}, which names no arrays; give {} alone",
                               format->name, probe.file.name());
    }
    if (!probe.path.slice.empty() && !format->has_slices) {
        throw probe.file.error("the format is {}, which holds no stacks; leave out {}",
                               format->name, probe.path.slice);
    }
    return format->open(probe);
}

}  // namespace

MatrixFile open_matrix(const std::filesystem::path& path, const Hints& hints) {
    const MatrixPath parts(path);
    MatrixFile file = open_by_format(Probe(parts, hints));
    const MatrixHeader& header = header_of(file);
    if (hints.rows && hints.cols && !hints.fit(header.rows, header.cols)) {
        throw failure(Status::invalid_input, "{}: the matrix is {}x{}, but --shape is {}x{}",
                      path.string(), header.rows, header.cols, *hints.rows, *hints.cols);
    }
    return file;
}

const InputFile& file_of(const MatrixFile& file) {
    return std::visit(
        [](const auto& reader) -> const auto& { return reader.file(); }, file);
}

const MatrixHeader& header_of(const MatrixFile& file) {
    return std::visit(
        [](const auto& reader) -> const auto& { return reader.header(); }, file);
}

}  // namespace lusolve
