#include "io/npy_dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include <fmt/format.h>

namespace lusolve {
namespace {

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char swapped_order = native_order == '<' ? '>' : '<';

/// NumPy's bool: any byte but zero is true.
struct Bool {
    std::uint8_t byte;
};

/// IEEE binary16.
struct Half {
    std::uint16_t bits;
};

template <class Stored>
Stored value_of(Stored stored) {
    return stored;
}

bool value_of(Bool stored) {
    return stored.byte != 0;
}

float value_of(Half stored) {
    const int exponent = (stored.bits >> 10) & 0x1F;
    const auto fraction = static_cast<float>(stored.bits & 0x3FF);
    const float sign = (stored.bits >> 15) != 0 ? -1.0F : 1.0F;
    if (exponent == 0) return sign * std::ldexp(fraction, -24);
    if (exponent == 0x1F) return fraction == 0 ? sign * INFINITY : NAN;
    return sign * std::ldexp(1024 + fraction, exponent - 25);
}

/// Converts real numbers, writing every `stride`-th element of `values`. As `decode` otherwise.
template <class Stored, class R>
Index convert(const std::byte* stored, bool swapped, Index count, R* values, Index stride) {
    for (Index k = 0; k < count; ++k) {
        std::array<std::byte, sizeof(Stored)> bytes;
        std::memcpy(bytes.data(), stored + k * size_of<Stored>, sizeof(Stored));
        if (swapped) std::reverse(bytes.begin(), bytes.end());
        const auto exact = value_of(std::bit_cast<Stored>(bytes));
        const auto rounded = static_cast<R>(exact);
        if (std::isinf(rounded) && std::isfinite(exact)) return k;
        values[k * stride] = rounded;
    }
    return count;
}

template <class R>
struct Conversion {
    char kind;
    Index size;
    Index (*convert)(const std::byte*, bool, Index, R*, Index);
};

/// Every dtype that can be read. A complex number is converted as two real ones.
template <class R>
constexpr std::array<Conversion<R>, 14> conversions{{
    {'f', 8, convert<double, R>},
    {'f', 4, convert<float, R>},
    {'f', 2, convert<Half, R>},
    {'c', 16, convert<double, R>},
    {'c', 8, convert<float, R>},
    {'i', 8, convert<std::int64_t, R>},
    {'i', 4, convert<std::int32_t, R>},
    {'i', 2, convert<std::int16_t, R>},
    {'i', 1, convert<std::int8_t, R>},
    {'u', 8, convert<std::uint64_t, R>},
    {'u', 4, convert<std::uint32_t, R>},
    {'u', 2, convert<std::uint16_t, R>},
    {'u', 1, convert<std::uint8_t, R>},
    {'b', 1, convert<Bool, R>},
}};

template <class R>
auto converter_for(NpyDtype dtype) {
    const auto matches = [&](auto row) { return row.kind == dtype.kind && row.size == dtype.size; };
    return std::find_if(conversions<R>.begin(), conversions<R>.end(), matches)->convert;
}

}  // namespace

std::optional<NpyDtype> NpyDtype::parse(std::string_view descr) {
    const bool swapped = descr.starts_with(swapped_order);
    if (descr.find_first_of("<>=|") == 0) descr.remove_prefix(1);
    for (const auto& row : conversions<double>) {
        if (descr == fmt::format("{}{}", row.kind, row.size)) {
            return NpyDtype{row.kind, row.size, swapped};
        }
    }
    return std::nullopt;
}

std::string NpyDtype::descr() const {
    return fmt::format("{}{}{}", swapped ? swapped_order : native_order, kind, size);
}

ScalarType NpyDtype::natural_type() const {
    const bool single = (kind == 'f' && size <= 4) || (kind == 'c' && size == 8);
    return scalar_type(kind == 'c', single);
}

template <class T>
Index decode(NpyDtype dtype, const std::byte* stored, Index count, T* values) {
    if (dtype == NpyDtype::of<T>()) {
        std::memcpy(values, stored, count * sizeof(T));
        return count;
    }
    const auto convert = converter_for<Real<T>>(dtype);
    auto* parts = reinterpret_cast<Real<T>*>(values);  // std::complex guarantees this layout
    if (dtype.kind == 'c') return convert(stored, dtype.swapped, 2 * count, parts, 1) / 2;
    if (is_complex<T>) std::fill_n(values, count, T{0});
    return convert(stored, dtype.swapped, count, parts, is_complex<T> ? 2 : 1);
}

template <class T>
Index decode_imaginary(NpyDtype dtype, const std::byte* stored, Index count, T* values) {
    auto* parts = reinterpret_cast<Real<T>*>(values);
    return converter_for<Real<T>>(dtype)(stored, dtype.swapped, count, parts + 1, 2);
}

#define INSTANTIATE(T)                                            \
    template Index decode(NpyDtype, const std::byte*, Index, T*); \
    template Index decode_imaginary(NpyDtype, const std::byte*, Index, T*);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
