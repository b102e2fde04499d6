#include "io/hdf5/sources.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <functional>
#include <set>
#include <sstream>

namespace lusolve {
namespace hdf5 {
namespace {

namespace fs = std::filesystem;

/// Invalid if there is none. It keeps its file open.
Id object_at(const MatrixPath& path) {
    if (FileStamp::of(path.file).size == 0) return Id();
    const Id file(H5Fopen(path.file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    return Id(H5Oopen(file, path.dataset.c_str(), H5P_DEFAULT));
}

bool is_dataset(const Id& object) {
    return object.is_valid() && H5Iget_type(object) == H5I_DATASET;
}

/// Tells apart the objects that are open at one time: their file's number, and their place in it.
auto identity_of(const Library& library, hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
    H5O_info2_t
        info{};  // H5O_info_t is the older one in a build that defaults to an older interface
    library.check(H5Oget_info3(object, &info, H5O_INFO_BASIC));
    return std::pair(info.fileno, std::bit_cast<std::array<char, sizeof info.token>>(info.token));
#else
    H5O_info_t info{};
    library.check(H5Oget_info2(object, &info, H5O_INFO_BASIC));
    return std::pair(info.fileno, info.addr);
#endif
}

/// What `get(arguments..., buffer, size)` writes.
template <class Get, class... Arguments>
std::string name_from(const Library& library, const Get& get, Arguments... arguments) {
    std::array<char, PATH_MAX> name{};
    library.check(get(arguments..., name.data(), name.size() - 1));
    return name.data();
}

/// In the names of a virtual dataset's source, "%b" counts the blocks of a series, and "%%" is "%".
std::string name_of_block(std::string pattern, Index block) {
    for (auto at = pattern.find('%'); at != std::string::npos; at = pattern.find('%', at + 1)) {
        pattern.replace(at, 2, pattern[at + 1] == 'b' ? std::to_string(block) : "%");
    }
    return pattern;
}

/// The file that HDF5 takes for a virtual dataset's source, or `name` if it finds none.
fs::path locate(const fs::path& name, const std::string& prefixes, const fs::path& home) {
    const fs::path relative = name.is_absolute() ? name.filename() : name;
    std::error_code absent;
    std::vector<fs::path> places;
    if (name.is_absolute()) places.push_back(name);
    std::istringstream list(prefixes);
    for (std::string prefix; std::getline(list, prefix, ':');) places.push_back(prefix / relative);
    places.insert(places.end(), {home.parent_path() / relative, relative,
                                 fs::canonical(home, absent).parent_path() / relative});
    const auto found = std::ranges::find_if(
        places, [&](const fs::path& file) { return fs::exists(file, absent); });
    return found != places.end() ? *found : name;
}

/// Follows datasets to their sources, and those to theirs.
class SourceFinder {
public:
    explicit SourceFinder(const Library& library) : library_(library) {}

    std::vector<DatasetSource> find(hid_t dataset) && {
        follow(dataset);
        return std::move(found_);
    }

private:
    void follow(hid_t dataset) {
        const Id creation = library_.own(H5Dget_create_plist(dataset));
        const Id access = library_.own(H5Dget_access_plist(dataset));
        if (H5Pget_layout(creation) == H5D_VIRTUAL) return add_mappings(dataset, creation, access);
        add_raw_files(dataset, creation, access);
    }

    /// HDF5 would read zeros beyond the end of one.
    void add_raw_files(hid_t dataset, hid_t creation, hid_t access) {
        const fs::path prefix = name_from(library_, H5Pget_efile_prefix, access);
        hsize_t rest = H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset))) *
                       H5Tget_size(Id(H5Dget_type(dataset)));
        for (int k = 0; k < H5Pget_external_count(creation); ++k) {
            off_t offset = 0;
            hsize_t room = 0;
            const fs::path file =
                prefix / name_from(library_, [&](char* name, std::size_t size) {
                    return H5Pget_external(creation, k, size, name, &offset, &room);
                });
            const hsize_t bytes = std::min(room, rest);
            rest -= bytes;
            const FileStamp stamp = FileStamp::of(file);
            found_.push_back(
                {MatrixPath(file), stamp, bytes > 0 && stamp.size - offset < Index(bytes)});
        }
    }

