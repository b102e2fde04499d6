#include "io/factor_header.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>

#include <zlib.h>

#include "io/foreign_formats.hpp"
#include "io/npy_dtype.hpp"

namespace lusolve {
namespace {

static_assert(std::endian::native == std::endian::little, "the file holds numbers as memory does");

/// Only factors with column swaps are written in it, so that older readers take all others.
constexpr std::uint32_t factor_version = 2;

/// Keeps the length of any file within an Index.
constexpr Index max_order = Index{1} << 29;

/// The entries begin at a multiple of this.
constexpr Index entry_alignment = 4 * KiB;

/// The file's first bytes. Those before `n` keep their meaning in every version, so that a newer
/// file can be told from a damaged one.
struct FixedPart {
    enum Flag : std::uint8_t {
        equilibrated = 1,
        has_row_scales = 2,
        has_column_scales = 4,
        has_one_norm = 8,
        has_largest_entry = 16,
        has_column_swaps = 32,
    };

    std::array<char, factor_magic.size()> magic;
    std::uint32_t version;
    std::uint32_t version_checksum;
    Index n;
    char type;
    char precision;
    char pivoting;
    std::uint8_t flags;
    std::uint32_t lists_checksum;
    double one_norm;
    double largest_entry;
    std::array<std::uint32_t, 3> reserved;
    std::uint32_t checksum;

    bool has(Flag flag) const { return (flags & flag) != 0; }
    bool has_only_known_flags() const { return flags < (version == 1 ? 32 : 64); }

    std::uint32_t checksum_of_first(std::size_t bytes) const {
        return checksum_of(std::as_bytes(std::span(this, 1)).first(bytes));
    }
};
static_assert(sizeof(FixedPart) == 64);

constexpr std::size_t versioned_bytes = offsetof(FixedPart, version_checksum);
constexpr std::size_t checked_bytes = offsetof(FixedPart, checksum);

// The file's letters, in the order of the enumerators.
constexpr std::string_view precision_letters = "nm";
constexpr std::string_view pivoting_letters = "ptn";

/// `optional` counts the scales and the column swaps, which take 8 bytes each.
Index first_entry_offset(Index n, Index optional) {
    const Index lists = n * size_of<std::uint32_t> + (n + optional) * size_of<Index>;
    return round_up(size_of<FixedPart> + lists, entry_alignment);
}

template <class Value>
void append_list(std::string& bytes, const std::vector<Value>& list) {
    if (list.empty()) return;
    bytes.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(Value));
}

template <class Value>
std::vector<Value> take_list(std::span<const std::byte>& bytes, Index count) {
    std::vector<Value> list(count);
    if (count > 0) std::memcpy(list.data(), bytes.data(), count * sizeof(Value));
    bytes = bytes.subspan(count * sizeof(Value));
    return list;
}

FixedPart read_fixed_part(const InputFile& file) {
    const std::string head = file.head(512);
    if (!head.starts_with(factor_magic) && !factor_magic.starts_with(head)) {
        refuse_as_factors(file, head);
    }
    FixedPart fixed{};
    std::memcpy(&fixed, head.data(), std::min(head.size(), sizeof fixed));
    const bool knows_version = fixed.version_checksum == fixed.checksum_of_first(versioned_bytes);
    if (knows_version && fixed.version > factor_version) {
        throw file.error(
            "these factors are in version {} of the format, and this lusolve reads up to version "
            "{}; use a newer lusolve, or factor the matrix again",
            fixed.version, factor_version);
    }
    if (head.size() < sizeof fixed) {
        throw damaged_factors(file, "it is truncated within its header");
    }
    if (!knows_version || fixed.checksum != fixed.checksum_of_first(checked_bytes)) {
        throw damaged_factors(file, "its header fails its checksum");
    }
    if (fixed.version == 0 || fixed.n < 0 || fixed.n > max_order ||
        std::string_view("sdcz").find(fixed.type) == std::string_view::npos ||
        precision_letters.find(fixed.precision) == std::string_view::npos ||
        pivoting_letters.find(fixed.pivoting) == std::string_view::npos ||
        !fixed.has_only_known_flags() || fixed.reserved != decltype(fixed.reserved){}) {
        throw damaged_factors(file, "its header holds a value that the format does not allow");
    }
    return fixed;
}

std::string flaw_in_swaps(const std::vector<Index>& swaps, Index n, std::string_view noun) {
    if (std::ssize(swaps) != n) {
        return fmt::format("there are {} {}s for order {}", swaps.size(), noun, n);
    }
    for (Index i = 0; i < n; ++i) {
        if (swaps[i] >= i && swaps[i] < n) continue;
        return fmt::format("{} {} is {}, but must be from {} to {}", noun, i, swaps[i], i, n - 1);
    }
    return "";
}

std::string flaw_in_scales(const std::vector<double>& scales, Index n, std::string_view line) {
    if (!scales.empty() && std::ssize(scales) != n) {
        return fmt::format("there are {} {} scales for order {}", scales.size(), line, n);
    }
    for (Index i = 0; i < std::ssize(scales); ++i) {
        int exponent = 0;
        if (std::frexp(scales[i], &exponent) != 0.5) {
            return fmt::format("the scale of {} {} is {}, not a power of two", line, i + 1,
                               scales[i]);
        }
    }
    return "";
}

}  // namespace

Index FactorHeader::column_bytes() const {
    return n * NpyDtype::of(type).size;
}

