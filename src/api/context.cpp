#include "api/context_state.hpp"
#include "api/files.hpp"
#include "api/operation.hpp"
#include "comm/callers_gpu.hpp"
#include "comm/defaults.hpp"
#include "comm/protocol/gather.hpp"

namespace lusolve {
namespace detail {
namespace {

const char* name_of(GridOrder order) {
    if (order == GridOrder::by_host) return "by host";
    return order == GridOrder::by_row ? "by row" : "by column";
}

/// More than this many threads copy no faster.
constexpr int most_copying_threads = 8;

Arrangement agree_on_arrangement(Team& team, const Placement& placement,
                                 const ContextOptions& options) {
    constexpr std::array backends{"auto", "cuda", "cpu"};
    const auto signature =
        Signature("making a context")
            .with("the back end", backends.at(static_cast<std::size_t>(options.backend)))
            .with("the grid", options.grid ? options.grid->text() : "the default")
            .with("the order", name_of(options.order))
            .with("share_gpus", options.share_gpus)
            .with("max_computing_ranks", options.max_computing_ranks)
            .with("a limit on memory", options.memory > 0);
    return team.call(signature, [&] {
        if (!(options.memory >= 0)) {
            throw failure(Status::invalid_input, "the memory is {}; use 0 for all that is free",
                          options.memory);
        }
        if (!(options.timeout >= 0)) {
            throw failure(Status::invalid_input, "the timeout is {}; use 0 to wait for ever",
                          options.timeout);
        }
        return arrange(placement, options, team.roster(), team.rank());
    });
}

/// The ranks that compute share out their host's cores: the others have little to copy.
int copying_threads(const Placement& placement, const ProcessGrid& computing) {
    if (!computing.has_me()) return 1;
    const Binding& mine = placement.bindings.at(computing.rank);
    const auto rivals = std::ranges::count_if(
        computing.members(), [&](int rank) { return placement.bindings[rank].host == mine.host; });
    return std::clamp(mine.cores / narrow(rivals), 1, most_copying_threads);
}

std::string describe(const Arrangement& arrangement) {
    return fmt::format("using the {} back end, since {}; {} of {} ranks compute, on a {} grid",
                       arrangement.backend == BackendKind::cuda ? "cuda" : "cpu",
                       arrangement.reason, arrangement.computing.members().size(),
                       arrangement.grid.members().size(), arrangement.computing.shape.text());
}

/// No rank can be told of these, since there is no way to reach it.
void check_communicator(MPI_Comm comm) {
    int initialized = 0;
    int finalized = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    if (initialized == 0 || finalized != 0) {
        throw Error(Status::invalid_input,
                    "a context must be made between MPI_Init and MPI_Finalize");
    }
    int is_inter = 0;
    if (comm != MPI_COMM_NULL) MPI_Comm_test_inter(comm, &is_inter);
    if (comm == MPI_COMM_NULL || is_inter != 0) {
        throw Error(Status::invalid_input,
                    "a context needs an intracommunicator that has this rank");
    }
}

/// With MPI_COMM_NULL, for this process alone.
std::shared_ptr<ContextState> open(MPI_Comm comm, const ContextOptions& options) {
    TeamOptions team_options{.signal = options.stop, .before_abort = options.before_abort};
    if (options.timeout >= 0) team_options.timeout = options.timeout;  // else all refuse it later
    if (options.log) team_options.warn = std::bind_front(options.log, LogLevel::warning);
    auto own_team = std::make_unique<Team>(comm, std::move(team_options));
    Team& team = *own_team;
    const bool wants_gpus = options.backend != BackendKind::cpu;
    const Placement placement =
        find_placement(team, wants_gpus, options.gpu || !wants_gpus ? options.gpu : current_gpu());
    return std::make_shared<ContextState>(std::move(own_team), team, placement, options, nullptr);
}

}  // namespace

ContextState::ContextState(std::unique_ptr<Team> own_team, Team& team, const Placement& placement,
                           const ContextOptions& options,
                           const std::function<Backend(Backend)>& adapt)
    : own_team_(std::move(own_team)),
      team_(team),
      log_(options.log),
      arrangement_(agree_on_arrangement(team, placement, options)) {
    if (options.memory > 0) memory_limit = options.memory;
    const ProcessGrid& computing = arrangement_.computing;
    if (on_gpus() && computing.has_me()) gpu_ = arrangement_.gpu;

    const CurrentGpuKeeper keeper(gpu_);
    const Backend backend = arrangement_.make_backend();
    auto engine = std::make_unique<Engine>(team, computing, adapt ? adapt(backend) : backend);
    auto redistributor =
        std::make_unique<Redistributor>(*engine, copying_threads(placement, computing));
    team.call(Signature("announcing the context"), [&] { note(describe(arrangement_)); });
    engine_ = std::move(engine);  // only now: a failure must free them while `keeper` lives
    redistributor_ = std::move(redistributor);
}

void ContextState::note(const std::string& text) const {
    if (log_ && team_.rank() == 0) team_.on_calling_thread([&] { log_(LogLevel::info, text); });
}

ContextState::~ContextState() {
    const CurrentGpuKeeper keeper(gpu_);
    redistributor_.reset();
    engine_.reset();
}

void ContextState::close() {
    closed_ = true;
    if (own_team_) own_team_->depart();
}

Index ContextState::good_block(Index rows) const {
    return default_block(rows, arrangement_.computing.shape, on_gpus());
}

}  // namespace detail

using detail::Access;

Context::Context(MPI_Comm comm, const ContextOptions& options) {
    detail::check_communicator(comm);
    state_ = detail::open(comm, options);
}

Context Context::alone(const ContextOptions& options) {
    return Context(detail::open(MPI_COMM_NULL, options));
}

Context::Context(std::shared_ptr<detail::ContextState> state) : state_(std::move(state)) {}

Context::Context(Context&& other) noexcept = default;

Context& Context::operator=(Context&& other) noexcept {
    Context taken(std::move(other));
    std::swap(state_, taken.state_);
    return *this;
}

Context::~Context() {
    if (state_) state_->close();
}

int Context::rank() const {
    return Access::state(*this)->team().rank();
}

int Context::size() const {
    return Access::state(*this)->team().size();
}

BackendKind Context::backend() const {
    return Access::state(*this)->arrangement().backend;
}

const std::string& Context::backend_reason() const {
    return Access::state(*this)->arrangement().reason;
}

double Context::gpu_flops(bool in_single) const {
    const PeakFlops& peak = Access::state(*this)->arrangement().peak;
    return in_single ? peak.in_single : peak.in_double;
}

GridShape Context::grid() const {
    return Access::state(*this)->arrangement().grid.shape;
}

int Context::grid_row() const {
    return Access::state(*this)->arrangement().grid.row();
}

int Context::grid_col() const {
    return Access::state(*this)->arrangement().grid.col();
}

GridShape Context::computing_grid() const {
    return Access::state(*this)->arrangement().computing.shape;
}

bool Context::computes() const {
    return Access::state(*this)->arrangement().computing.has_me();
}

std::optional<int> Context::gpu() const {
    return Access::state(*this)->gpu();
}

Index Context::local_rows(Index rows, const Distribution& distribution) const {
    const ProcessGrid& grid = Access::state(*this)->arrangement().grid;
    return detail::checked_layout(grid, rows, 0, distribution).rows.local_size();
}

Index Context::local_cols(Index cols, const Distribution& distribution) const {
    const ProcessGrid& grid = Access::state(*this)->arrangement().grid;
    return detail::checked_layout(grid, 0, cols, distribution).cols.local_size();
}

std::vector<std::vector<Index>> Context::all_gather(const std::vector<Index>& values) {
    Team& team = Access::state(*this)->team();
    return team.call(Signature("gathering values").with("their number", values.size()),
                     [&] { return lusolve::all_gather(team, all_ranks(team), values); });
}

void Context::set_stream(void* stream) {
    Access::state(*this)->stream = stream;
}

Figures Context::figures() const {
    const detail::ContextState& state = *Access::state(*this);
    Figures now = state.figures;
    now.memory = state.engine().memory().in_use();
    now.peak_memory = state.engine().memory().peak();
    return now;
}

void Context::reset_figures() {
    Access::state(*this)->figures = {};
    Access::state(*this)->engine().memory().restart_peak();
}

void Context::start_trace() {
    detail::Operation operation(Access::state(*this), Signature("starting the trace"));
    operation.run([&] { operation.engine().timeline().start(); });
}

void Context::write_trace(const std::string& path) {
    detail::save_trace(Access::state(*this), path);
}

}  // namespace lusolve