    void add_mappings(hid_t dataset, hid_t creation, hid_t access) {
        const fs::path home = home_of(library_, dataset);
        const std::string prefixes = name_from(library_, H5Pget_virtual_prefix, access);
        std::size_t mappings = 0;
        library_.check(H5Pget_virtual_count(creation, &mappings));
        for (std::size_t k = 0; k < mappings; ++k) {
            const std::string file = name_from(library_, H5Pget_virtual_filename, creation, k);
            const std::string name = name_from(library_, H5Pget_virtual_dsetname, creation, k);
            const auto add_block = [&](Index block, bool may_be_absent) {
                const fs::path place =
                    file == "." ? home : locate(name_of_block(file, block), prefixes, home);
                const MatrixPath path(place.string() + ":/" + name_of_block(name, block) + "/");
                return add_dataset(path, file == "." ? dataset : H5I_INVALID_HID, may_be_absent);
            };
            const bool is_series = name_of_block(file + name, 0) != name_of_block(file + name, 1);
            for (Index block = 0; add_block(block, block > 0) && is_series;) ++block;
        }
    }

    /// Returns whether it is there. `neighbour`, if valid, is an object in its file.
    bool add_dataset(const MatrixPath& path, hid_t neighbour, bool may_be_absent) {
        const bool is_far = neighbour < 0;
        const std::pair key{path.resolved(), is_far};
        if (seen_.contains(key)) return true;
        const auto stamp = is_far ? std::optional(FileStamp::of(path.file)) : std::nullopt;
        const Id source =
            is_far ? object_at(path) : Id(H5Oopen(neighbour, path.dataset.c_str(), H5P_DEFAULT));
        if (!is_dataset(source)) {
            if (!may_be_absent) found_.push_back({path, stamp, true});
            return false;
        }
        seen_.insert(key);
        found_.push_back({path, stamp, is_unwritten(library_, source)});
        if (const fs::path home = home_of(library_, source); home != path.file) {
            const std::string name = name_from(library_, H5Iget_name, hid_t{source});
            found_.push_back({MatrixPath(home.string() + ":/" + name + "/"), FileStamp::of(home)});
        }
        follow(source);
        return true;
    }

    const Library& library_;
    std::vector<DatasetSource> found_;
    std::set<std::pair<std::string, bool>> seen_;
};

/// The path itself if it names a dataset, or if its file is not HDF5 with a single matrix.
MatrixPath with_dataset(const MatrixPath& path) try {
    return path.names_dataset() || !holds_hdf5(InputFile(path.file)) ? path
                                                                     : find_matrix(path).path;
} catch (const Error&) {
    return path;
}

}  // namespace

std::filesystem::path home_of(const Library& library, hid_t object) {
    return name_from(library, H5Fget_name, object);
}

bool is_unwritten(const Library& library, hid_t dataset) {
    const Id creation = library.own(H5Dget_create_plist(dataset));
    return H5Pget_layout(creation) != H5D_VIRTUAL && H5Pget_external_count(creation) == 0 &&
           H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset))) > 0 &&
           H5Dget_storage_size(dataset) == 0;
}

std::vector<DatasetSource> sources_of(const Library& library, hid_t dataset) {
    return SourceFinder(library).find(dataset);
}

}  // namespace hdf5

bool same_dataset(const MatrixPath& a, const MatrixPath& b) {
    const hdf5::Library library(a.text(), "read");
    const hdf5::Id first = hdf5::object_at(a);
    const hdf5::Id second = hdf5::object_at(b);
    return first.is_valid() && second.is_valid() &&
           hdf5::identity_of(library, first) == hdf5::identity_of(library, second);
}

std::vector<MatrixPath> sources_of(const MatrixPath& path) {
    const hdf5::Library library(path.text(), "read");
    const MatrixPath named = hdf5::with_dataset(path);
    if (!named.names_dataset()) return {};
    const hdf5::Id dataset = hdf5::object_at(named);
    if (!hdf5::is_dataset(dataset)) return {};
    std::vector<MatrixPath> paths;
    if (const auto home = hdf5::home_of(library, dataset); home != path.file) {  // through a link
        paths.emplace_back(home.string() + ":" +
                           hdf5::name_from(library, H5Iget_name, hid_t{dataset}) + "/");
    }
    for (const DatasetSource& source : hdf5::sources_of(library, dataset)) {
        paths.push_back(source.path);
    }
    return paths;
}

}  // namespace lusolve
