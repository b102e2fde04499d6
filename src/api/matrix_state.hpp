#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "api/context_state.hpp"
#include "api/relay.hpp"
#include "comm/device_matrix.hpp"
#include "lusolve/matrix.hpp"

namespace lusolve::detail {

Layout layout_on(const ProcessGrid& grid, Index rows, Index cols, const Distribution& how);

/// Throws `invalid_input` unless this rank's array can hold its part.
void check_array(const Spread& whole);

/// Throws `invalid_input` unless the numbers describe a matrix on `grid`.
Layout checked_layout(const ProcessGrid& grid, Index rows, Index cols,
                      const Distribution& distribution);

/// A matrix or sub-matrix of any type. Copies of it share the entries.
class MatrixState {
public:
    /// Tells whether the library has written to some entries since it was made.
    struct Watch {
        Range rows;
        Range cols;
        bool written = false;
    };

    /// For bodies on all ranks. Undefined entries in the back end's memory, on the computing grid.
    static MatrixState allocate(std::shared_ptr<ContextState> context, ScalarType type,
                                const Layout& layout, std::string_view name);

    /// Someone's host memory, on the computing grid.
    static MatrixState on_host(std::shared_ptr<ContextState> context, ScalarType type,
                               const Layout& layout, void* local, Index ld);

    /// These two keep what is wrong with their arguments for `check`, where all ranks hear of it.
    static MatrixState wrap(std::shared_ptr<ContextState> context, ScalarType type, Index rows,
                            Index cols, const Distribution& distribution, void* local, Index ld,
                            Location location);
    MatrixState submatrix(Index row, Index col, Index rows, Index cols) const;

    const std::shared_ptr<ContextState>& context() const;
    ScalarType type() const { return type_; }
    Location location() const { return location_; }
    bool is_owned() const;

    /// Whether its entries are reached through the engine's queues. Otherwise they are the host's.
    bool is_on_device() const { return is_owned() || location_ == Location::device; }

    Index rows() const { return spread_.rows.size(); }
    Index cols() const { return spread_.cols.size(); }

    /// Throws if the matrix was made from wrong arguments.
    const Spread& spread() const;

    /// Adds what must be the same on all ranks.
    void sign(Signature& signature, std::string_view name) const;

    /// For bodies. Throws `invalid_input` unless `user` can work with this matrix.
    void check(const ContextState& user, std::string_view name) const;

    /// Whether algorithms can take the entries where they are for a matrix of that layout.
    bool fits(const Layout& layout) const;

    /// The same entries as such a matrix.
    MatrixState seen_as(const Layout& layout) const;

    /// For asking what would fit if only it were in the back end's memory.
    MatrixState as_if_loaded() const;

    /// The same entries, which algorithms get as `matrix`: a streamed `DeviceMatrix` with that
    /// layout, or null on a rank that does not compute.
    MatrixState streamed(const Layout& layout, std::shared_ptr<void> matrix,
                         std::optional<Relay> relay) const;
    std::optional<Relay> relay() const { return stream_ ? stream_->relay : std::nullopt; }

    bool shares_storage_with(const MatrixState& other) const { return storage_ == other.storage_; }
    bool overlaps(const MatrixState& other) const;

    /// Also true where this rank's first entries are one, as if an array was wrapped twice.
    bool overlaps_here(const MatrixState& other) const;

    /// Or true of any two wrapped matrices: the ranks cannot agree on addresses.
    bool may_overlap(const MatrixState& other) const;

    bool is(const MatrixState& other) const;

    std::shared_ptr<const Watch> watch() const;
    void note_write() const;

    /// Of a matrix from `allocate`, `seen_as` or `streamed`.
    Layout layout() const {
        return stream_ ? stream_->layout : Layout{spread_.rows.axis, spread_.cols.axis};
    }

    template <class T>
    DeviceMatrix<T> on_device() const {
        if (!stream_) return {layout(), held<T>()};
        const auto* const matrix = static_cast<const DeviceMatrix<T>*>(stream_->matrix.get());
        return matrix != nullptr ? matrix->borrowed() : DeviceMatrix<T>(layout(), {});
    }

    /// This rank's entries.
    template <class T>
    View<T> held() const {
        return {reinterpret_cast<T*>(spread_.held().data), spread_.rows.held().size(),
                spread_.cols.held().size(), spread_.ld};
    }

private:
    struct Storage;

    struct Stream {
        Layout layout;
        std::shared_ptr<void> matrix;
        std::optional<Relay> relay;
    };

    MatrixState(std::shared_ptr<ContextState> context, ScalarType type, Location location,
                const ProcessGrid& grid, const Layout& layout);

    std::shared_ptr<Storage> storage_;
    ScalarType type_;
    Location location_;
    Spread spread_;
    std::optional<Error> defect_;
    std::optional<Stream> stream_;
};

template <class T>
const MatrixState& state_of(const Matrix<T>& matrix) {
    return *Access::state(matrix);
}

}  // namespace lusolve::detail
