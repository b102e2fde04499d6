#include "io/matlab/level5.hpp"

#include <array>
#include <bit>

#include "io/formats.hpp"
#include "io/matlab/inflated_bytes.hpp"

namespace lusolve {
namespace level5 {
namespace {

constexpr Index max_name_bytes = 4 * KiB;
constexpr Index max_dimensions = 64;

struct Element {
    Index type = 0;
    Range data;
    Index next = 0;
};

/// Goes through the elements of one variable: its flags, dimensions and name, and then its numbers.
class Variable {
public:
    Variable(InputFile file, const Element& outer, bool swapped, std::function<void()> pulse)
        : file_(std::move(file)), outer_(outer), swapped_(swapped), pulse_(std::move(pulse)) {
        // Octave misstates the length within a compressed variable, so that is no limit.
        at_ = is_compressed() ? tag_bytes : outer.data.begin;
        end_ = is_compressed() ? outer.data.size() * max_inflation : outer.data.end;
        bytes_ = open();
        require(is_compressed() ? word_at(0) == matrix_type : outer.type == matrix_type,
                "an element is no variable");

        const Range flags = take().data;
        require(flags.size() == 8, "a variable lacks its flags");
        flags_ = word_at(flags.begin);
        if (kind() != opaque_class) take_shape();
        const Range name = take().data;
        require(name.size() <= max_name_bytes, "a name is too long");
        member_.name = bytes_->text_at(name);
        member_.kind = describe_kind();
    }

    const Member& member() const { return member_; }

    MatrixFile reader(const Probe& probe) && {
        if (!member_.kind.empty()) {
            throw file_.error("this is a MATLAB {}; save the matrix as a variable of its own",
                              member_.kind);
        }
        const Slice slice =
            choose_slice(probe.path.text(), member_.shape, probe.path.slice, Stacked::last);
        if (kind() != sparse_class) return dense_reader(slice, probe.hints);
        if (!probe.path.slice.empty()) throw file_.error("a sparse matrix is read only as a whole");
        return sparse_reader();
    }

    /// The element at `at`, which may be of the small kind that has its data within its tag.
    static Element element_at(Bytes& bytes, Index at, bool swapped) {
        const auto word = [&](Index k) {
            return Index{std::uint32_t(bytes.integer_at(at + 4 * k, 4, swapped))};
        };
        const Index type = word(0);
        if (const Index small = type / 0x10000; small > 0) {
            return {type % 0x10000, {at + 4, at + 4 + small}, at + tag_bytes};
        }
        const Range data{at + tag_bytes, at + tag_bytes + word(1)};
        const Index padding = type == compressed_type ? 1 : tag_bytes;
        return {type, data, data.begin + round_up(data.size(), padding)};
    }

private:
    bool is_compressed() const { return outer_.type == compressed_type; }
    Index kind() const { return flags_ % 0x100; }
    bool has(Index flag) const { return flags_ / flag % 2 == 1; }
    Index word_at(Index at) const { return std::uint32_t(bytes_->integer_at(at, 4, swapped_)); }
    ScalarType type() const { return scalar_type(has(complex_flag), kind() == single_class); }

    std::shared_ptr<Bytes> open() const {
        return is_compressed() ? inflated_bytes(file_, outer_.data, pulse_) : plain_bytes(file_);
    }

    void require(bool holds, std::string_view otherwise) const {
        if (!holds) throw file_.error("the MATLAB file is damaged: {}", otherwise);
    }

    Element take() {
        require(at_ + tag_bytes <= end_, "a variable ends early");
        const Element element = element_at(*bytes_, at_, swapped_);
        require(element.data.end <= std::min(end_, element.next), "a variable ends early");
        at_ = element.next;
        return element;
    }

    void take_shape() {
        const Range sizes = take().data;
        require(sizes.size() % 4 == 0 && sizes.size() >= 8 && sizes.size() <= 4 * max_dimensions,
                "a variable lacks its dimensions");
        for (Index at = sizes.begin; at < sizes.end; at += 4) member_.shape.push_back(word_at(at));
        require(count_entries(member_.shape).has_value(), "a variable's shape is too large");
    }

    std::string describe_kind() const {
        if (sparse_class <= kind() && kind() <= 15) return "";
        constexpr std::array names{"object", "cell", "struct", "object", "char"};
        return names.at(kind() < std::ssize(names) ? kind() : 0);
    }

