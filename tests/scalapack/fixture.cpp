#include "scalapack/fixture.hpp"

#include <cstring>
#include <stdexcept>
#include <utility>

#include <dlfcn.h>
#include <gtest/gtest.h>

#include "grid/generator.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int Csys2blacs_handle(MPI_Comm);
void Cfree_blacs_system_handle(int);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridmap(int* context, int* map, int ld, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void Cblacs_gridexit(int context);
void pdgetrf_();
}
// NOLINTEND(readability-identifier-naming)

namespace lusolve::testing {
namespace {

std::string& complaints() {
    static std::string text;
    return text;
}

bool is_single(char type) {
    return type == 's' || type == 'c';
}

void store(char type, std::vector<std::byte>& bytes, Index at, Complex value) {
    const std::complex<float> single(value);
    const void* source = is_single(type) ? static_cast<const void*>(&single) : &value;
    std::memcpy(&bytes[at * scalar_size(type)], source, scalar_size(type));
}

/// The library that defines a function.
std::string file_of(void* function) {
    Dl_info found{};
    return dladdr(function, &found) != 0 ? found.dli_fname : "";
}

}  // namespace

int scalar_size(char type) {
    return (is_single(type) ? 4 : 8) * (type == 'c' || type == 'z' ? 2 : 1);
}

Complex load(char type, const std::vector<std::byte>& bytes, Index at) {
    std::complex<float> single;
    Complex value;
    void* target = is_single(type) ? static_cast<void*>(&single) : &value;
    std::memcpy(target, &bytes[at * scalar_size(type)], scalar_size(type));
    return is_single(type) ? Complex(single) : value;
}

BlacsGrid::BlacsGrid(MPI_Comm comm, int grid_rows, int grid_cols, std::vector<int> map)
    : context(Csys2blacs_handle(comm)) {
    const int system = context;
    Cblacs_gridmap(&context, map.data(), grid_rows, grid_rows, grid_cols);
    Cblacs_gridinfo(context, &rows, &cols, &row, &col);
    Cfree_blacs_system_handle(system);
}

BlacsGrid::BlacsGrid(MPI_Comm comm, int grid_rows, int grid_cols, const char* order)
    : context(Csys2blacs_handle(comm)) {
    const int system = context;
    Cblacs_gridinit(&context, order, grid_rows, grid_cols);
    Cblacs_gridinfo(context, &rows, &cols, &row, &col);
    Cfree_blacs_system_handle(system);
}

BlacsGrid::~BlacsGrid() {
    if (has_me()) Cblacs_gridexit(context);
}

Array::Array(const BlacsGrid& grid, char scalar, const Shape& shape, int seed)
    : type(scalar),
      m(shape.m),
      n(shape.n),
      ia(shape.first_row + 1),
      ja(shape.first_col + 1),
      layout_{{shape.first_row + m + shape.margin, shape.row_block, grid.rows,
               shape.source_row % grid.rows, grid.row},
              {shape.first_col + n + shape.margin, shape.col_block, grid.cols,
               shape.source_col % grid.cols, grid.col}},
      ld_(std::max<Index>(1, local_rows() + shape.margin)) {
    descriptor = {1,
                  grid.context,
                  int(layout_.rows.size),
                  int(layout_.cols.size),
                  shape.row_block,
                  shape.col_block,
                  layout_.rows.source,
                  layout_.cols.source,
                  int(ld_)};
    bytes.resize(count() * scalar_size(type));
    if (seed == 0) return;
    const Generator random{.seed = std::uint64_t(seed)};
    for (Index at = 0; at < count(); ++at) {
        const Index i = layout_.rows.global(at % ld_);
        const Index j = layout_.cols.global(at / ld_);
        store(type, bytes, at, {random.entry(i, j, 0, 0), random.entry(i, j, 0, 1)});
    }
}

Index Array::count() const {
    return ld_ * layout_.cols.local_size();
}

bool Array::is_inside(Index at) const {
    const Index i = layout_.rows.global(at % ld_) - (ia - 1);
    const Index j = layout_.cols.global(at / ld_) - (ja - 1);
    return i >= 0 && i < m && j >= 0 && j < n;
}

bool Array::has_pivot(Index local_row) const {
    const Index i = layout_.rows.global(local_row) - (ia - 1);
    return i >= 0 && i < std::min(m, n);
}

void Array::transform(const std::function<Complex(Index, Index, Complex)>& change) {
    for (Index at = 0; at < count(); ++at) {
        if (!is_inside(at)) continue;
        store(type, bytes, at,
              change(layout_.rows.global(at % ld_) - (ia - 1),
                     layout_.cols.global(at / ld_) - (ja - 1), load(type, bytes, at)));
    }
}

std::vector<Complex> Array::entries() const {
    std::vector<Complex> values;
    for (Index at = 0; at < count(); ++at) {
        if (is_inside(at)) values.push_back(load(type, bytes, at));
    }
    return values;
}

void Array::expect_like(const Array& expected) const {
    double scale = 1;
    for (const Complex value : expected.entries()) scale = std::max(scale, std::abs(value));
    const double tolerance = scale * (is_single(type) ? 2e-3 : 1e-10);
    for (Index at = 0; at < count(); ++at) {
        const Complex got = load(type, bytes, at);
        const Complex want = load(type, expected.bytes, at);
        if (std::abs(got - want) <= (is_inside(at) ? tolerance : 0)) continue;
        ADD_FAILURE() << "local entry (" << at % ld_ << ", " << at / ld_ << ") is " << got
                      << ", not " << want << (is_inside(at) ? "" : ", outside the sub-matrix");
        return;
    }
}

Ipiv make_ipiv(const Array& A) {
    Ipiv ipiv(A.local_rows() + A.descriptor[mb], unwritten);
    return ipiv;
}

Library Library::ours() {
    const std::string file = file_of(reinterpret_cast<void*>(pdgetrf_));
    if (file.find("liblusolve_scalapack") == std::string::npos) {
        throw std::runtime_error("PDGETRF comes from '" + file + "', not from the drop-in");
    }
    return Library(RTLD_DEFAULT);
}

Library Library::real() {
    const std::string file = file_of(reinterpret_cast<void*>(Cblacs_gridinit));
    void* handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) throw std::runtime_error("cannot open '" + file + "'");
    return Library(handle);
}