Index FactorHeader::offset_of_column(Index j) const {
    const Index scales = std::ssize(details.row_scales) + std::ssize(details.column_scales);
    return first_entry_offset(n, scales + std::ssize(details.column_swaps)) + j * column_bytes();
}

std::string FactorHeader::flaw() const {
    std::string in_swaps = flaw_in_swaps(details.pivots, n, "pivot");
    if (in_swaps.empty() && !details.column_swaps.empty()) {
        in_swaps = flaw_in_swaps(details.column_swaps, n, "column swap");
    }
    if (!in_swaps.empty()) return in_swaps;
    for (const std::optional<double>& size : {details.one_norm, details.largest_entry}) {
        if (size && (*size < 0 || std::isnan(*size))) {
            return fmt::format("a norm of A is {}", *size);
        }
    }
    if (details.precision == Precision::mixed && !holds_single(type)) {
        return fmt::format("mixed-precision factors cannot have type {}", letter_of(type));
    }
    const std::string in_rows = flaw_in_scales(details.row_scales, n, "row");
    return in_rows.empty() ? flaw_in_scales(details.column_scales, n, "column") : in_rows;
}

FactorHeader read_factor_header(const InputFile& file) {
    const FixedPart fixed = read_fixed_part(file);
    FactorHeader header{
        .n = fixed.n, .type = ScalarType{fixed.type}, .fingerprint = fixed.checksum};
    const Index row_scales = fixed.has(FixedPart::has_row_scales) ? fixed.n : 0;
    const Index column_scales = fixed.has(FixedPart::has_column_scales) ? fixed.n : 0;
    const Index column_swaps = fixed.has(FixedPart::has_column_swaps) ? fixed.n : 0;
    const Index first_entry =
        first_entry_offset(fixed.n, row_scales + column_scales + column_swaps);
    const Index length = first_entry + fixed.n * header.column_bytes();
    if (file.size() != length) {
        throw damaged_factors(
            file,
            fmt::format("it is {}: factors of order {} and type {} take {} bytes, but it has {}",
                        file.size() < length ? "truncated" : "too long", fixed.n, fixed.type,
                        length, file.size()));
    }

    std::vector<std::byte> lists(first_entry - size_of<FixedPart>);
    file.read(size_of<FixedPart>, lists);
    if (checksum_of(lists) != fixed.lists_checksum) {
        throw damaged_factors(file, "its lists fail their checksum");
    }
    std::span<const std::byte> rest = lists;
    FactorDetails& details = header.details;
    details.pivots = take_list<Index>(rest, fixed.n);
    details.row_scales = take_list<double>(rest, row_scales);
    details.column_scales = take_list<double>(rest, column_scales);
    details.column_swaps = take_list<Index>(rest, column_swaps);
    header.checksums = take_list<std::uint32_t>(rest, fixed.n);
    details.equilibrated = fixed.has(FixedPart::equilibrated);
    if (fixed.has(FixedPart::has_one_norm)) details.one_norm = fixed.one_norm;
    if (fixed.has(FixedPart::has_largest_entry)) details.largest_entry = fixed.largest_entry;
    details.precision = static_cast<Precision>(precision_letters.find(fixed.precision));
    details.pivoting = static_cast<Pivoting>(pivoting_letters.find(fixed.pivoting));
    if (const std::string flaw = header.flaw(); !flaw.empty()) throw damaged_factors(file, flaw);
    return header;
}

std::string format_factor_header(const FactorHeader& header) {
    const FactorDetails& details = header.details;
    std::string bytes(sizeof(FixedPart), '\0');
    append_list(bytes, details.pivots);
    append_list(bytes, details.row_scales);
    append_list(bytes, details.column_scales);
    append_list(bytes, details.column_swaps);
    append_list(bytes, header.checksums);
    bytes.resize(header.offset_of_column(0));

    FixedPart fixed{
        .version = details.column_swaps.empty() ? 1 : factor_version,
        .n = header.n,
        .type = letter_of(header.type),
        .precision = precision_letters.at(static_cast<std::size_t>(details.precision)),
        .pivoting = pivoting_letters.at(static_cast<std::size_t>(details.pivoting)),
        .lists_checksum = checksum_of(std::as_bytes(std::span(bytes)).subspan(sizeof(FixedPart))),
        .one_norm = details.one_norm.value_or(0),
        .largest_entry = details.largest_entry.value_or(0)};
    std::ranges::copy(factor_magic, fixed.magic.begin());
    if (details.equilibrated) fixed.flags |= FixedPart::equilibrated;
    if (!details.row_scales.empty()) fixed.flags |= FixedPart::has_row_scales;
    if (!details.column_scales.empty()) fixed.flags |= FixedPart::has_column_scales;
    if (details.one_norm) fixed.flags |= FixedPart::has_one_norm;
    if (details.largest_entry) fixed.flags |= FixedPart::has_largest_entry;
    if (!details.column_swaps.empty()) fixed.flags |= FixedPart::has_column_swaps;
    fixed.version_checksum = fixed.checksum_of_first(versioned_bytes);
    fixed.checksum = fixed.checksum_of_first(checked_bytes);
    std::memcpy(bytes.data(), &fixed, sizeof fixed);
    return bytes;
}

std::uint32_t checksum_of(std::span<const std::byte> bytes) {
    return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

Error damaged_factors(const InputFile& file, std::string_view symptom) {
    return file.error("damaged file of factors: {}; copy it again, or factor the matrix again",
                      symptom);
}

}  // namespace lusolve
