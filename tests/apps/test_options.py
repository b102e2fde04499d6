"""The command line, config files, and what the program says of itself."""

import json
import re
import socket
import unittest

import numpy as np
from job import BACKEND, ROOT
from program_test import ProgramTest, generated
from serve_test import SMALL, ServeTest

MACHINE = ROOT / "configs/machines/h100-nvlink.toml"


class Usage(ProgramTest):
    def test_a_mistake_is_printed_once_and_reported(self):
        outcome = self.solve(*generated(4), "--bogus", grid="2x2")
        self.assert_failed(outcome, "invalid_input", "--bogus", "--help")

    def test_each_mistake_names_its_option(self):
        for arguments, phrase in [
            ([], "give a matrix file, or --generate"),
            (["A", "B", "C"], "not expected: C"),
            (["--generate", "random"], "-n"),
            (["A.npy", *generated(4)], "not both"),
            (["A.npy", "--seed", 1], "only with --generate"),
            (generated(4, "hilbert"), "--generate: expected one of random,"),
            (generated("1.5"), "-n: expected a whole number from 0 to 2^63 - 1, not '1.5'"),
            (generated(2**63), "-n: expected a whole number"),
            (["--block", 0], "--block: expected a whole number from 1"),
            (["--block"], "--block"),
            (["--trace", "--equilibrate"], "--trace lacks its value: '--equilibrate' follows"),
            (["--report", "-o", "X.npy"], "--report lacks its value: '-o' follows"),
            (["--grid", "2x"], "--grid: expected a grid such as 2x4, not '2x'"),
            (["--type", "q"], "--type: expected one of s, d, c, z"),
            (["--trans", "x"], "--trans: expected one of n, t, c, not 'x'"),
            (["--pivot", "rook"], "--pivot: expected one of partial"),
            (["--precision", "half"], "--precision: expected one of native"),
            (["--timeout", "nan"], "--timeout: expected a number of seconds"),
            (["--memory", "1 parsec"], "--memory: expected a size"),
        ]:
            with self.subTest(arguments):
                self.assert_failed(self.solve(*arguments), "invalid_input", phrase)

    def test_a_subcommand_that_is_misspelt_or_out_of_place(self):
        for arguments, word in [
            (["slove", "A.npy", "B.npy"], "slove"),
            (["-n", 5, "info"], "info"),
        ]:
            outcome = self.start(*arguments).finish()
            self.assert_error(outcome, "invalid_input", f"'{word}' is not a file", "subcommand")
        self.assertEqual(self.start(self.put("bare", np.eye(2))).finish().code, 0)

    def test_what_is_misspelt_gets_the_nearest(self):
        for arguments, ending in [
            (["plna", "--gpus", 4], "did you mean 'plan'?"),
            (["--blok", 4], "unknown option '--blok'; did you mean '--block'?"),
            (["solve", "-block", 4], "did you mean '--block'?"),
            (["solve", "--no_prechek"], "did you mean '--no-precheck'?"),
            (["solve", "--pivoting=none"], "did you mean '--pivot'?"),
            (["solve", "--pivot", "Partal"], "not 'Partal'; did you mean 'partial'?"),
            (["factor", "--refine"], "it goes only with solve; see 'lusolve factor --help'"),
            (["solve", "--colour"], "unknown option '--colour'; see 'lusolve solve --help'"),
        ]:
            outcome = self.start(*arguments).finish()
            self.assert_error(outcome, "invalid_input")
            self.assertTrue(outcome.errors[0].endswith(ending), outcome.errors)

    def test_flags_in_other_spellings(self):
        flags = ["--trans", "T", "--backend", "CPU", "--no_precheck", "--equilibrate=Yes"]
        report = self.solve(*generated("3e1", "Zero_Row"), *flags).report
        found = [report[key] for key in ["n", "trans", "backend", "equilibrate"]]
        self.assertEqual(found, [30, "t", "cpu", True])
        self.assertIn("pivot", report["message"])  # and not the scan's zero row

    def test_a_grid_must_fit_the_ranks(self):
        outcome = self.solve(*generated(4), grid="2x2", ranks=3)
        self.assert_failed(outcome, "invalid_input", "2x2 grid needs 4 ranks, but there are 3")

    def test_help_is_printed_once_and_the_docs_cover_it(self):
        outcome = self.start("--help", ranks=2).finish()
        self.assertEqual((outcome.code, outcome.stdout.count("Usage:")), (0, 1))
        options = re.findall(r"--[a-z-]+", outcome.stdout)
        self.assertIn("--trace", options)
        docs = (ROOT / "docs/command-line.md").read_text()
        self.assertEqual([option for option in options if option not in docs], [])

    def test_version(self):
        self.assertRegex(self.start("--version").finish().stdout, r"^lusolve \d+\.\d+\.\d+\n$")

    def test_solve_may_be_left_out_and_auto_says_what_it_took(self):
        outcome = self.start(*generated(10)).finish()
        self.assertEqual(outcome.code, 0)
        self.assertRegex(outcome.stderr, "using the (cpu|cuda) back end, since")

    def test_cuda_without_a_gpu_says_what_to_do(self):
        hide = "export CUDA_VISIBLE_DEVICES="
        outcome = self.solve(*generated(4), "--backend", "cuda", ranks=2, prelude=hide)
        self.assert_failed(outcome, "resource", "rank 0", "has no GPU", "use the cpu back end")

    @unittest.skipUnless(BACKEND == "cuda", "it needs a GPU")
    def test_ranks_that_share_a_gpu_are_warned_once(self):
        first_gpu = 'gpus=${CUDA_VISIBLE_DEVICES:-0}; export CUDA_VISIBLE_DEVICES="${gpus%%,*}"'
        outcome = self.solve(*generated(100), "--block", 16, grid="1x2", prelude=first_gpu)
        self.assert_solved(outcome)
        self.assertEqual(outcome.stderr.count("ranks share a GPU"), 1)

    def test_info_lists_versions_and_ranks(self):
        outcome = self.start("info", ranks=2).finish()
        self.assertEqual(outcome.code, 0)
        host = re.escape(socket.gethostname().split(".")[0])
        gpu = r"GPU \d" if BACKEND == "cuda" else "GPU"
        for line in ["lusolve ", "mpi ", "blas ", f"rank 0 +{host}.*{gpu}", f"rank 1 +{host}"]:
            self.assertEqual(len(re.findall(f"^{line}", outcome.stdout, re.M)), 1, outcome.stdout)


