// The method of moments: a plane wave, with its electric field along the axis, meets a perfectly
// conducting circular cylinder. The current J on the surface satisfies
//
//     (k / 4) integral of J(r') H0(k |r - r'|) dl' = exp(-i k x)    for r on the surface,
//
// where H0 is the Hankel function of the second kind, and the impedance of space is 1. J is taken
// as constant on each of n arcs, and the equation is enforced at their midpoints. That gives a
// dense complex system, whose solution is compared with the exact series.

#include <cmath>
#include <complex>
#include <iostream>
#include <numbers>
#include <vector>

#include <lusolve/lusolve.hpp>

namespace {

using Complex = std::complex<double>;
using lusolve::Index;
using std::numbers::pi;

constexpr double k = 4.5;  // the wave number, for a radius of 1; no interior resonance is near
constexpr Index n = 600;
constexpr double arc = 2 * pi / n;

double angle(Index i) {
    return arc * double(i);
}

Complex hankel(int order, double x) {
    return {jn(order, x), -yn(order, x)};
}

/// The field at midpoint i of a unit current on arc j. An arc's own, singular, integral comes from
/// the form of H0 for small arguments.
Complex impedance(Index i, Index j) {
    const double chord = 2 * std::abs(std::sin((angle(i) - angle(j)) / 2));
    const Complex own{1, -2 / pi * (std::log(k * arc / 4) + std::numbers::egamma - 1)};
    return k * arc / 4 * (i == j ? own : hankel(0, k * chord));
}

Complex incident_field(Index i, Index /*column*/) {
    return std::polar(1.0, -k * std::cos(angle(i)));
}

Complex exact_current(double phi) {
    Complex sum = 1.0 / hankel(0, k);
    for (int m = 1; m < 30; ++m) {
        sum += 2 * std::cos(m * phi) * std::polar(1.0, -m * pi / 2) / hankel(m, k);
    }
    return 2 / (pi * k) * sum;
}

/// In the 2-norm.
double relative_error(const std::vector<Complex>& current) {
    double error = 0;
    double size = 0;
    for (Index i = 0; i < n; ++i) {
        const Complex exact = exact_current(angle(i));
        error += std::norm(current[i] - exact);
        size += std::norm(exact);
    }
    return std::sqrt(error / size);
}

bool scatter_wave() {
    lusolve::Context context(MPI_COMM_WORLD);
    lusolve::Matrix<Complex> Z(context, n, n);
    lusolve::Matrix<Complex> J(context, n, 1);
    Z.fill(impedance);
    J.fill(incident_field);

    const auto lu = lusolve::Lu<Complex>::in_place(Z);
    lu.solve(J);
    const double rcond = lu.rcond();

    std::vector<Complex> current(n);
    J.gather(current.data(), n);
    if (context.rank() != 0) return true;
    const double error = relative_error(current);
    std::cout << n << " arcs: the current is within " << 100 * error << "% of the series; rcond "
              << rcond << '\n';
    return error < 0.005;
}

}  // namespace

int main(int argc, char** argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    int code = 0;
    try {
        code = scatter_wave() ? 0 : 1;
    } catch (const lusolve::Error& error) {
        std::cerr << error.what() << '\n';
        code = static_cast<int>(error.status());
    }
    MPI_Finalize();
    return code;
}
