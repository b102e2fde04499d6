#include "io/sparse_reader.hpp"

#include "io/array_reader.hpp"

namespace lusolve {
namespace {

/// Gives numbers that are asked for in ascending order, reading ahead.
template <class T>
class Cursor {
public:
    Cursor(const InputFile& file, const Sequence& numbers) : file_(file), numbers_(numbers) {}

    /// `k` is less than their count.
    T at(Index k) {
        if (!held_.contains(k)) fetch(k);
        return values_[k - held_.begin];
    }

private:
    void fetch(Index first) {
        held_ = {first, std::min(first + MiB / numbers_.dtype.size, numbers_.count)};
        stored_.resize(held_.size() * numbers_.dtype.size);
        values_.resize(held_.size());
        numbers_.bytes->read(numbers_.offset_of(first), stored_);
        const Index decoded = decode(numbers_.dtype, stored_.data(), held_.size(), values_.data());
        if (decoded == held_.size()) return;
        throw file_.error("stored entry {} overflows {} precision", first + decoded + 1,
                          holds_single(type_of<T>) ? "single" : "double");
    }

    const InputFile& file_;
    const Sequence& numbers_;
    Range held_;
    std::vector<std::byte> stored_;
    std::vector<T> values_;
};

/// Doubles hold every index that memory allows.
Index index_within(const InputFile& file, double index, Range allowed, std::string_view role) {
    if (double(allowed.begin) <= index && index < double(allowed.end)) return Index(index);
    throw file.error("the sparse matrix is damaged: {} {} is not from {} to {}", role, index,
                     allowed.begin, allowed.end - 1);
}

bool holds_integers(const Sequence& numbers) {
    return numbers.dtype.kind == 'i' || numbers.dtype.kind == 'u';
}

}  // namespace

SparseReader::SparseReader(InputFile file, SparseArray array)
    : file_(std::move(file)), array_(std::move(array)) {
    const Index lines = array_.by_rows ? header().rows : header().cols;
    if (array_.starts.count - 1 != lines || !holds_integers(array_.starts) ||
        !holds_integers(array_.indices)) {
        throw file_.error("the sparse matrix is damaged: its indices do not fit its shape, {}x{}",
                          header().rows, header().cols);
    }
}

template <class T>
void SparseReader::read(const Layout& layout, Range local_cols, View<T> slab,
                        const ReadProgress& progress) const {
    require_readable_as(file_, header(), type_of<T>);
    const Axis& lines = array_.by_rows ? layout.rows : layout.cols;
    const Index line_length = array_.by_rows ? header().cols : header().rows;
    const Range mine = array_.by_rows ? Range{0, lines.local_size()} : local_cols;
    Index local = mine.begin;
    Pacemaker pacemaker(progress,
                        [&] { return double(local - mine.begin) / double(mine.size() + 1); });
    pacemaker.fill_with_zeros(slab);

    Index stored = array_.indices.count;
    for (const Sequence& plane : array_.planes) stored = std::min(stored, plane.count);
    Cursor<double> starts(file_, array_.starts);
    Cursor<double> indices(file_, array_.indices);
    Cursor<T> entries(file_, array_.planes.front());
    Cursor<Real<T>> imaginary_parts(file_, array_.planes.back());
    const auto add = [&](Index row, Index col, Index k) {
        if (!layout.owns(row, col) || !local_cols.contains(layout.cols.local(col))) return;
        T value = entries.at(k);
        if constexpr (is_complex<T>) {
            if (array_.planes.size() == 2) value.imag(imaginary_parts.at(k));
        }
        slab(layout.rows.local(row), layout.cols.local(col) - local_cols.begin) += value;
    };

    for (Index end = 0; local < mine.end; ++local) {
        const Index line = lines.global(local);
        const Index begin = index_within(file_, starts.at(line), {end, stored + 1}, "the offset");
        end = index_within(file_, starts.at(line + 1), {begin, stored + 1}, "the offset");
        for (Index k = begin; k < end; ++k) {
            const Index index = index_within(file_, indices.at(k), {0, line_length}, "the index");
            array_.by_rows ? add(line, index, k) : add(index, line, k);
            pacemaker.count(size_of<T>);
        }
    }
    for (const Sequence* numbers : {&array_.starts, &array_.indices, &array_.planes.back()}) {
        numbers->bytes->verify();
    }
}

void SparseReader::add_to(Checksum& checksum) const {
    add_numbers(checksum, array_.starts, {0, array_.starts.count});
    add_numbers(checksum, array_.indices, {0, array_.indices.count});
    for (const Sequence& plane : array_.planes) add_numbers(checksum, plane, {0, plane.count});
}

#define INSTANTIATE(T) \
    template void SparseReader::read(const Layout&, Range, View<T>, const ReadProgress&) const;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
