#include "io/stability.hpp"

#include <string>
#include <vector>

namespace lusolve {
namespace {

std::span<const DatasetSource> sources_in(const MatrixFile& file) {
    const auto* chunks = std::get_if<ChunkReader>(&file);
    return chunks != nullptr ? chunks->sources() : std::span<const DatasetSource>{};
}

std::vector<FileStamp> stamps_of(const MatrixFile& file) {
    std::vector<FileStamp> stamps{file_of(file).stamp()};
    for (const DatasetSource& source : sources_in(file)) {
        if (source.stamp) stamps.push_back(*source.stamp);
    }
    return stamps;
}

/// A file that loses its name, as to a newer one, gets a new `changed` but keeps its contents.
bool may_be_rewritten(const InputFile& file) {
    const FileStamp& then = file.stamp();
    const FileStamp now = FileStamp::of(file.descriptor());
    if (now.size != then.size || now.modified != then.modified) return true;
    return now.changed != then.changed && now.links == then.links &&
           FileStamp::of(file.name()).inode == then.inode;
}

void require_unchanged(const MatrixFile& file) {
    if (may_be_rewritten(file_of(file))) throw change_error(file_of(file).name());
    for (const DatasetSource& source : sources_in(file)) {
        const std::filesystem::path& name = source.path.file;
        if (source.stamp && source.stamp != FileStamp::of(name)) throw change_error(name);
    }
}

}  // namespace

Error change_error(const std::string& name) {
    return failure(Status::invalid_input,
                   "{}: the file changed while this run was using it; leave it alone until the run "
                   "ends, or give the run a copy",
                   name);
}

MatrixFile open_watched(const std::filesystem::path& path, const Hints& hints) {
    FileStamp::of(MatrixPath(path).file).wait_for_next_tick();  // for the header's sake
    MatrixFile file = open_matrix(path, hints);
    for (const FileStamp& stamp : stamps_of(file)) stamp.wait_for_next_tick();
    return file;
}

std::size_t version_of(const MatrixFile& file) {
    std::string text;
    for (const auto& [inode, size, links, modified, changed] : stamps_of(file)) {
        text += fmt::format("{} {} {} {} ", inode, size, modified.count(), changed.count());
    }
    return std::hash<std::string>{}(text);
}

void while_unchanged(const MatrixFile& file, const std::function<void()>& read) {
    const InputFile& input = file_of(file);
    try {
        if (header_of(file).is_dataset) input.keep_writers_out();
        read();
    } catch (const Error&) {
        require_unchanged(file);  // which would explain the error
        throw;
    }
    require_unchanged(file);
    input.let_writers_in();
}

}  // namespace lusolve
