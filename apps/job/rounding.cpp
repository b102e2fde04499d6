#include "job/rounding.hpp"

#include <limits>

namespace lusolve::cli {
namespace {

bool is_tiny(const Sizes& line) {
    return line.largest < std::numeric_limits<float>::min();
}

/// The first line that is tiny and was not zero. -1 if there is none.
Index first_lost(const std::vector<Sizes>& as_given) {
    const auto lost = std::ranges::find_if(
        as_given, [](const Sizes& line) { return line.largest > 0 && is_tiny(line); });
    return lost == as_given.end() ? -1 : lost - as_given.begin();
}

}  // namespace

template <class T>
void require_no_underflow(Engine& engine, const Source& source, const Layout& layout,
                          const Survey& rounded, Lines lines) {
    if (!source.holds_doubles || !holds_single(type_of<T>)) return;
    const auto refuse = [&](std::string_view noun, Index line, std::string_view symptom) {
        if (line < 0) return;
        throw failure(Status::invalid_input,
                      "{}: {} {} {} once it is rounded to type {}; use double precision",
                      source.name, noun, line + 1, symptom, letter_of(type_of<T>));
    };
    refuse("column", first_lost(rounded.columns), "is subnormal");
    if (lines == Lines::rows_and_columns) {
        return refuse("row", first_lost(rounded.rows), "is subnormal");
    }
    // A zero line of A ends the run anyway. One of B is fine if the file has it too.
    if (std::ranges::none_of(rounded.columns, is_tiny)) return;
    DeviceMatrix<Double<T>> given(engine, layout, source.name);
    source.fill(engine, given, {});
    refuse("column", first_lost(survey_columns(engine, given)), "is zero");
}

#define INSTANTIATE(T)                                                                          \
    template void require_no_underflow<T>(Engine&, const Source&, const Layout&, const Survey&, \
                                          Lines);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::cli