class Spellings(ServeTest):
    """Through one service, since flags, configs and requests share their readers."""

    def test_choices_and_numbers(self):
        cases = [
            *(("n", text, 30) for text in ("3e1", "3E+1", "3d1", "3_0", "30.0", "+30", ".3e2")),
            ("n", 30.0, 30),
            ("n", "300e-1", 30),
            ("block", "9_007_199_254_740_993.0", 2**53 + 1),
            ("grid", "1.0X1e0", "1x1"),
            ("trans", "H", "c"),
            ("trans", "No_Transpose", "n"),
            ("trans", 1, "t"),
            ("type", "Z", "z"),
            ("type", "float32", "s"),
            ("type", "COMPLEX*8", "c"),
            ("pivot", "CALU", "tournament"),
            ("precision", "Mixed", "mixed"),
            ("equilibrate", "on", True),
            ("op", "Factorize", "factor"),
        ]
        rest = {"order": "F", "decimal": ".", "memory": "1e9", "no_precheck": 1, "timeout": "1_000"}
        *reports, _ = self.serve([*({**SMALL, key: text} for key, text, _ in cases), SMALL | rest])
        for (key, text, value), report in zip(cases, reports, strict=True):
            self.assertEqual(report[key], value, text)

    def test_mistakes(self):
        numbers = ["1.5", "15e-1", "1e19", "1e999", "1e-999", "-1", "3__0", "_30", "3e", "inf", ""]
        numbers += ["9007199254740993.5", "3,000"]
        cases = [
            *(({"n": text}, "n: expected a whole number") for text in numbers),
            ({"grid": "1.5x2"}, "expected a grid"),
            ({"grid": "3e9x1"}, "expected a grid"),
            ({"type": "float"}, "expected one of s, d, c, z, not 'float'"),
            ({"generate": "helmholz"}, "did you mean 'helmholtz'?"),
            ({"op": "fatcor"}, "did you mean 'factor'?"),
            ({"Name": "f"}, "unknown key 'Name'; did you mean 'name'?"),
            ({"allow_illconditioned": True}, "did you mean 'allow-ill-conditioned'?"),
            ({"op": "invert", "trans": "t"}, "unknown key 'trans'; it goes only with solve"),
            ({"no-precheck": True, "no_precheck": False}, "repeats the key"),
        ]
        self.assert_refused([(SMALL | keys, "invalid_input", phrase) for keys, phrase in cases])


