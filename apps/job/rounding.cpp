#include "job/rounding.hpp"

#include "driver/underflow.hpp"

namespace lusolve::cli {

template <class T>
void require_no_underflow(Engine& engine, const Source& source, const Layout& layout,
                          const Survey& rounded, Lines lines) {
    if (!source.holds_doubles || !holds_single(type_of<T>)) return;
    require_normal_lines(source.name, type_of<T>, "column", rounded.columns);
    if (lines == Lines::rows_and_columns) {
        return require_normal_lines(source.name, type_of<T>, "row", rounded.rows);
    }
    // A zero line of A ends the run anyway. One of B is fine if the file has it too.
    if (std::ranges::none_of(rounded.columns, is_tiny)) return;
    DeviceMatrix<Double<T>> given(engine, layout, source.name);
    source.fill(engine, given, {});
    require_normal_lines(source.name, type_of<T>, "column", survey_columns(engine, given),
                         "is zero");
}

#define INSTANTIATE(T)                                                                          \
    template void require_no_underflow<T>(Engine&, const Source&, const Layout&, const Survey&, \
                                          Lines);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::cli
