"""lusolve as other projects get it: the shared library, the archive, and a fetched subproject."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PARENT = ROOT / "tests/package/parent"
EXAMPLES = ROOT / "examples"
BUILD = Path(os.environ["LUSOLVE_BUILD"])
LIBRARY = Path(os.environ["LUSOLVE_LIBRARY"])
CMAKE = Path(os.environ["LUSOLVE_CMAKE"])
HAS_FORTRAN = os.environ["LUSOLVE_HAS_FORTRAN"] == "1"


def run(*command, timeout=800, **how):
    """The output of a command that must succeed."""
    words = list(map(str, command))
    done = subprocess.run(
        words, check=False, capture_output=True, text=True, timeout=timeout, **how
    )
    assert done.returncode == 0, f"{shlex.join(words)}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def launch(*command):
    return run(os.environ["LUSOLVE_MPIEXEC"], "-np", 2, *command, timeout=120)


def build(source, folder, *options, target="all"):
    run(CMAKE, "-S", source, "-B", folder, *options)
    run(CMAKE, "--build", folder, "--target", target, "--parallel", min(os.cpu_count(), 8))


class Exports(unittest.TestCase):
    def test_they_are_what_the_headers_declare(self):
        headers = ROOT / "include/lusolve"
        c_header = re.sub(r"//.*", "", (headers / "lusolve.h").read_text())
        cpp_headers = "".join(path.read_text() for path in headers.glob("*.hpp"))
        declared = set(re.findall(r"\b(lusolve_\w+)\(", c_header))
        declared |= set(re.findall(r"(?<!define )LUSOLVE_API .*?(\w+)(?:\(| \{| :)", cpp_headers))

        def owner(symbol):
            """The class or function of namespace lusolve that a mangled name belongs to."""
            match = re.match(r"_Z(?:NK?|T[ISV]N)7lusolve(\d+)(.*)", symbol)
            return match[2][: int(match[1])] if match else symbol

        symbols = run("nm", "--dynamic", "--defined-only", "--just-symbols", LIBRARY).split()
        self.assertLessEqual({"Context", "Lu", "lusolve_lu_solve"}, declared)
        self.assertEqual(set(map(owner, symbols)), declared)

    def test_the_name_has_a_version(self):
        self.assertRegex(run("objdump", "-p", LIBRARY), r"SONAME +liblusolve\.so\.\d+\.\d+\n")


class InScratch(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="lusolve-package-")
        cls.addClassCleanup(scratch.cleanup)
        cls.scratch = Path(scratch.name)


class Checkpoints(InScratch):
    """The rows of A differ so in size that its factors are scaled ones."""

    def test_factors_pass_between_the_library_and_the_program(self):
        random = np.random.default_rng(1)
        a = random.random((70, 70, 2)) @ [1, 1j] * np.logspace(-9, 9, 70)[:, None]
        x = random.random((70, 2))
        np.save(self.scratch / "A.npy", a)
        np.save(self.scratch / "B.npy", a @ x)
        program, example = BUILD / "bin/lusolve", BUILD / "bin/example_checkpoint"

        def solution(*command):
            run(os.environ["LUSOLVE_MPIEXEC"], "-np", 3, *command, cwd=self.scratch)
            found = np.load(self.scratch / "X.npy")
            (self.scratch / "X.npy").unlink()
            return found

        run(program, "factor", "A.npy", "-o", "program.lu", cwd=self.scratch)
        for found in [
            solution(example, "absent.npy", "B.npy", "X.npy", "program.lu"),
            solution(example, "A.npy", "B.npy", "X.npy", "library.lu"),
            solution(program, "--factors", "library.lu", "B.npy", "-o", "X.npy"),
        ]:
            np.testing.assert_allclose(found, x, atol=1e-10)


class Archive(InScratch):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        run(CMAKE.with_name("cpack"), "-B", cls.scratch / "packed", cwd=BUILD)
        (archive,) = (cls.scratch / "packed").glob("lusolve-*.tar.gz")
        cls.prefix = cls.scratch / "elsewhere"
        cls.prefix.mkdir()
        run("tar", "-xf", archive, "--strip-components=1", "-C", cls.prefix)

    def pkg_config(self, *options):
        (file,) = self.prefix.rglob("lusolve.pc")
        environment = os.environ | {"PKG_CONFIG_PATH": str(file.parent)}
        return shlex.split(run("pkg-config", *options, "lusolve", env=environment))

    def compile_with_pkg_config(self, compiler, *sources):
        program = self.scratch / f"{compiler}-user"
        flags = self.pkg_config("--cflags", "--libs")
        (folder,) = self.pkg_config("--variable=libdir")
        run(
            compiler,
            *sources,
            *flags,
            "-lm",
            f"-Wl,-rpath,{folder}",
            "-o",
            program,
            cwd=self.scratch,
        )
        return program

    def test_nothing_leads_back_to_the_source_or_the_build(self):
        libraries = list(self.prefix.rglob("*.so"))
        names = sorted(path.name for path in libraries)
        self.assertEqual(names, ["liblusolve.so", "liblusolve_scalapack.so"])
        texts = [run("ldd", path) for path in [*libraries, self.prefix / "bin/lusolve"]]
        for pattern in ["*.cmake", "*.pc"]:
            texts += [path.read_text() for path in self.prefix.rglob(pattern)]
        for text in texts:
            self.assertNotRegex(
                text, f"{re.escape(str(ROOT))}/|{re.escape(str(BUILD))}/|=> not found"
            )

    def test_the_program_solves(self):
        files = EXAMPLES / "circuit.mtx", EXAMPLES / "sources.mtx"
        self.assertIn("solved", launch(self.prefix / "bin/lusolve", *files))

    def test_the_examples_build_as_a_project(self):
        folder = self.scratch / "examples"
        build(EXAMPLES, folder, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertIn("rcond", launch(folder / "example_solve"))
        if HAS_FORTRAN:
            self.assertIn("error", launch(folder / "example_integral_equation"))

    def test_a_project_without_cxx(self):
        build(PARENT, self.scratch / "parent", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertIn("determinant 301", launch(self.scratch / "parent/user"))

    def test_pkg_config(self):
        program = self.compile_with_pkg_config("mpicc", EXAMPLES / "own_arrays.c")
        self.assertIn("determinant 301", launch(program))

    @unittest.skipUnless(HAS_FORTRAN, "there is no Fortran compiler")
    def test_the_fortran_module_from_its_source(self):
        (folder,) = self.pkg_config("--variable=fortrandir")
        sources = Path(folder, "lusolve.F90"), EXAMPLES / "integral_equation.f90"
        self.assertIn("error", launch(self.compile_with_pkg_config("mpifort", *sources)))


class Subproject(InScratch):
    def repository(self):
        """The working tree, as a git repository of its own."""
        copy = self.scratch / "lusolve"
        for folder in ["apps", "cmake", "examples", "include", "src", "tests"]:
            shutil.copytree(ROOT / folder, copy / folder)
        shutil.copy(ROOT / "CMakeLists.txt", copy)
        git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        run(*git, "init", "--initial-branch=main")
        run(*git, "add", ".")
        run(*git, "commit", "--no-gpg-sign", "-m", "The working tree")
        return copy.as_uri()

    def test_it_solves_and_leaves_the_parent_alone(self):
        folder = self.scratch / "build"
        cheaply = [
            "-DLUSOLVE_CUDA=OFF",
            "-DCMAKE_UNITY_BUILD=ON",
            "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0",
        ]
        build(PARENT, folder, f"-DREPOSITORY={self.repository()}", *cheaply, target="user")
        self.assertIn("determinant 301", launch(folder / "user"))

        cache = (folder / "CMakeCache.txt").read_text()
        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", cache)
        self.assertNotRegex(cache, "OMPI_SKIP_MPICXX|CMAKE_INSTALL_LIBDIR|SCALAPACK_LIBRARY")
        self.assertNotRegex(cache, "ZLIB_|HDF5_|libzip_|nlohmann")
        for name in ["compile_commands.json", "CPackConfig.cmake", "CTestTestfile.cmake"]:
            self.assertFalse((folder / name).exists(), name)
        run(CMAKE, "--install", folder, "--prefix", self.scratch / "installed")
        self.assertFalse((self.scratch / "installed").exists())
