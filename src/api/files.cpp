#include "api/files.hpp"

#include "api/layouts.hpp"
#include "api/operation.hpp"
#include "api/streaming.hpp"
#include "comm/protocol/gather.hpp"
#include "driver/underflow.hpp"
#include "io/factor_file.hpp"
#include "io/matrix_input.hpp"
#include "io/store.hpp"
#include "io/trace.hpp"

namespace lusolve::detail {
namespace {

/// Collective. The readers' advice names the program's options.
MatrixInput open_input(Team& team, const std::string& path, Hints hints,
                       const FileOptions& options) try {
    hints.order = options.order;
    hints.decimal = options.decimal;
    return {team, path, hints};
} catch (const Error& error) {
    if (std::string_view(error.what()).find(" --") == std::string_view::npos) throw;
    throw failure(error.status(),
                  "{} (in the library, order and decimal are options of the call, and a matrix "
                  "that is loaded into gives the shape and the type)",
                  error.what());
}

void check_header(const MatrixHeader& header, ScalarType type, const std::string& path,
                  const FileOptions& options) {
    if (holds_complex(header.type) && !holds_complex(type)) {
        throw failure(Status::invalid_input,
                      "{}: is complex, and a matrix of type {} would drop its imaginary parts",
                      path, letter_of(type));
    }
    if (options.order && header.order && options.order != header.order) {
        throw failure(Status::invalid_input,
                      "{}: is in {} order, but the options say {}; leave that out, or correct it",
                      path, name_of(*header.order), name_of(*options.order));
    }
}

/// For a body on all ranks, as is the next.
void read_entries(const MatrixInput& file, const MatrixState& matrix) {
    with_scalar(matrix.type(), [&]<class T>(T) {
        DeviceMatrix<T> A = matrix.on_device<T>();
        file.read(matrix.context()->engine(), A);
    });
}

/// Only if a row or a column is now tiny or zero is the file read again, to see what it was.
void require_no_underflow(const MatrixInput& file, const std::string& path,
                          const MatrixState& rounded) {
    Engine& engine = rounded.context()->engine();
    const auto survey_of = [&](const MatrixState& matrix) {
        if (!engine.computes()) return Survey{};
        return with_scalar(matrix.type(),
                           [&]<class T>(T) { return survey(engine, matrix.on_device<T>()); });
    };
    const Survey found = survey_of(rounded);
    const bool rows_count = rounded.rows() == rounded.cols();
    const bool is_in_doubt = std::ranges::any_of(found.columns, is_tiny) ||
                             (rows_count && std::ranges::any_of(found.rows, is_tiny));
    if (std::ranges::max(all_gather(engine.team(), int{is_in_doubt})) == 0) return;
    const MatrixState given =
        MatrixState::allocate(rounded.context(), scalar_type(holds_complex(rounded.type()), false),
                              rounded.layout(), path);
    read_entries(file, given);
    const Survey exact = survey_of(given);
    if (rows_count) require_normal_lines(path, rounded.type(), "row", exact.rows, "underflows");
    require_normal_lines(path, rounded.type(), "column", exact.columns, "underflows");
}

void read_matrix(Operation& operation, const MatrixInput& file, const std::string& path,
                 const MatrixState& staged) {
    operation.run_staged([&] {
        read_entries(file, staged);
        if (!holds_single(staged.type()) || holds_single(file.header().type)) return;
        require_no_underflow(file, path, staged);
    });
}

Signature file_signature(std::string_view call, ScalarType type, const std::string& path) {
    return Signature(call).with("the type", letter_of(type)).with("the path", path);
}

}  // namespace

MatrixState load_matrix(const SharedContext& context, ScalarType type, const std::string& path,
                        const FileOptions& options) {
    Operation operation(context, file_signature("loading a matrix", type, path));
    operation.counts_as(&Figures::Seconds::read);
    const MatrixInput file = open_input(context->team(), path, {.type = type}, options);
    std::optional<MatrixState> matrix;
    operation.prepare([&] {
        const MatrixHeader& header = file.header();
        check_header(header, type, path, options);
        const Layout layout =
            operation.engine().layout(header.rows, header.cols, context->good_block(header.rows));
        matrix = MatrixState::allocate(context, type, layout, path);
    });
    read_matrix(operation, file, path, matrix.value());
    return matrix.value();
}

void load_into(const MatrixState& matrix, const std::string& path, const FileOptions& options) {
    Operation operation(matrix.context(), file_signature("loading a matrix", matrix.type(), path));
    operation.counts_as(&Figures::Seconds::read).writes("the matrix", matrix).prepare();
    const Hints hints{.rows = matrix.rows(),
                      .cols = matrix.cols(),
                      .shape_is_given = true,
                      .type = matrix.type()};
    const MatrixInput file = open_input(operation.engine().team(), path, hints, options);
    std::optional<MatrixState> staged;
    operation.prepare([&] {
        check_header(file.header(), matrix.type(), path, options);
        require_shape(matrix, "the matrix for " + path, file.header().rows, file.header().cols);
        staged = operation.stage(matrix, factoring_layout(matrix, 0, true), Operation::Use::write,
                                 "the matrix");
    });
    read_matrix(operation, file, path, staged.value());
}

void save_matrix(const MatrixState& matrix, const std::string& path, const FileOptions& options) {
    const StorageOrder order = options.order.value_or(StorageOrder::c);
    Operation operation(matrix.context(), file_signature("saving a matrix", matrix.type(), path)
                                              .with("the order", static_cast<int>(order)));
    operation.counts_as(&Figures::Seconds::write);
    MatrixOutput file(operation.engine().team(), path, order);
    std::optional<MatrixState> staged;
    operation.reads("the matrix", matrix).prepare([&] {
        if (options.order == StorageOrder::c && output_format(path) == FileFormat::raw) {
            throw failure(Status::invalid_input,
                          "{}: a raw file is always in Fortran's order; leave the order out", path);
        }
        file.check_size({matrix.rows(), matrix.cols(), matrix.type()});
        staged = operation.stage(matrix, factoring_layout(matrix, 0, true), Operation::Use::read,
                                 "the matrix");
    });
    operation.run_staged([] {});
    with_scalar(matrix.type(),
                [&]<class T>(T) { file.write(operation.engine(), staged.value().on_device<T>()); });
    file.commit();
}

ScalarType type_of_factors(const SharedContext& context, const std::string& path) {
    const Operation operation(context, Signature("opening the factors"));
    return FactorInput(context->team(), path).type();
}

SavedFactors load_factors(const SharedContext& context, ScalarType type, const std::string& path,
                          Index block) {
    Operation operation(context, file_signature("loading factors", type, path));
    operation.counts_as(&Figures::Seconds::read);
    const FactorInput file(context->team(), path);
    std::optional<MatrixState> entries;
    operation.prepare([&] {
        const Layout layout = operation.engine().layout(
            file.n(), file.n(), block != 0 ? block : context->good_block(file.n()));
        entries = allocate_or_stream(context, type, layout, "the factors", {});
    });
    with_scalar(type, [&]<class T>(T) {
        DeviceMatrix<T> LU = entries.value().on_device<T>();
        file.read(operation.engine(), LU);
    });
    return {entries.value(), file.details()};
}

void save_factors(const SavedFactors& factors, const std::string& path) {
    const MatrixState& entries = factors.entries;
    Operation operation(entries.context(), Signature("saving the factors"));
    operation.counts_as(&Figures::Seconds::write);
    operation.prepare([&] { refuse_matrix_name(path); });
    FactorOutput file(operation.engine().team(), path);
    operation.uses(entries);
    with_scalar(entries.type(), [&]<class T>(T) {
        file.write(operation.engine(), entries.on_device<T>(), factors.details, {},
                   std::bind_front(&Operation::on_computing_ranks, &operation));
    });
    file.commit();
}

void save_trace(const SharedContext& context, const std::string& path) {
    Operation operation(context, Signature("writing the trace"));
    operation.prepare([&] { refuse_matrix_name(path); });
    write_trace(operation.engine(), path);
    operation.engine().timeline().stop();
}

}  // namespace lusolve::detail
