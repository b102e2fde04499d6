#pragma once

#include "factor/survey.hpp"
#include "job/system.hpp"

namespace lusolve::cli {

enum class Lines : std::uint8_t { columns, rows_and_columns };

/// Collective. Throws `invalid_input` if rounding the source to T has left one of its `lines` with
/// no normal entry. A few entries that underflow do no harm, but all those of a line do. `rounded`
/// is the survey of what was read.
template <class T>
void require_no_underflow(Engine& engine, const Source& source, const Layout& layout,
                          const Survey& rounded, Lines lines);

}  // namespace lusolve::cli