class Config(ServeTest):
    def test_flags_win_over_it(self):
        self.put(
            "run.toml",
            "# a comment\r\ngenerate = \"zero-row\"\r\nn = 30  # another\r\ngrid = '2x1'\r\n"
            'block = 4\r\ntype = "s"\r\nno-precheck = true\r\n',
        )
        report = self.solve("--block", 8, "--config", "run.toml", "--type", "z", ranks=2).report
        found = [report[key] for key in ["n", "grid", "block", "type", "info"]]
        self.assertEqual(found, [30, "2x1", 8, "z", 30])

        self.put("run.toml", 'matrix = "A.npy"\nrhs = "B.npy"\n')
        self.assert_solved(self.solve(*generated(4), "--config", "run.toml"))

    def test_paths_stay_as_they_are_written(self):
        self.put("run.toml", 'output = "x, y #1.npy"  # a comment\n')
        self.assert_solved(self.solve(*generated(4), "--config", "run.toml"))
        self.assertIn("x, y #1.npy", self.files())

    def test_mistakes_name_the_file_and_the_line(self):
        for text, phrase in [
            ("blocks = 4", "run.toml:2: unknown key 'blocks'; did you mean 'block'?"),
            ("mashine = 'm'", "run.toml:2: unknown key 'mashine'; did you mean 'machine'?"),
            ("no_precheck = true\nno-precheck = false", "'no-precheck' is given twice"),
            ("config = 'run.toml'", "run.toml:2: unknown key 'config'"),
            ("[slove]\nblock = 4", "not named for a subcommand; did you mean 'solve'?"),
            ("[plan]\nrefine = true", "run.toml:3: unknown key 'refine'; it goes only with solve"),
            ("block = 4.5", "run.toml:2: block: expected a whole number"),
            ("block = [4, 8]", "run.toml:2: block"),
            ("block = 4\nblock = 8", "run.toml:3:"),
            ("no-precheck", "run.toml:2:"),
            ('type = "d', "run.toml:2:"),
        ]:
            with self.subTest(text):
                self.put("run.toml", f"# line 1\n{text}\n")
                outcome = self.solve(*generated(4), "--config", "run.toml")
                self.assert_failed(outcome, "invalid_input", phrase)

    def test_an_empty_file_sets_nothing(self):
        self.assert_solved(self.solve(*generated(4), "--config", self.put("run.toml", "")))

    def test_a_missing_file(self):
        outcome = self.solve(*generated(4), "--config", "absent.toml")
        self.assert_failed(outcome, "invalid_input", "absent.toml: cannot open")

    def test_every_preset_loads(self):
        presets = sorted((ROOT / "configs").glob("*.toml"))
        self.assertGreater(len(presets), 0)
        for preset in presets:
            with self.subTest(preset.name):
                self.assert_solved(self.solve(*generated(50), "--config", preset))
                self.serve([SMALL], "--config", preset)
                plan = self.start("plan", "-n", 4000, "--machine", MACHINE, "--config", preset)
                self.assertEqual(plan.finish().code, 0, plan.text("stderr"))

    def test_one_file_serves_every_subcommand(self):
        a, b = self.random((20, 20), "z"), self.random(20, "z")
        files = {"matrix": self.put("A.npy", a), "rhs": self.put("b.npy", b)}
        self.put(
            "run.toml",
            f"type = 'z'\nblock = 8\ntrans = 'H'\nno_precheck = true\n"
            f"n = 3e4\nnrhs = 180\ngpus = 2\nmachine = '{MACHINE}'\n"
            "[solve]\noutput = 'x.npy'\nblock = 4\n[factor]\noutput = 'A.lu'\n"
            "[plan]\nblock = 1_024\njson = 'plan.json'\n[bench]\nsizes = [1e1, 20]\nnrhs = 1\n",
        )
        config = ["--config", "run.toml"]
        self.assertEqual(self.solve(*files.values(), *config).report["block"], 4)
        self.assert_solves(a.conj().T, "x.npy", b)
        self.assertEqual(self.solve("A.npy", *config, command="factor").report["block"], 8)
        self.assertIn("A.lu", self.files())

        requests = [{**files, "output": "y.npy"}, {"op": "invert", "matrix": "A.npy"}]
        self.assertEqual([report["block"] for report in self.serve(requests, *config)], [4, 8])
        self.assert_solves(a.conj().T, "y.npy", b)
        self.assertEqual(self.serve(requests[:1], *config, "--block", 2)[0]["block"], 2)

        for command in ["plan"], ["info"], ["bench", "--no-peer", "--backend", BACKEND]:
            outcome = self.start(*command, *config).finish()
            self.assertEqual(outcome.code, 0, outcome.stderr)
        plan = json.loads((self.folder / "plan.json").read_text())
        found = [plan[key] for key in ["n", "nrhs", "type", "grid", "block"]]
        self.assertEqual(found, [30000, 180, "z", "1x2", 1024])

    def test_the_input_of_another_subcommand_is_not_overwritten(self):
        self.put("run.toml", f"machine = '{self.put('m.toml', 'mine')}'")
        outcome = self.solve(*generated(4), "--config", "run.toml", "--trace", "m.toml")
        self.assert_failed(outcome, "invalid_input", "overwrite")


class Trace(ProgramTest):
    def test_it_has_the_work_of_every_rank(self):
        arguments = [*generated(200), "--block", 32, "--trace", "trace.json"]
        self.assert_solved(self.solve(*arguments, grid="2x2"))
        events = json.loads((self.folder / "trace.json").read_bytes())["traceEvents"]
        ranks = {event["pid"] for event in events if event["name"] == "process_name"}
        slices = [event for event in events if event["ph"] == "X"]
        self.assertEqual(len(ranks), 4)
        self.assertEqual({event["pid"] for event in slices if event["name"] == "solve"}, ranks)
        self.assertLessEqual(set(range(0, 200, 32)), {event["args"]["column"] for event in slices})
        self.assertGreaterEqual(min(min(event["ts"], event["dur"]) for event in slices), 0)
