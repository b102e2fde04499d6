// example_checkpoint A B X FACTORS
// Solves A X = B between files, in complex double precision. The first run saves the factors, and
// later ones begin with them. `lusolve factor -o` makes such a file too, and `lusolve --factors`
// takes one.

#include <complex>
#include <filesystem>
#include <iostream>

#include <lusolve/lusolve.hpp>

namespace {

using Matrix = lusolve::Matrix<std::complex<double>>;
using Lu = lusolve::Lu<std::complex<double>>;

Lu factors_of(lusolve::Context& context, const std::string& matrix, const std::string& checkpoint) {
    const bool is_saved = std::filesystem::exists(checkpoint);
    if (context.all_gather({is_saved ? 1 : 0}).front().front() == 1) {
        return Lu::load(context, checkpoint);
    }
    Lu lu(Matrix::load(context, matrix));
    lu.save(checkpoint);
    return lu;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 5) {
        std::cerr << "usage: example_checkpoint A B X FACTORS\n";
        return 2;
    }
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    int code = 0;
    try {
        lusolve::Context context(MPI_COMM_WORLD);
        Matrix X = Matrix::load(context, argv[2]);
        factors_of(context, argv[1], argv[4]).solve(X);
        X.save(argv[3]);
    } catch (const lusolve::Error& error) {
        std::cerr << error.what() << '\n';
        code = static_cast<int>(error.status());
    }
    MPI_Finalize();
    return code;
}
