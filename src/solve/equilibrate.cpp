#include "solve/equilibrate.hpp"

#include <algorithm>
#include <cmath>

#include "comm/replicate.hpp"

namespace lusolve {
namespace {

/// The powers of two that bring each largest entry into [1, 2), as far as a double reaches.
std::vector<double> normalizers(const std::vector<Sizes>& lines) {
    std::vector<double> factors(lines.size());
    std::ranges::transform(lines, factors.begin(), [](const Sizes& line) {
        if (line.largest == 0 || std::isinf(line.largest)) return 1.0;
        return std::ldexp(1.0, -std::clamp(std::ilogb(line.largest), -1022, 1022));
    });
    return factors;
}

}  // namespace

template <class T>
Scaling find_scaling(Engine& engine, const DeviceMatrix<T>& A, const Survey& of_a) {
    Scaling scaling{normalizers(of_a.rows)};
    scaling.columns = normalizers(survey(engine, A, scaling.rows).columns);
    return scaling;
}

template <class T>
void scale(Engine& engine, const Scaling& scaling, DeviceMatrix<T>& A) {
    if (scaling.rows.empty() && scaling.columns.empty()) return;
    engine.call(signature_for<T>("scaling a matrix").with("the matrix", A.layout()), [&] {
        const auto rows = upload_share(engine, A.layout().rows, scaling.rows);
        const auto columns = upload_share(engine, A.layout().cols, scaling.columns);
        engine.kernels<T>().scale(engine.queue(Lane::lead), {rows.get(), columns.get()}, A.local());
    });
}

#define INSTANTIATE(T)                                                             \
    template Scaling find_scaling(Engine&, const DeviceMatrix<T>&, const Survey&); \
    template void scale(Engine&, const Scaling&, DeviceMatrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
