#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/options.hpp"
#include "comm/device_matrix.hpp"
#include "io/factor_file.hpp"
#include "io/matrix_input.hpp"
#include "job/kept_factors.hpp"
#include "solve/original.hpp"

namespace lusolve::cli {

/// The uses of A in which a user may be making up for a dataset that is read as its transpose.
enum class Use : std::uint8_t { other, transposed_solve, factors, inverse_in_a_plain_file };

/// The options that say which system to solve.
struct SystemOptions {
    bool takes_rhs = false;  ///< The subcommand's to say, before `declare`.
    Use use = Use::other;    ///< And this, before `describe_system`.
    std::filesystem::path matrix;
    std::filesystem::path rhs;
    std::filesystem::path factors;
    std::optional<Generator::Kind> generate;
    std::optional<Index> n;
    std::optional<Index> nrhs;
    std::optional<Index> seed;
    std::optional<ScalarType> type;
    std::optional<std::array<Index, 2>> shape;
    std::vector<StorageOrder> orders;  ///< None, one for both A and B, or one for each.
    std::optional<Decimal> decimal;

    void declare(Options& declared);
};

/// Where a matrix comes from. It gives the same entries each time.
struct Source {
    using File = std::shared_ptr<const MatrixInput>;

    std::string name;  ///< For messages.
    std::variant<File, Generator> origin;
    bool holds_doubles = false;  ///< Whether it is a file of doubles, or of text.

    bool is_file() const { return std::holds_alternative<File>(origin); }

    /// Collective.
    template <class T>
    void fill(Engine& engine, DeviceMatrix<T>& A,
              const std::function<void(double)>& progress) const;

    /// Gives the entries again, a few columns at a time.
    template <class T>
    Original<T>::Reader reader(Engine& engine, const Layout& whole) const {
        return [&engine, whole, from = origin](Range columns, View<T> slab) {
            if (const File* file = std::get_if<File>(&from)) {
                return (*file)->read_columns(engine, whole, columns, slab);
            }
            engine.kernels<T>().generate(engine.queue(Lane::lead), std::get<Generator>(from), whole,
                                         columns.begin, slab);
        };
    }
};

/// A X = B, or A alone, as far as it is known before any entry is read.
struct System {
    std::string name;         ///< Of A, for messages.
    std::optional<Source> A;  ///< Only factors can stand in for it.
    std::optional<Source> B;  ///< Without one, b = A 1.
    std::shared_ptr<const FactorInput> saved;
    std::shared_ptr<const KeptFactors> kept;
    Index n = 0;
    std::optional<Index> nrhs;  ///< Nothing for A alone.
    ScalarType type = ScalarType::d;
    bool is_vector = true;                 ///< Whether B, and so X, has one dimension.
    StorageOrder order = StorageOrder::c;  ///< For a result that is a dataset.

    bool is_factored() const { return saved || kept; }
    bool has_original() const { return A || (kept && kept->has_original); }

    /// "A.mtx (479x479 in type d, with 1 right-hand side)"
    std::string description() const;
};

/// Collective. Reads the headers, and throws `invalid_input` unless all fits together. `kept` are
/// the factors that `options.factors` names, or null if it names a file.
System describe_system(Team& team, const SystemOptions& options,
                       const std::shared_ptr<const KeptFactors>& kept);

}  // namespace lusolve::cli
