#pragma once

#include "grid/view.hpp"

namespace lusolve {

/// A read-only view that stands for itself, its transpose or its adjoint. Sizes and indices are
/// those of what it stands for.
template <class T>
struct Operand {
    Operand(View<const T> view, Op how = Op::none) : stored(view), op(how) {}
    Operand(View<T> view) : stored(view) {}

    bool is_flipped() const { return op != Op::none; }
    Index rows() const { return is_flipped() ? stored.cols : stored.rows; }
    Index cols() const { return is_flipped() ? stored.rows : stored.cols; }

    Operand block(Range r, Range c) const {
        return {is_flipped() ? stored.block(c, r) : stored.block(r, c), op};
    }

    View<const T> stored;
    Op op = Op::none;
};

/// An operand, as a parameter that takes no part in template argument deduction.
template <class T>
using AnyOperand = std::type_identity_t<Operand<T>>;

}  // namespace lusolve
