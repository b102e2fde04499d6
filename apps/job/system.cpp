#include "job/system.hpp"

#include "cli/console.hpp"
#include "cli/values.hpp"
#include "io/formats.hpp"
#include "job/orders.hpp"

namespace lusolve::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view advice_on_transposed_b =
    "; its transpose would fit, so do not save B transposed, and check any --order";

void require_usage(bool holds, std::string_view otherwise) {
    if (!holds) throw failure(Status::invalid_input, "{}; see 'lusolve --help'", otherwise);
}

void check_usage(const SystemOptions& options) {
    const bool has_factors = !options.factors.empty();
    if (options.generate) {
        require_usage(options.matrix.empty() && (options.rhs.empty() || has_factors),
                      "give either files or --generate, not both");
        require_usage(options.n.has_value(), "--generate needs the order of the matrix, -n");
    } else {
        require_usage(!options.matrix.empty() || has_factors, "give a matrix file, or --generate");
        require_usage(!options.n && (has_factors || (!options.nrhs && !options.seed)),
                      "-n, --nrhs and --seed go only with --generate");
    }
    if (options.shape) {
        require_usage(!options.matrix.empty() || !options.rhs.empty(),
                      "--shape goes only with files");
        require_usage(options.shape->front() == options.shape->back(),
                      "--shape is that of A, which must be square");
    }
    require_usage(options.rhs.empty() || !options.nrhs, "give either B or --nrhs, not both");
    require_usage(options.orders.size() <= 2,
                  "--order takes one order, or that of A and that of B");
}

/// The narrowest type that loses nothing of either.
ScalarType common_type(ScalarType a, ScalarType b) {
    return scalar_type(holds_complex(a) || holds_complex(b), holds_single(a) && holds_single(b));
}

/// Puts a system together from its factors, its A and its B, in that order. The first of them
/// gives the order.
class Assembler {
public:
    Assembler(Team& team, const SystemOptions& options)
        : team_(team), options_(options), seed_(options.seed.value_or(0)) {}

    System assemble(const std::shared_ptr<const KeptFactors>& kept) && {
        if (!options_.factors.empty()) add_factors(kept);
        if (options_.generate) add_generated_a(*options_.generate);
        if (!options_.matrix.empty()) add_a_from_file();
        if (options_.takes_rhs) add_b();
        system_.order = settle_orders(options_, system_);
        system_.type = options_.type.value_or(found_type_.value_or(ScalarType::d));
        return std::move(system_);
    }

private:
    void add_factors(const std::shared_ptr<const KeptFactors>& kept) {
        if (kept) {
            system_ = {
                .name = fmt::format("the matrix of '{}'", kept->name), .kept = kept, .n = kept->n};
            found_type_ = kept->type;
        } else {
            const auto saved = std::make_shared<FactorInput>(team_, options_.factors);
            system_ = {.name = "the matrix of " + options_.factors.string(),
                       .saved = saved,
                       .n = saved->n()};
            found_type_ = saved->type();
        }
        if (options_.type && options_.type != found_type_) {
            throw failure(
                Status::invalid_input,
                "{}: the factors are of type {}, not {}; leave --type out, or factor again",
                options_.factors.string(), letter_of(*found_type_), letter_of(*options_.type));
        }
    }

    void add_a(Source source, Index n) {
        if (system_.is_factored() && n != system_.n) {
            throw failure(Status::invalid_input, "{0} is {1}x{1}, but {2} is {3}x{3}", source.name,
                          n, system_.name, system_.n);
        }
        system_.name = source.name;
        system_.A = std::move(source);
        system_.n = n;
    }

    void add_generated_a(Generator::Kind kind) {
        add_a({"the generated matrix", Generator{kind, seed_}}, options_.n.value());
    }

    void add_a_from_file() {
        Hints hints = hints_for(order_of_a(options_));
        hints.is_square = true;
        if (options_.shape) hints.cols = hints.rows;
        const Source::File file = open(options_.matrix, hints);
        const MatrixHeader& a = file->header();
        if (a.rows != a.cols) {
            throw failure(Status::invalid_input, "{}: the matrix is {}x{}, but it must be square",
                          options_.matrix.string(), a.rows, a.cols);
        }
        add_a({options_.matrix.string(), file, !holds_single(a.type)}, a.rows);
    }

    void add_b() {
        system_.nrhs = options_.nrhs.value_or(1);
        if (options_.nrhs) {
            // No --seed gives this seed to A.
            system_.B = {"the generated right-hand side",
                         Generator{Generator::Kind::random, ~seed_}};
            system_.is_vector = false;
        } else if (!options_.rhs.empty()) {
            add_b_from_file();
        } else {
            require_usage(system_.has_original(), "factors alone need a right-hand side; give B");
        }
    }

