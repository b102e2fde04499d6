#include "commands/bench/contender.hpp"
#include "solve/equilibrate.hpp"
#include "solve/mixed.hpp"
#include "solve/solve.hpp"

namespace lusolve::bench {
namespace {

/// Factors A itself.
template <class T>
class Direct : public Contender<T> {
public:
    Direct(Engine& engine, DeviceMatrix<T>& A, Precision precision)
        : engine_(engine), A_(A), precision_(precision), plan_(engine, A.layout(), {precision}) {}

    std::string name() const override {
        return fmt::format("lusolve ({}, block {})", engine_.grid().shape.text(),
                           A_.layout().rows.block);
    }
    Engine& engine() override { return engine_; }
    DeviceMatrix<T>& matrix() override { return A_; }

    void factor() override {
        if (precision_ == Precision::mixed) {
            factors_.scaling = find_scaling(engine_, A_);
            scale(engine_, factors_.scaling, A_);
        }
        factors_.pivots = plan_.factor(A_);
    }

    void solve(DeviceMatrix<T>& B) override { lusolve::solve(engine_, factors_, B); }

private:
    Engine& engine_;
    DeviceMatrix<T>& A_;
    Precision precision_;
    LuPlan<T> plan_;
    Factors<T> factors_{A_};
};

/// Refines from the factors of a copy. A fallback counts toward the step that needed it.
template <class T>
class Refining final : public Direct<T> {
public:
    Refining(Engine& engine, DeviceMatrix<T>& A)
        : Direct<T>(engine, A, Precision::native), mixed_(engine, A) {}

    std::string refinement() const override {
        return fmt::format("{} iterations{}", mixed_.iterations(),
                           has_fallen_back_ ? ", then native" : "");
    }

    void factor() override { fall_back_if(mixed_.factor()); }

    void solve(DeviceMatrix<T>& B) override {
        if (!has_fallen_back_) fall_back_if(mixed_.solve(B));
        if (has_fallen_back_) Direct<T>::solve(B);
    }

private:
    void fall_back_if(const Fallback& reason) {
        has_fallen_back_ = reason.has_value();
        if (has_fallen_back_) Direct<T>::factor();
    }

    MixedLu<T> mixed_;
    bool has_fallen_back_ = false;
};

}  // namespace

template <class T>
std::unique_ptr<Contender<T>> make_lusolve(Engine& engine, DeviceMatrix<T>& A,
                                           Precision precision) {
    if constexpr (!std::is_same_v<T, Single<T>>) {
        if (precision == Precision::mixed) return std::make_unique<Refining<T>>(engine, A);
    }
    return std::make_unique<Direct<T>>(engine, A, precision);
}

#define INSTANTIATE(T) \
    template std::unique_ptr<Contender<T>> make_lusolve(Engine&, DeviceMatrix<T>&, Precision);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::bench
