#include "io/slice.hpp"

#include <algorithm>
#include <limits>

#include <fmt/ranges.h>

#include "grid/error.hpp"
#include "io/numbers.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

/// What stands between the commas of "[3,:]".
std::vector<std::string_view> items_in(std::string_view selector) {
    std::vector<std::string_view> items;
    while (selector.size() > 1) {
        selector.remove_prefix(1);
        const std::size_t end = selector.find_first_of(",]");
        items.push_back(trim(selector.substr(0, end)));
        selector.remove_prefix(end);
    }
    return items;
}

/// "[0,:,:]" or "[:,:,0]".
std::string example_selector(std::size_t dimensions, Stacked stacked) {
    std::vector<char> items(dimensions, '0');
    std::fill_n(stacked == Stacked::last ? items.begin() : items.end() - 2, 2, ':');
    return fmt::format("[{}]", fmt::join(items, ","));
}

}  // namespace

std::string text_of_shape(const Shape& shape) {
    return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

std::optional<Index> count_entries(const Shape& shape) {
    Index product = 1;  // of all but the zeros, so that no distance between entries overflows
    for (const Index size : shape) {
        if (size < 0 || size > std::numeric_limits<Index>::max() / 16 / product) return {};
        product *= std::max<Index>(size, 1);
    }
    return std::ranges::count(shape, 0) > 0 ? 0 : product;
}

Slice choose_slice(std::string_view subject, const Shape& shape, std::string_view selector,
                   Stacked stacked) {
    const auto refusal = [&](const std::string& cause) {
        return failure(Status::invalid_input, "{}: the array has {} dimension{} ({}); {}", subject,
                       shape.size(), shape.size() == 1 ? "" : "s", text_of_shape(shape), cause);
    };
    std::vector<std::string_view> items = items_in(selector);
    if (items.size() > shape.size()) throw refusal(fmt::format("{} has more", selector));

    const bool is_short = !items.empty() && items.size() < shape.size();
    if (is_short && stacked == Stacked::last) {
        // SciPy saves a stack for MATLAB as NumPy holds it, so a cube could be of either kind.
        const bool is_cube = std::ranges::count(shape, shape.front()) == std::ssize(shape);
        if (is_cube || std::ranges::count(items, ":") > 0) {
            throw refusal(
                fmt::format("{} could mean the first or the last; give an index or a "
                            "colon for each, as in [:,:,0] or [0,:,:]",
                            selector));
        }
    }
    items.insert(stacked == Stacked::last ? items.begin() : items.end(),
                 shape.size() - items.size(), ":");

    Slice slice{Shape(shape.size())};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (items[axis] == ":") {
            slice.axes.push_back(axis);
            continue;
        }
        slice.first[axis] = parse_integer(items[axis]).value_or(-1);
        if (!Range{0, shape[axis]}.contains(slice.first[axis])) {
            throw refusal(fmt::format("{} is neither a colon nor an index from 0 to {}",
                                      excerpt(items[axis]), shape[axis] - 1));
        }
    }
    if (slice.axes.empty()) throw refusal("a matrix has 1 or 2, and this is a single number");
    if (slice.axes.size() > 2) {
        throw refusal(fmt::format("choose a matrix in it: end the name in {}, counting from 0",
                                  example_selector(shape.size(), stacked)));
    }
    return slice;
}

StoredArray locate_slice(const Shape& shape, StorageOrder order, NpyDtype dtype,
                         const Slice& slice) {
    StoredArray array{.dtype = dtype};
    Shape strides(shape.size());
    Index stride = 1;
    for (std::size_t k = 0; k < shape.size(); ++k) {
        const std::size_t axis = order == StorageOrder::c ? shape.size() - 1 - k : k;
        strides[axis] = std::exchange(stride, stride * shape[axis]);
        array.first += slice.first[axis] * strides[axis];
    }
    const std::size_t down = slice.axes.front();
    const std::size_t across = slice.axes.back();
    const bool is_vector = down == across;
    array.matrix = {shape[down], is_vector ? 1 : shape[across], dtype.natural_type(), is_vector};

    // A single column is the same in both orders, and needs no transposition.
    array.row_major = order == StorageOrder::c && array.matrix.cols > 1;
    array.step = std::max<Index>(strides[array.row_major ? across : down], 1);
    if (array.lines() > 1) {
        array.line_gap = strides[array.row_major ? down : across] - array.line_step();
    }
    return array;
}

}  // namespace lusolve