template <class... Arguments>
void Library::call(char type, const char* routine, Arguments... arguments) const {
    const std::string name = std::string{'p', type} + routine + '_';
    reinterpret_cast<void (*)(Arguments...)>(dlsym(handle_, name.c_str()))(arguments...);
}

int Library::getrf(Array& A, Ipiv& ipiv) const {
    int info = unwritten;
    call(A.type, "getrf", &A.m, &A.n, A.bytes.data(), &A.ia, &A.ja, A.descriptor.data(),
         ipiv.data(), &info);
    return info;
}

int Library::getrs(const char* trans, Array& LU, Ipiv& ipiv, Array& B) const {
    int info = unwritten;
    call(LU.type, "getrs", trans, &LU.n, &B.n, LU.bytes.data(), &LU.ia, &LU.ja,
         LU.descriptor.data(), ipiv.data(), B.bytes.data(), &B.ia, &B.ja, B.descriptor.data(),
         &info, std::strlen(trans));
    return info;
}

int Library::gesv(Array& A, Ipiv& ipiv, Array& B) const {
    int info = unwritten;
    call(A.type, "gesv", &A.n, &B.n, A.bytes.data(), &A.ia, &A.ja, A.descriptor.data(), ipiv.data(),
         B.bytes.data(), &B.ia, &B.ja, B.descriptor.data(), &info);
    return info;
}

int Library::getri(Array& LU, Ipiv& ipiv, Workspace& workspace) const {
    std::vector<std::byte> work(std::size_t(std::max(1, workspace.lwork)) * scalar_size(LU.type));
    std::vector<int> iwork(std::max(1, workspace.liwork), unwritten);
    store(LU.type, work, 0, unwritten);
    int info = unwritten;
    call(LU.type, "getri", &LU.n, LU.bytes.data(), &LU.ia, &LU.ja, LU.descriptor.data(),
         ipiv.data(), work.data(), &workspace.lwork, iwork.data(), &workspace.liwork, &info);
    workspace.first_work = load(LU.type, work, 0);
    workspace.first_iwork = iwork[0];
    return info;
}

int Library::getri(Array& LU, Ipiv& ipiv) const {
    Workspace ample;
    return getri(LU, ipiv, ample);
}

std::string take_complaints() {
    return std::exchange(complaints(), "");
}

/// Takes the place of ScaLAPACK's, for both libraries.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void pxerbla_(const int* /*context*/, const char* routine, const int* argument,
                         std::size_t length) {
    complaints() += std::string(routine, length) + ' ' + std::to_string(*argument) + ';';
}

}  // namespace lusolve::testing