    void add_b_from_file() {
        const Source::File file = open(options_.rhs, hints_for(order_of_b(options_)));
        const MatrixHeader& b = file->header();
        if (b.rows != system_.n) {
            throw failure(Status::invalid_input,
                          "{}: the right-hand side is {}x{}, but it must have {} rows, as {} has{}",
                          options_.rhs.string(), b.rows, b.cols, system_.n, system_.name,
                          b.is_dataset && b.cols == system_.n ? advice_on_transposed_b : "");
        }
        system_.B = {options_.rhs.string(), file, !holds_single(b.type)};
        system_.nrhs = b.cols;
        system_.is_vector = b.is_vector;
    }

    /// The height is that of --shape, or of what the system has so far.
    Hints hints_for(std::optional<StorageOrder> order) const {
        Hints hints{.shape_is_given = options_.shape.has_value(),
                    .type = options_.type,
                    .order = order,
                    .decimal = options_.decimal};
        if (system_.A || system_.is_factored()) hints.rows = system_.n;
        if (options_.shape) hints.rows = options_.shape->front();
        return hints;
    }

    /// A file's type widens the system's, unless factors or --type have fixed that.
    Source::File open(const fs::path& path, const Hints& hints) {
        auto file = std::make_shared<const MatrixInput>(team_, path, hints);
        const MatrixHeader& header = file->header();
        if (!system_.is_factored()) {
            found_type_ = common_type(found_type_.value_or(header.type), header.type);
        }
        const ScalarType type = options_.type.value_or(found_type_.value());
        if (holds_complex(type) || !holds_complex(header.type)) return file;
        if (system_.is_factored()) {
            throw failure(Status::invalid_input,
                          "{}: is complex, but the factors are real; factor with --type c or z",
                          path.string());
        }
        throw failure(Status::invalid_input,
                      "{}: is complex, and --type {} would drop its imaginary parts; use c or z",
                      path.string(), letter_of(type));
    }

    Team& team_;
    const SystemOptions& options_;
    std::uint64_t seed_;
    System system_;
    std::optional<ScalarType> found_type_;
};

}  // namespace

void SystemOptions::declare(Options& declared) {
    const auto is_a_flag = [&](std::string_view key) {
        return declared.has(key) && !declared.find(key)->is_from_a_config;
    };
    declared.input("--matrix", matrix,
                   "A, as FILE, FILE:NAME or FILE[SLICE], in one of: " + names_of_input_formats());
    declared.as_operand("A", takes_rhs ? "factors" : "");
    declared.moot_if([=] { return is_a_flag("generate"); });
    declared.input("--factors", factors, "Use the factors that 'lusolve factor' saved");
    declared.value("--generate", "KIND", generate, read_generator,
                   "Generate A: " + names_in(generator_kinds));
    declared.moot_if([=] { return is_a_flag("matrix"); });
    declared.value("-n", "N", n, read_count, "The order of the generated A");
    declared.moot_if([&] { return !declared.has("generate"); });
    declared.value("--seed", "S", seed, read_count, "The seed of the generator (0)");
    const auto is_all_in_files = [&] {
        return !declared.has("generate") && !declared.has("factors");
    };
    declared.moot_if(is_all_in_files);
    declared.value("--type", "LETTER", type, read_type, "s, d, c or z (from the files, or d)");
    declared.value("--shape", "NxN", shape, read_shape,
                   "The shape of A, for files that do not give it: raw or Fortran ones of --type");
    declared.moot_if([&] { return !declared.has("matrix") && !declared.has("rhs"); });
    declared.list("--order", "ORDER", orders, read_order,
                  "How 2-D HDF5 datasets are stored: c (h5py) or fortran (MATLAB, Julia)");
    declared.value("--decimal", "MARK", decimal, read_decimal,
                   "The decimal mark of text that could have either: point or comma");
    if (!takes_rhs) return;
    declared.input("--rhs", rhs, "B, in any of those formats (A times a vector of ones)");
    declared.as_operand("B");
    declared.moot_if([&, is_a_flag] { return is_a_flag("generate") && !declared.has("factors"); });
    declared.value("--nrhs", "K", nrhs, read_count, "Generate K random right-hand sides too");
    declared.moot_if([&, is_all_in_files] { return is_all_in_files() || declared.has("rhs"); });
}

template <class T>
void Source::fill(Engine& engine, DeviceMatrix<T>& A,
                  const std::function<void(double)>& progress) const {
    if (is_file()) return std::get<File>(origin)->read(engine, A, progress);
    generate(engine, std::get<Generator>(origin), A);
}

#define INSTANTIATE(T) \
    template void Source::fill(Engine&, DeviceMatrix<T>&, const std::function<void(double)>&) const;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

std::string System::description() const {
    return fmt::format("{} ({}x{} in type {}{})", name, n, n, letter_of(type),
                       nrhs ? ", with " + count_of(*nrhs, "right-hand side") : "");
}

/// The ranks have agreed on the options and on each header, so all throw alike.
System describe_system(Team& team, const SystemOptions& options,
                       const std::shared_ptr<const KeptFactors>& kept) {
    check_usage(options);
    return Assembler(team, options).assemble(kept);
}

}  // namespace lusolve::cli
