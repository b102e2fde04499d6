#include "solve/system.hpp"

#include "cli/console.hpp"
#include "cli/values.hpp"
#include "io/load.hpp"

namespace lusolve::cli {
namespace {

namespace fs = std::filesystem;

void require_usage(bool holds, std::string_view otherwise) {
    if (!holds) throw failure(Status::invalid_input, "{}; see 'lusolve --help'", otherwise);
}

std::optional<Index> default_nrhs(const SystemOptions& options) {
    return options.takes_rhs ? std::optional<Index>(1) : std::nullopt;
}

System generated_system(Generator::Kind kind, const SystemOptions& options) {
    require_usage(options.matrix.empty() && options.rhs.empty(),
                  "give either files or --generate, not both");
    require_usage(options.n.has_value(), "--generate needs the order of the matrix, -n");
    const auto seed = static_cast<std::uint64_t>(options.seed.value_or(0));
    System system{.A = {"the generated matrix", Generator{kind, seed}},
                  .n = options.n.value_or(0),
                  .nrhs = default_nrhs(options),
                  .type = options.type.value_or(ScalarType::d)};
    if (options.nrhs) {
        // No --seed gives this seed to A.
        system.B = {"the generated right-hand side", Generator{Generator::Kind::random, ~seed}};
        system.nrhs = options.nrhs;
        system.is_vector = false;
    }
    return system;
}

/// A file's header, if its entries can be read in the type that was asked for.
MatrixHeader header_for(Team& team, const fs::path& path, std::optional<ScalarType> type) {
    const MatrixHeader header = load_header(team, path);
    if (type && !holds_complex(*type) && holds_complex(header.type)) {
        throw failure(Status::invalid_input,
                      "{}: is complex, and --type {} would drop its imaginary parts; use c or z",
                      path.string(), letter_of(*type));
    }
    return header;
}

/// The narrowest type that loses nothing of either.
ScalarType common_type(ScalarType a, ScalarType b) {
    return scalar_type(holds_complex(a) || holds_complex(b), holds_single(a) && holds_single(b));
}

System system_in_files(Team& team, const SystemOptions& options) {
    require_usage(!options.matrix.empty(), "give a matrix file, or --generate");
    require_usage(!options.n && !options.nrhs && !options.seed,
                  "-n, --nrhs and --seed go only with --generate");
    const MatrixHeader a = header_for(team, options.matrix, options.type);
    if (a.rows != a.cols) {
        throw failure(Status::invalid_input, "{}: the matrix is {}x{}, but it must be square",
                      options.matrix.string(), a.rows, a.cols);
    }
    System system{.A = {options.matrix.string(), options.matrix},
                  .n = a.rows,
                  .nrhs = default_nrhs(options),
                  .type = options.type.value_or(a.type)};
    if (options.rhs.empty()) return system;

    const MatrixHeader b = header_for(team, options.rhs, options.type);
    if (b.rows != a.rows) {
        throw failure(Status::invalid_input,
                      "{}: the right-hand side is {}x{}, but it must have {} rows, as {} has",
                      options.rhs.string(), b.rows, b.cols, a.rows, system.A.name);
    }
    system.B = {options.rhs.string(), options.rhs};
    system.nrhs = b.cols;
    system.type = options.type.value_or(common_type(a.type, b.type));
    system.is_vector = b.is_vector;
    return system;
}

}  // namespace

void SystemOptions::declare(Options& declared) {
    declared.input("matrix", matrix, "A, as .npy, .mtx or .mtx.gz");
    declared.value("--generate", "KIND", generate, one_of(generator_kinds),
                   "Generate A: " + names_in(generator_kinds));
    declared.value("-n", "N", n, read_count, "The order of the generated A");
    declared.value("--seed", "S", seed, read_count, "The seed of the generator (0)");
    declared.value("--type", "LETTER", type, read_type, "s, d, c or z (from the files, or d)");
    if (!takes_rhs) return;
    declared.input("rhs", rhs, "B, in any of those formats (A times a vector of ones)");
    declared.value("--nrhs", "K", nrhs, read_count, "Generate K random right-hand sides too");
}

template <class T>
void Source::fill(Engine& engine, DeviceMatrix<T>& A,
                  const std::function<void(double)>& progress) const {
    if (is_file()) return load(engine, std::get<fs::path>(origin), A, progress);
    generate(engine, std::get<Generator>(origin), A);
}

#define INSTANTIATE(T) \
    template void Source::fill(Engine&, DeviceMatrix<T>&, const std::function<void(double)>&) const;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

std::string System::description() const {
    return fmt::format("{} ({}x{} in type {}{})", A.name, n, n, letter_of(type),
                       nrhs ? ", with " + count_of(*nrhs, "right-hand side") : "");
}

/// The ranks have agreed on the options and on each header, so all throw alike.
System describe_system(Team& team, const SystemOptions& options) {
    return options.generate ? generated_system(*options.generate, options)
                            : system_in_files(team, options);
}

}  // namespace lusolve::cli
