#include "job/orders.hpp"

namespace lusolve::cli {
namespace {

/// A or B, with an empty header unless it is a file.
struct Input {
    Input(const std::optional<Source>& source, std::optional<StorageOrder> order) : given(order) {
        if (!source || !source->is_file()) return;
        name = source->name;
        header = std::get<Source::File>(source->origin)->header();
    }

    bool agrees() const { return given && header.order == given; }
    bool disagrees() const { return given && header.order && header.order != given; }

    std::string name;
    MatrixHeader header;
    std::optional<StorageOrder> given;
};

/// The option that states the orders in which both were read.
std::string option_for(const Input& a, const Input& b) {
    const StorageOrder first = a.header.order.value_or(b.header.order.value_or(StorageOrder::c));
    const StorageOrder second = b.header.order.value_or(first);
    if (first == second) return fmt::format("--order {}", name_of(first));
    return fmt::format("--order {},{}", name_of(first), name_of(second));
}

/// One order for both may be meant for the other input alone.
void refuse_contradiction(const Input& input, bool serves_the_other) {
    if (!input.disagrees() || serves_the_other) return;
    const std::string_view plain_files =
        input.header.order == StorageOrder::c ? "tables of text are" : "raw files are";
    throw failure(Status::invalid_input,
                  "{}: {} in {} order, but --order says {}; leave that out, or correct it",
                  input.name, input.header.is_dataset ? "the file says that it is" : plain_files,
                  name_of(input.header.order.value()), name_of(input.given.value()));
}

/// What a user who expects the transpose of A has to change. Empty if nothing.
std::string_view step_for(Use use) {
    switch (use) {
        case Use::transposed_solve:
            return "drop a --trans t that made up for the order, and make any factors of it again; "
                   "to solve with the transpose all the same";
        case Use::factors:
            return "solves with these factors need no --trans t to make up for the order; to go on";
        case Use::inverse_in_a_plain_file:
            return "the inverse needs no transposing to make up for the order; to go on";
        default: return "";
    }
}

/// Other programs show these datasets transposed, and users make up for that. Where doing so would
/// pass unnoticed, the marks of the writer are not enough.
void require_confirmation(const Input& input, std::string_view step, std::string_view option) {
    if (input.header.writer.empty() || input.agrees() || step.empty()) return;
    throw failure(Status::invalid_input, "{}: is read as {} shows it, so {}, give {}", input.name,
                  input.header.writer, step, option);
}

}  // namespace

std::optional<StorageOrder> order_of_a(const SystemOptions& options) {
    return options.orders.empty() ? std::nullopt : std::optional(options.orders.front());
}

std::optional<StorageOrder> order_of_b(const SystemOptions& options) {
    return options.orders.empty() ? std::nullopt : std::optional(options.orders.back());
}

StorageOrder settle_orders(const SystemOptions& options, const System& system) {
    const Input a(system.A, order_of_a(options));
    const Input b(system.B, order_of_b(options));
    const bool is_for_both = options.orders.size() == 1;
    refuse_contradiction(a, is_for_both && b.agrees());
    refuse_contradiction(b, is_for_both && a.agrees());

    require_confirmation(a, step_for(options.use), option_for(a, b));
    if (b.header.rows == b.header.cols) {
        require_confirmation(b, "this square B must not be saved transposed; to go on",
                             option_for(a, b));
    }
    for (const MatrixHeader& header : {b.header, a.header}) {
        if (header.is_dataset && header.order) return *header.order;
    }
    return b.given.value_or(StorageOrder::c);
}

}  // namespace lusolve::cli
