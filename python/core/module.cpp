// lusolve._core: the C++ interface, for any of its four types. _core.pyi describes it.
#include <nanobind/stl/complex.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <sys/mman.h>

#include "arrays.hpp"
#include "session.hpp"

namespace lusolve::python {
namespace {

namespace nb = nanobind;

using Pair = std::pair<Index, Index>;

Op op_for(bool transposed) {
    return transposed ? Op::transpose : Op::none;
}

/// Runs `work(object)` in the session, on what `held` has.
template <class AnyHeld, class Work>
auto with(Session& session, AnyHeld& held, const Work& work) {
    const auto visit = [&] { return std::visit(work, held.object); };
    if constexpr (std::is_void_v<decltype(visit())>) {
        session.run(visit);
    } else {
        return session.result_of(visit);
    }
}

/// The matrix, which has the type of `other`.
template <template <class> class Of, class T>
Matrix<T>& like(const Of<T>& /*other*/, Held<Matrix>& matrix) {
    return std::get<Matrix<T>>(matrix.object);
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Error& error) {
        const nb::object type = nb::module_::import_("lusolve._errors").attr("BY_STATUS");
        // A message may hold a path, or a piece of a file.
        const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
        PyErr_SetObject(type[nb::int_(int(error.status()))].ptr(), message.ptr());
    }
}

void bind_options(nb::module_& module) {
    nb::enum_<BackendKind>(module, "Backend")
        .value("auto", BackendKind::automatic)
        .value("cuda", BackendKind::cuda)
        .value("cpu", BackendKind::cpu);
    nb::enum_<GridOrder>(module, "Order")
        .value("by_column", GridOrder::by_column)
        .value("by_row", GridOrder::by_row)
        .value("by_host", GridOrder::by_host);
    nb::enum_<Precision>(module, "Precision")
        .value("native", Precision::native)
        .value("mixed", Precision::mixed);
    nb::enum_<Pivoting>(module, "Pivoting")
        .value("partial", Pivoting::partial)
        .value("tournament", Pivoting::tournament)
        .value("none", Pivoting::none);
    nb::enum_<Products>(module, "Products")
        .value("auto", Products::automatic)
        .value("native", Products::native)
        .value("emulated", Products::emulated);

    nb::class_<GridShape>(module, "Grid")
        .def(nb::init<int, int>())
        .def_ro("rows", &GridShape::rows)
        .def_ro("cols", &GridShape::cols);
    nb::class_<ContextOptions>(module, "ContextOptions")
        .def(nb::init())
        .def_rw("backend", &ContextOptions::backend)
        .def_rw("grid", &ContextOptions::grid)
        .def_rw("order", &ContextOptions::order)
        .def_rw("timeout", &ContextOptions::timeout)
        .def_rw("memory", &ContextOptions::memory)
        .def_rw("gpu", &ContextOptions::gpu)
        .def_rw("share_gpus", &ContextOptions::share_gpus)
        .def("before_abort", [](ContextOptions& options, std::function<void(std::string)> tell) {
            options.before_abort = [tell = std::move(tell)](const Error& e) { tell(e.what()); };
        });
    nb::class_<FactorOptions>(module, "FactorOptions")
        .def(nb::init())
        .def_rw("precision", &FactorOptions::precision)
        .def_rw("pivoting", &FactorOptions::pivoting)
        .def_rw("products", &FactorOptions::products)
        .def_rw("equilibrate", &FactorOptions::equilibrate)
        .def_rw("allow_ill_conditioned", &FactorOptions::allow_ill_conditioned);
}

void bind_values(nb::module_& module) {
    nb::class_<UsableGpu>(module, "Gpu")
        .def_ro("number", &UsableGpu::number)
        .def_ro("memory", &UsableGpu::memory);
    nb::class_<SolveReport>(module, "SolveReport")
        .def_ro("digits", &SolveReport::digits)
        .def_ro("forward_error", &SolveReport::forward_error)
        .def_ro("backward_error", &SolveReport::backward_error)
        .def_ro("steps", &SolveReport::steps)
        .def_ro("precision", &SolveReport::precision);
    const nb::class_<Held<Matrix>> matrix(module, "Matrix");
    const nb::class_<Held<Lu>> lu(module, "Lu");
    const nb::class_<Held<CheckedLu>> checked_lu(module, "CheckedLu");
}

void bind_context(nb::class_<Session>& session) {
    session.def(nb::init<std::optional<MPI_Fint>, ContextOptions>())
        .def_rw("ends_on_sigint", &Session::ends_on_sigint)
        .def_rw("progress", &Session::progress, nb::arg().none())
        .def("set_stopping", &Session::set_stopping)
        .def_prop_ro("rank", [](Session& s) { return s.context().rank(); })
        .def_prop_ro("backend", [](Session& s) { return s.context().backend(); })
        .def_prop_ro("backend_reason", [](Session& s) { return s.context().backend_reason(); })
        .def_prop_ro("gpu", [](Session& s) { return s.context().gpu(); })
        .def_prop_ro("grid", [](Session& s) { return s.context().grid(); })
        .def_prop_ro("computing_grid", [](Session& s) { return s.context().computing_grid(); })
        .def_prop_ro(
            "place",
            [](Session& s) { return Pair(s.context().grid_row(), s.context().grid_col()); })
        .def("all_gather", [](Session& s, const std::vector<Index>& values) {
            return s.result_of([&] { return s.context().all_gather(values); });
        });
}

void bind_matrices(nb::class_<Session>& session) {
    session
        .def("wrap",
             [](Session& s, const Array& columns, Pair shape, Pair block) {
                 return wrap(s.context(), columns, shape.first, shape.second,
                             {block.first, block.second});
             })
        .def("zeros_like",
             [](Session& s, const Array& whole) {
                 return s.result_of([&] { return zeros_like(s.context(), whole); });
             })
        .def("fill", [](Session& s, Held<Matrix>& matrix, const Array& whole,
                        int threads) { s.run([&] { fill(matrix, whole, threads); }); })
        .def("gather", [](Session& s, Held<Matrix>& matrix, const Array& columns, int root) {
            s.run([&] { gather(matrix, columns, root); });
        });
}

SolveReport solve_once(Session& s, Held<Matrix>& A, const FactorOptions& options, Held<Matrix>& B,
                       bool transposed) {
    return with(s, A, [&](const auto& a) {
        return solve(a, like(a, B), op_for(transposed), s.observed(options));
    });
}

Held<CheckedLu> factor_beside(Session& s, Held<Matrix>& A, const FactorOptions& options) {
    return {A.array, with(s, A, [&]<class T>(const Matrix<T>& a) -> OfAnyType<CheckedLu> {
                return CheckedLu<T>(a, s.observed(options));
            })};
}

Held<Lu> factor(Session& s, Held<Matrix>& A, const FactorOptions& options, bool in_place) {
    return {in_place ? A.array : Array(), with(s, A, [&]<class T>(Matrix<T>& a) -> OfAnyType<Lu> {
                return in_place ? Lu<T>::in_place(a, s.observed(options))
                                : Lu<T>(a, s.observed(options));
            })};
}

Held<Lu> load(Session& s, const nb::bytes& path, char letter, const FactorOptions& options) {
    const std::string name(path.c_str(), path.size());
    const auto read = [&]<class T>(T) -> OfAnyType<Lu> {
        return Lu<T>::load(s.context(), name, options);
    };
    return {{}, s.result_of([&] { return with_type(letter, read); })};
}

template <template <class> class Of>
auto solve_with(Session& s, Held<Of>& factors, Held<Matrix>& B, bool transposed) {
    return with(s, factors, [&](auto& lu) { return lu.solve(like(lu, B), op_for(transposed)); });
}

void bind_solvers(nb::class_<Session>& session) {
    session.def("solve", solve_once)
        .def("factor_beside", factor_beside)
        .def("solve_beside", solve_with<CheckedLu>)
        .def("factor", factor)
        .def("load", load)
        .def("substitute", solve_with<Lu>)
        .def("invert",
             [](Session& s, Held<Lu>& factors, Held<Matrix>& X) {
                 with(s, factors, [&](auto& lu) { lu.invert(like(lu, X)); });
             })
        .def("order",
             [](Session& s, Held<Lu>& factors) {
                 return with(s, factors, [](auto& lu) { return lu.rows(); });
             })
        .def("rcond",
             [](Session& s, Held<Lu>& factors) {
                 return with(s, factors, [](auto& lu) { return lu.rcond(); });
             })
        .def("log_determinant",
             [](Session& s, Held<Lu>& factors) {
                 const auto found = with(s, factors, [](auto& lu) { return lu.log_determinant(); });
                 return std::pair(found.sign, found.log_abs);
             })
        .def("save",
             [](Session& s, Held<Lu>& factors, const nb::bytes& path) {
                 const std::string name(path.c_str(), path.size());
                 with(s, factors, [&](auto& lu) { lu.save(name); });
             })
        .def("type_of_factors", [](Session& s, const nb::bytes& path) {
            const std::string name(path.c_str(), path.size());
            return s.result_of([&] { return type_of_factors(s.context(), name); });
        });
}

/// Returns the world's Fortran handle, and this rank.
std::pair<MPI_Fint, int> start_mpi() {
    int level = 0;
    int rank = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return {MPI_Comm_c2f(MPI_COMM_WORLD), rank};
}

/// Returns its descriptor. conda's Python has no `os.memfd_create`.
int new_memory_file() {
    const int file = memfd_create("lusolve", MFD_CLOEXEC);
    if (file >= 0) return file;
    PyErr_SetFromErrno(PyExc_OSError);
    throw nb::python_error();
}

void bind(nb::module_& module) {
    nb::set_leak_warnings(false);  // a daemon thread, or the child of a fork, may keep objects
    nb::register_exception_translator(raise_in_python);
    module.attr("version") = LUSOLVE_VERSION;
    module.attr("mpiexec") = LUSOLVE_MPIEXEC;
    bind_options(module);
    bind_values(module);

    nb::class_<Session> session(module, "Session");
    bind_context(session);
    bind_matrices(session);
    bind_solvers(session);

    const nb::call_guard<nb::gil_scoped_release> without_gil;
    module.def("usable_gpus", usable_gpus);
    module.def("usable_host_memory", usable_host_memory);
    module.def("new_memory_file", new_memory_file);
    module.def("start_mpi", start_mpi, without_gil);
    module.def("stop_mpi", MPI_Finalize, without_gil);
}

}  // namespace
}  // namespace lusolve::python

NB_MODULE(_core, module) {
    lusolve::python::bind(module);
}
