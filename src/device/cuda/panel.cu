// Launches the panel kernel in the shape that suits a slab's height.
#include <algorithm>

#include "device/cuda/cluster_election.cuh"
#include "device/cuda/slab_worker.cuh"

namespace lusolve::gpu {
namespace {

constexpr int most_rows_a_thread = 16;

/// With more rows a thread, the registers hold fewer columns.
template <class N, int R>
constexpr int leaf_width = (sizeof(N) > 8 ? 8 : 16) / (R > 4 ? R / 4 : 1);

template <class N, int R, template <class, int> class Election>
__global__ void __launch_bounds__(panel_threads, 1) slab_kernel(SlabJob<N> job) {
    constexpr int W = leaf_width<N, R>;
    __shared__ SlabShared<N, W, Election<N, W>> shared;
    SlabWorker<N, R, W, Election<N, W>>(job, shared).run();
}

void allow_large_clusters(const void* kernel) {
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
               "asking for a large cluster");
}

/// These launch the variant with the fewest rows a thread that fits, and return whether one does.
template <class N, int R = 1>
bool launch_in_cluster(cudaStream_t stream, const Limits& limits, const SlabJob<N>& job) {
    // Asynchronous stores to shared memory are undefined in a cluster of one block.
    const Index blocks = std::max<Index>(ceil_div(job.A.rows, Index{R} * panel_threads), 2);
    if (blocks > limits.cluster_blocks) {
        if constexpr (R < 4) return launch_in_cluster<N, 2 * R>(stream, limits, job);
        return false;
    }
    const auto kernel = slab_kernel<N, R, ClusterElection>;
    allow_large_clusters(reinterpret_cast<const void*>(kernel));
    launch(stream, {blocks, panel_threads, 0, Blocks::clustered}, kernel, job);
    return true;
}

template <class N, int R = 1>
bool launch_with_boards(cudaStream_t stream, const Limits& limits, const SlabJob<N>& job) {
    using Election = BoardElection<N, leaf_width<N, R>>;
    static_assert(2 * Election::board_size * size_of<Parcel> + 4 * widest_slab * size_of<Index> <=
                  Scratch::board_bytes);
    const Index blocks = ceil_div(job.A.rows, Index{R} * panel_threads);
    const int most = std::min(limits.most_panel_blocks, Election::most_blocks);
    if (blocks > (R < 4 ? std::min(limits.panel_blocks, most) : most)) {
        if constexpr (R < most_rows_a_thread)
            return launch_with_boards<N, 2 * R>(stream, limits, job);
        return false;
    }
    launch(stream, {blocks, panel_threads, 0, Blocks::resident}, slab_kernel<N, R, BoardElection>,
           job);
    return true;
}

}  // namespace

int largest_panel_cluster() {
    const auto* kernel = reinterpret_cast<const void*>(slab_kernel<double, 4, ClusterElection>);
    cudaFuncAttributes attributes{};
    check_cuda(cudaFuncGetAttributes(&attributes, kernel), "loading our kernels");
    if (attributes.ptxVersion < 90) return 0;
    allow_large_clusters(kernel);
    constexpr int most = ClusterElection<double, 1>::most_blocks;
    const cudaLaunchConfig_t config{dim3(most), dim3(panel_threads)};
    int blocks = 0;
    check_cuda(cudaOccupancyMaxPotentialClusterSize(&blocks, kernel, &config), "sizing a cluster");
    return std::min(blocks, most);
}

Index slab_width(const Limits& limits, Index rows) {
    const int blocks = std::min(limits.most_panel_blocks, BoardElection<double, 1>::most_blocks);
    return rows > Index{blocks} * most_rows_a_thread * panel_threads ? tall_slab : widest_slab;
}

template <class T>
void factor_slab(cudaStream_t stream, const Limits& limits, Scratch& scratch, View<T> panel,
                 Range columns, Index* pivots) {
    auto* const from = reinterpret_cast<Index*>(scratch.boards);
    Index* const to = from + 2 * widest_slab;
    const SlabJob<Number<T>> job{
        numbers(panel.block({columns.begin, panel.rows}, columns)),
        columns.begin,
        pivots + columns.begin,
        pivots + panel.cols,
        from,
        to,
        {reinterpret_cast<Parcel*>(to + 2 * widest_slab), scratch.elections + 1}};
    if (!launch_in_cluster(stream, limits, job) && !launch_with_boards(stream, limits, job)) {
        return factor_tall_slab(stream, limits, scratch, panel, columns, pivots);
    }
    scratch.elections += columns.size();
    move_rows<T>(stream, limits, limits.multiprocessors, panel, from, to, 2 * columns.size());
}

#define INSTANTIATE(T) \
    template void factor_slab(cudaStream_t, const Limits&, Scratch&, View<T>, Range, Index*);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
