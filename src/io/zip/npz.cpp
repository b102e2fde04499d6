// The archives of numpy.savez, numpy.savez_compressed and scipy.sparse.save_npz.

#include <algorithm>

#include "io/foreign_formats.hpp"
#include "io/formats.hpp"
#include "io/members.hpp"
#include "io/npy_header.hpp"
#include "io/text.hpp"
#include "io/zip/archive.hpp"

namespace lusolve {
namespace {

class Npz {
public:
    explicit Npz(const Probe& probe)
        : file_(probe.file), hints_(probe.hints), archive_(open_archive(file_, hints_.pulse)) {
        for (const std::string& name : archive_->names) {
            names_.push_back(name.ends_with(".npy") ? name.substr(0, name.size() - 4) : name);
        }
    }

    /// Of that name or, if the name is empty, the only matrix.
    NpyArray array(std::string_view name) const {
        const bool is_clear = !name.empty() && std::ranges::count(names_, name) == 1;
        if (names_.size() == 1 && name.empty()) return array_at(0);
        return array_at(is_clear ? find(name) : choose_member(file_, members(), name));
    }

    bool is_sparse() const {
        return std::ranges::all_of(std::array{"format", "shape", "data"},
                                   [&](const char* name) { return find(name) < names_.size(); });
    }

    SparseArray sparse() const {
        const auto [bytes, place] = archive_->contents(find("format"));
        const std::string form = bytes->text_at({std::max(place.end - 3, place.begin), place.end});
        if (form != "csr" && form != "csc") {
            throw file_.error("this SciPy matrix has the form {}; save A.tocsc() instead",
                              excerpt(form));
        }
        const Sequence sizes = array("shape").entries;
        Shape shape;
        if (sizes.count == 2 && sizes.dtype.kind == 'i' && sizes.dtype.size >= 4) {
            for (const Index k : {0, 1}) {
                shape.push_back(sizes.bytes->integer_at(sizes.offset_of(k), sizes.dtype.size,
                                                        sizes.dtype.swapped));
            }
        }
        if (shape.empty() || !count_entries(shape)) {
            throw file_.error("the sparse matrix is damaged: its shape is not that of a matrix");
        }
        const Sequence data = array("data").entries;
        return {{shape[0], shape[1], data.dtype.natural_type()},
                form == "csr",
                array("indptr").entries,
                array("indices").entries,
                {data}};
    }

private:
    std::size_t find(std::string_view name) const {
        return std::ranges::find(names_, name) - names_.begin();
    }

    NpyArray array_at(std::size_t k) const {
        const auto [bytes, place] = archive_->contents(k);
        return read_npy_header(file_, bytes, place);
    }

    /// One that cannot be read may be damaged, so only a dtype such as text rules it out.
    std::vector<Member> members() const {
        std::vector<Member> all;
        for (std::size_t k = 0; k < names_.size(); ++k) {
            hints_.pulse();
            if (!archive_->names[k].ends_with(".npy")) {
                all.push_back({names_[k], {}, "not an array"});
                continue;
            }
            try {
                all.push_back({names_[k], array_at(k).shape});
            } catch (const UnreadableDtype&) {
                all.push_back({names_[k], {}, "of another type"});
            }
        }
        return all;
    }

    const InputFile& file_;
    const Hints& hints_;
    std::shared_ptr<Archive> archive_;
    std::vector<std::string> names_;
};

}  // namespace

bool is_npz(const Probe& probe) {
    const bool may_be_raw = probe.hints.shape_is_given && !probe.path.names_dataset() &&
                            probe.may_be_binary() && probe.head.find(".npy") == std::string::npos;
    return probe.head.starts_with("PK\x03\x04") && !may_be_raw &&
           (probe.is_named(".npz") || find_foreign_format(probe.head) == nullptr);
}

MatrixFile open_npz(const Probe& probe) {
    const Npz npz(probe);
    if (!probe.path.names_dataset() && probe.path.slice.empty() && npz.is_sparse()) {
        return SparseReader(probe.file, npz.sparse());
    }
    return npz.array(probe.path.member()).reader(probe.file, probe.path.slice);
}

}  // namespace lusolve
