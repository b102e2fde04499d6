#include "commands/bench/contender.hpp"
#include "commands/bench/scalapack.hpp"

namespace lusolve::bench {
namespace {

template <class T>
class ScalapackPeer final : public Contender<T> {
public:
    ScalapackPeer(GridShape grid, Index n, Index block)
        : team_(MPI_COMM_WORLD),
          engine_(team_, grid, cpu_backend()),
          A_(engine_, engine_.layout(n, n, block), "ScaLAPACK's A"),
          scalapack_(MPI_COMM_WORLD, grid) {}

    std::string name() const override {
        return fmt::format("ScaLAPACK ({}, block {})", engine_.grid().shape.text(),
                           A_.layout().rows.block);
    }
    Engine& engine() override { return engine_; }
    DeviceMatrix<T>& matrix() override { return A_; }
    void factor() override { factors_ = scalapack_.factor(A_); }
    void solve(DeviceMatrix<T>& B) override { scalapack_.solve(A_, factors_, B); }

private:
    Team team_;
    Engine engine_;
    DeviceMatrix<T> A_;
    Scalapack scalapack_;
    Scalapack::Factors factors_;
};

}  // namespace

template <class T>
std::unique_ptr<Contender<T>> make_scalapack(GridShape grid, Index n, Index block) {
    return std::make_unique<ScalapackPeer<T>>(grid, n, block);
}

#define INSTANTIATE(T) \
    template std::unique_ptr<Contender<T>> make_scalapack(GridShape, Index, Index);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::bench
