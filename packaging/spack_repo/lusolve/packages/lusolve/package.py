"""For Spack 1.0 and later: spack repo add packaging/spack_repo/lusolve"""

from pathlib import Path

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Lusolve(CMakePackage, CudaPackage):  # type: ignore[misc]
    """Dense LU solver for GPUs and hosts, over MPI, NCCL and cuBLAS."""

    git = Path(__file__).resolve().parents[5].as_uri()  # the checkout that holds this recipe

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("fortran", default=True, description="Build the Fortran module")
    variant("hdf5", default=True, description="Read and write HDF5 files")
    variant("zip", default=True, description="Read NumPy's .npz files")
    variant("scalapack", default=True, description="Build the drop-in for ScaLAPACK's LU")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("mpi@3:")
    depends_on("openblas")
    depends_on("fmt@9:")
    depends_on("spdlog")
    depends_on("cli11")
    depends_on("tomlplusplus@3:")
    depends_on("nlohmann-json")
    depends_on("zlib-api")
    depends_on("hdf5@1.10.7: ~mpi", when="+hdf5")
    depends_on("libzip@1.2:", when="+zip")
    depends_on("cuda@12.5:", when="+cuda")
    depends_on("nccl@2.22:", when="+cuda")

    conflicts("%gcc@:11", msg="lusolve needs the C++20 of GCC 12 or later")
    conflicts("cuda_arch=none", when="+cuda", msg="give a cuda_arch of 80 or later")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define_from_variant("LUSOLVE_CUDA", "cuda"),
            self.define_from_variant("LUSOLVE_FORTRAN", "fortran"),
            self.define_from_variant("LUSOLVE_HDF5", "hdf5"),
            self.define_from_variant("LUSOLVE_SCALAPACK", "scalapack"),
            self.define_from_variant("LUSOLVE_ZIP", "zip"),
            self.define("LUSOLVE_EXAMPLES", False),
            self.define("LUSOLVE_TESTS", False),
        ]
        if self.spec.satisfies("+cuda"):
            cards = self.spec.variants["cuda_arch"].value
            arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", list(cards)))
        return arguments