    /// MATLAB stores them in the narrowest type that holds them, whatever their class. Each
    /// sequence has bytes of its own, so that none has to go back for another's sake.
    Sequence take_numbers() {
        constexpr std::array<std::string_view, 14> dtypes{"",   "i1", "u1", "i2", "u2", "i4", "u4",
                                                          "f4", "",   "f8", "",   "",   "i8", "u8"};
        const Element element = take();
        const std::size_t code = element.type < std::ssize(dtypes) ? element.type : 0;
        std::optional<NpyDtype> dtype = NpyDtype::parse(dtypes.at(code));
        require(dtype.has_value(), "a variable's entries are of no known type");
        dtype.value().swapped = swapped_;
        return {open(), dtype.value(), element.data.begin,
                element.data.size() / dtype.value().size};
    }

    std::vector<Sequence> take_planes(const std::function<void(Sequence&)>& check) {
        std::vector<Sequence> planes;
        for (int parts = has(complex_flag) ? 2 : 1; parts > 0; --parts) {
            check(planes.emplace_back(take_numbers()));
        }
        planes.back().bytes = bytes_;  // which have got there already
        return planes;
    }

    ArrayReader dense_reader(const Slice& slice, const Hints& hints) {
        std::vector<Sequence> planes = take_planes([&](const Sequence& plane) {
            require(plane.count == count_entries(member_.shape),
                    fmt::format("a {} array has {} entries", text_of_shape(member_.shape),
                                plane.count));
        });
        StoredArray array =
            locate_slice(member_.shape, StorageOrder::fortran, planes.front().dtype, slice);
        MatrixHeader& matrix = array.matrix;
        if (matrix.rows == 1 && matrix.cols > 1 && hints.fit(matrix.cols, 1) && hints.rows) {
            // A row where a column is needed: SciPy saves every 1-D array so.
            array = {{matrix.cols, 1}, array.dtype, false, array.first, array.line_step()};
        }
        matrix.type = type();
        matrix.is_vector = matrix.cols == 1;  // MATLAB has no 1-D arrays
        return {file_, array, std::move(planes)};
    }

    SparseReader sparse_reader() {
        const Shape& shape = member_.shape;
        SparseArray array{{shape[0], shape[1], type(), shape[1] == 1}};
        array.indices = take_numbers();
        array.starts = take_numbers();
        array.planes = take_planes([&](Sequence& plane) {
            // MATLAB calls the bytes of a logical matrix doubles.
            if (!has(logical_flag) || plane.count >= array.indices.count) return;
            if (plane.dtype.kind != 'f') return;
            plane.count = array.indices.count;
            plane.dtype = {'b', 1};
            require(plane.offset_of(plane.count) <= at_, "a variable ends early");
        });
        return {file_, std::move(array)};
    }

    InputFile file_;
    Element outer_;
    bool swapped_;
    std::function<void()> pulse_;
    std::shared_ptr<Bytes> bytes_;
    Index at_ = 0;
    Index end_ = 0;
    Index flags_ = 0;
    Member member_;
};

/// The variables of a file, all of which must be there in full.
struct Directory {
    Directory(const InputFile& file, const std::function<void()>& pulse) {
        const std::shared_ptr<Bytes> bytes = plain_bytes(file);
        const bool is_little = bytes->text_at({header_bytes - 2, header_bytes}) == "IM";
        swapped = is_little != (std::endian::native == std::endian::little);
        for (Index at = header_bytes; at < file.size(); pulse()) {
            const Element element = at + tag_bytes <= file.size()
                                        ? Variable::element_at(*bytes, at, swapped)
                                        : Element{.data = {at, at + tag_bytes}};
            if (element.data.end > file.size()) {
                throw file.error("truncated: a variable ends at byte {}, but the file has {}",
                                 element.data.end, file.size());
            }
            at = element.next;
            Member member = Variable(file, element, swapped, pulse).member();
            if (member.name.empty()) continue;  // the data behind MATLAB's objects
            members.push_back(std::move(member));
            elements.push_back(element);
        }
    }

    bool swapped = false;
    std::vector<Member> members;
    std::vector<Element> elements;
};

}  // namespace

bool has_header(std::string_view first_bytes) {
    using namespace std::string_view_literals;
    if (std::ssize(first_bytes) < header_bytes) return false;
    const std::string_view version = first_bytes.substr(header_bytes - 4, 4);
    return first_bytes.starts_with("MATLAB") && (version == "\0\1IM"sv || version == "\1\0MI"sv);
}

std::vector<Member> variables_in(const InputFile& file) {
    return Directory(file, [] {}).members;
}

}  // namespace level5

bool is_matlab(const Probe& probe) {
    return level5::has_header(probe.head);
}

MatrixFile open_matlab(const Probe& probe) {
    const level5::Directory directory(probe.file, probe.hints.pulse);
    const std::size_t k = choose_member(probe.file, directory.members, probe.path.member());
    return level5::Variable(probe.file, directory.elements[k], directory.swapped, probe.hints.pulse)
        .reader(probe);
}

}  // namespace lusolve
