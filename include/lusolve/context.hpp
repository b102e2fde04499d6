#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <mpi.h>

#include "lusolve/figures.hpp"
#include "lusolve/types.hpp"

namespace lusolve {

namespace detail {
struct Access;
class ContextState;
}  // namespace detail

enum class BackendKind : std::uint8_t {
    automatic,  ///< `cuda` if every rank sees a GPU, otherwise `cpu`.
    cuda,
    cpu,
};

/// How ranks fill a grid. For any other map, reorder the communicator.
enum class GridOrder : std::uint8_t {
    by_column,  ///< Ranks 0, 1, ... go down the first process column.
    by_row,
    by_host,  ///< By column, but host after host, however the launcher dealt the ranks out.
};

enum class LogLevel : std::uint8_t { info, warning };

/// ScaLAPACK's block-cyclic distribution: blocks are dealt to the process rows and columns in turn.
struct Distribution {
    Index row_block = 0;  ///< 0 lets the library choose, for a matrix that owns its storage.
    Index col_block = 0;  ///< 0 means `row_block`.
    int source_row = 0;   ///< The process that holds the first block.
    int source_col = 0;
};

struct ContextOptions {
    BackendKind backend = BackendKind::automatic;

    /// The grid of all ranks, on which the caller's arrays are distributed. By default it is chosen
    /// from the ranks and their hosts.
    std::optional<GridShape> grid{};
    GridOrder order = GridOrder::by_column;

    /// Seconds that a rank may be silent or absent before the job ends. 0 waits for ever.
    double timeout = 300;

    /// This rank's CUDA device. By default it is the one that the calling thread has chosen or
    /// used. Failing that, the job's ranks on a host take its GPUs in turn, whatever their
    /// communicators.
    std::optional<int> gpu{};

    /// Of the ranks on one GPU only the first computes, unless this is set. It is slow, and NCCL
    /// allows it only if each process was given its own NCCL_HOSTID.
    bool share_gpus = false;

    /// At most this many ranks compute, spread over the hosts. 0 sets no limit.
    int max_computing_ranks = 0;

    /// Takes this rank's messages; what holds for all comes on rank 0. Without it nothing is said.
    std::function<void(LogLevel, const std::string&)> log{};

    /// While it is not 0 on some rank, calls end as `interrupted`. A signal handler should store
    /// the signal's number here. It must outlive the context.
    const std::atomic<int>* stop = nullptr;

    /// Takes the diagnosis on one rank, just before MPI_Abort. By default that goes to stderr.
    std::function<void(const Error&)> before_abort{};

    /// The bytes of device memory that this rank plans with. An A or factors that would exceed
    /// them are streamed from host memory. 0 is all that is free.
    double memory = 0;
};

/// The ranks of a communicator, with their devices. It stays usable after any Error but
/// `rank_lost`. No function changes the caller's current CUDA device.
///
/// Ranks that do not compute open no CUDA context. They still make every collective call, in which
/// they hand their part of a matrix over, and sleep.
class LUSOLVE_API Context {
public:
    /// Collective. Works on a duplicate of `comm`.
    explicit Context(MPI_Comm comm, const ContextOptions& options = {});

    /// Of this process alone, which need not have started MPI.
    static Context alone(const ContextOptions& options = {});

    Context(Context&& other) noexcept;
    Context& operator=(Context&& other) noexcept;

    /// Tells the other ranks that this one has left. Matrices and factors may outlive the context,
    /// and all may outlive MPI, but their collective functions then throw `invalid_input`.
    ~Context();

    int rank() const;
    int size() const;

    /// `cuda` or `cpu`, and why, as in "rank 0 (node7) has no GPU: no GPU is visible".
    BackendKind backend() const;
    const std::string& backend_reason() const;

    /// The grid of all ranks, and this rank's place on it.
    GridShape grid() const;
    int grid_row() const;
    int grid_col() const;

    /// The grid of the ranks that compute. If all do, it is `grid()`.
    GridShape computing_grid() const;
    bool computes() const;

    /// The CUDA device that this rank computes on, if any.
    std::optional<int> gpu() const;

    /// The peak operations a second of the slowest GPU, without its tensor cores. 0 on the CPU.
    double gpu_flops(bool in_single) const;

    /// The size of this rank's array for a matrix that is to be wrapped (NUMROC).
    Index local_rows(Index rows, const Distribution& distribution) const;
    Index local_cols(Index cols, const Distribution& distribution) const;

    /// Collective. Every rank's `values`, by rank; all give as many. For the ranks to reach one
    /// decision between calls, without an MPI collective that would hang if one of them is lost.
    std::vector<std::vector<Index>> all_gather(const std::vector<Index>& values);

    /// From now on, collective functions wait for what is queued on this cudaStream_t of `gpu()`,
    /// and not on the default stream. Their own work is always complete when they return.
    void set_stream(void* stream);

    /// This rank's, since the context was made or they were reset.
    Figures figures() const;
    void reset_figures();

    /// Collective. The second writes when each kernel and transfer ran since the first, as the
    /// program's --trace does, and ends the recording.
    void start_trace();
    void write_trace(const std::string& path);

private:
    friend struct detail::Access;
    explicit Context(std::shared_ptr<detail::ContextState> state);

    std::shared_ptr<detail::ContextState> state_;
};

}  // namespace lusolve
