#include "api/contexts.hpp"

#include <map>

#include "api/context_state.hpp"

namespace lusolve::testing {
namespace {

struct Setup {
    GridShape grid;
    GridOrder order = GridOrder::by_column;
    int computing = 0;

    std::string text() const {
        return fmt::format("{} by {}, at most {} computing", grid.text(),
                           order == GridOrder::by_row ? "row" : "column", computing);
    }
};

/// Closes the shared contexts before MPI ends.
class Contexts : public ::testing::Environment {
public:
    void TearDown() override { open.clear(); }

    static inline std::map<std::string, std::optional<Context>> open;
};

const auto* const contexts = ::testing::AddGlobalTestEnvironment(new Contexts);

std::optional<Context> make(const Setup& setup) {
    const bool inside = world_rank() < setup.grid.rows * setup.grid.cols;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, inside ? 0 : MPI_UNDEFINED, 0, &comm);
    if (!inside) return std::nullopt;
    ContextOptions options = test_options();
    options.grid = setup.grid;
    options.order = setup.order;
    options.max_computing_ranks = setup.computing;
    Context context(comm, options);
    MPI_Comm_free(&comm);
    return context;
}

void on_context(const Setup& setup, const std::function<void(Context&)>& test) {
    SCOPED_TRACE(setup.text());
    if (!Contexts::open.contains(setup.text())) Contexts::open[setup.text()] = make(setup);
    if (std::optional<Context>& context = Contexts::open[setup.text()]) {
        EXPECT_NO_THROW(test(*context));
        EXPECT_EQ(memory_of(*context).in_use(), 0);
    }
    sleepy_barrier();
}

}  // namespace

const Memory& memory_of(const Context& context) {
    return detail::Access::state(context)->engine().memory();
}

MemoryLimit::MemoryLimit(Context& context, double bytes)
    : limit_(detail::Access::state(context)->memory_limit) {
    limit_ = double(memory_of(context).in_use()) + bytes;
}

MemoryLimit::~MemoryLimit() {
    limit_.reset();
}

ContextOptions test_options() {
    return {.backend = on_gpu() ? BackendKind::cuda : BackendKind::cpu,
            .timeout = 60,
            .share_gpus = true};
}

void on_each_context(const std::function<void(Context&)>& test) {
    on_context({{1, 1}}, test);
    on_context({{2, 2}, GridOrder::by_row}, test);
    on_fan_in(test);
    on_context({{4, 1}, GridOrder::by_column, 2}, test);
    if (on_gpu()) return;
    on_context({{1, 4}}, test);
    on_context({{2, 2}, GridOrder::by_row, 3}, test);
}

void on_fan_in(const std::function<void(Context&)>& test) {
    on_context({{2, 2}, GridOrder::by_column, 1}, test);
}

::testing::AssertionResult throws(Status status, std::string_view part,
                                  const std::function<void()>& calls) {
    try {
        calls();
    } catch (const Error& error) {
        if (error.status() == status &&
            std::string_view(error.what()).find(part) != std::string_view::npos) {
            return ::testing::AssertionSuccess();
        }
        return ::testing::AssertionFailure() << name_of(error.status()) << ": " << error.what();
    }
    return ::testing::AssertionFailure() << "nothing was thrown";
}

Layout layout_in(const Context& context, Index m, Index n, const Distribution& how) {
    const GridShape grid = context.grid();
    return {{m, how.row_block, grid.rows, how.source_row, context.grid_row()},
            {n, how.col_block != 0 ? how.col_block : how.row_block, grid.cols, how.source_col,
             context.grid_col()}};
}

}  // namespace lusolve::testing
