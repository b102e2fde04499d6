"""The resident service: requests, kept factors, idleness and endurance."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from serve_test import SMALL, ServeTest, lines_of, reports_in, statuses

MANY = int(os.environ.get("LUSOLVE_TEST_JOBS", "80"))
BATCH = 40  # which has each kind of request


class Requests(ServeTest):
    def test_each_job_has_its_options_and_its_report(self):
        a, b = self.random((30, 30), "z"), self.random((30, 2), "z")
        files = {"matrix": self.put("A.npy", a), "rhs": self.put("B.mtx", b)}
        self.put("c.toml", "block = 5\ntrans = 't'\n")
        requests = [
            {"id": "plain", "op": "solve", **files, "output": "X.npy", "report": "r.json"},
            {"id": 2, **files, "output": "Y.npy", "grid": "4x1", "config": "c.toml", "trans": "c"},
            {"id": "é\n", "op": "invert", "matrix": "A.npy", "output": "I.npy", "refine": None},
            {**SMALL, "equilibrate": False, "trace": "t.json"},
        ]
        reports = self.serve(requests, "--grid", "2x2", "--block", 8, "--equilibrate", ranks=4)
        keys = ["id", "op", "line", "status", "grid", "block", "trans", "equilibrate"]
        self.assertEqual(
            [[report[key] for key in keys] for report in reports],
            [
                ["plain", "solve", 1, "ok", "2x2", 8, "n", True],
                [2, "solve", 2, "ok", "4x1", 5, "c", True],
                ["é\n", "invert", 3, "ok", "2x2", 8, "n", True],
                [None, "solve", 4, "ok", "2x2", 8, "n", False],
            ],
        )
        self.assert_solves(a, "X.npy", b)
        self.assert_solves(a.conj().T, "Y.npy", b)
        np.testing.assert_allclose(np.load(self.folder / "I.npy") @ a, np.eye(30), atol=1e-9)
        in_file = json.loads((self.folder / "r.json").read_bytes())
        self.assertEqual({"id": "plain", "op": "solve", "line": 1} | in_file, reports[0])
        self.assertIn("t.json", self.files())

    def test_a_bad_job_fails_alone(self):
        cases = [
            ({"generate": "zero-row", "n": 8, "report": "r.json"}, "singular", "row 5"),
            ('{"id": "x", "n": ', "invalid_input", "not valid JSON"),
            ('{"id": "x", "n": 1e999}', "invalid_input", "out of range"),
            ('{"id": "x", "n": 4, "n": 5}', "invalid_input", "repeats the key 'n'"),
            ('{"id": "x", "n": ' + "[" * 30000 + "]" * 30000 + "}", "invalid_input", "one string"),
            ('{"id": "x", "matrix": "' + "a" * 300000 + '"}', "invalid_input", "longer than 65536"),
            ({"op": "slove"}, "invalid_input", "op: expected one of"),
            ({**SMALL, "blok": 4}, "invalid_input", "unknown key 'blok'"),
            ({**SMALL, "block": 0.5}, "invalid_input", "block: expected a whole number"),
            ({**SMALL, "grid": "3x3"}, "invalid_input", "needs 9 ranks"),
            ({**SMALL, "name": "f"}, "invalid_input", "name: goes only with"),
            ({**SMALL, "memory": 100}, "resource", "--memory is"),
            ({"matrix": "absent.npy"}, "invalid_input", "absent.npy: cannot open"),
            ({"matrix": "A\0.npy"}, "invalid_input", "the name of a file"),
            ({"factors": "f", "nrhs": 1}, "invalid_input", "no factors are kept"),
            ({"op": "release", "name": "f"}, "invalid_input", "no factors are kept"),
            ({"op": "release"}, "invalid_input", "needs the name"),
            ({**SMALL, "op": "factor", "output": "jobs.jsonl"}, "invalid_input", "the --jobs file"),
            ({**SMALL, "report": "./journal"}, "invalid_input", "the --journal file"),
            ({**SMALL, "op": "factor", "output": False}, "invalid_input", "a file in quotes"),
            ({**SMALL, "report": 1}, "invalid_input", "a file in quotes"),
            ({**SMALL, "config": self.put("c", "trace = true")}, "invalid_input", "in quotes"),
            ({"rsh": self.put("b", "B"), "report": "b"}, "invalid_input", "unknown key 'rsh'"),
            ({"config": self.put("d", "a=1\nrhs='b'"), "report": "b"}, "invalid_input", "key 'a'"),
        ]
        requests = []
        for request, _, _ in cases:
            bad = {"id": "x", **request} if isinstance(request, dict) else request
            requests += [bad, {"id": "good", **SMALL}]
        reports = self.serve(requests, "--journal", "journal", ranks=2, status="singular")
        self.assertEqual(statuses(reports[1::2]), [("good", "ok")] * len(cases))
        for (_, status, phrase), report in zip(cases, reports[::2], strict=True):
            self.assertEqual((report["id"], report["status"]), ("x", status), report["message"])
            self.assertIn(phrase, report["message"])
        tally = f'{len(requests)} jobs, of which {len(cases)} failed, first on line 1 (id "x")'
        self.assertIn(tally, self.outcome.errors[0])
        self.assertEqual((self.folder / "b").read_text(), "B")
        self.assertEqual((self.folder / "jobs.jsonl").read_text(), lines_of(requests))
        self.assertEqual(json.loads((self.folder / "r.json").read_bytes())["status"], "singular")
        self.assertEqual(self.files(), ["b", "c", "d", "jobs.jsonl", "journal", "r.json"])

    def test_any_bytes_get_one_report_a_line(self):
        sound = json.dumps({"id": "a", "op": "solve", **SMALL, "refine": True}).encode()
        lines = [b"[1]", b"3", b"null", b'"text"', b"{}", b"\xff\xfe{\0"]
        lines += [json.dumps({"id": id, **SMALL}).encode() for id in (2**64 - 1, 2**64)]
        for _ in range(200):
            line = bytearray(sound)
            for place in self.rng.integers(0, len(line), self.rng.integers(1, 3)):
                line[place] = self.rng.choice(list(b'{}[]",:\\ 0-e\0\x80\xff'))
            lines.append(bytes(line))
        outcome = self.start_serve(self.put("jobs", b"\n".join(lines))).finish()
        self.assertEqual(outcome.code, 2, outcome.stderr)
        reports = reports_in(outcome.stdout)
        self.assertEqual([report["line"] for report in reports], list(range(1, len(lines) + 1)))
        self.assertEqual(statuses(reports[6:8]), [(2**64 - 1, "ok"), (None, "invalid_input")])

    def test_stdin_with_a_bom_crlf_blank_lines_and_no_last_newline(self):
        first, second = (json.dumps({"id": id, **SMALL}) for id in "ab")
        job = self.start_serve(ranks=2, stdin=subprocess.PIPE)
        with job.process.stdin as stdin:
            stdin.write(f"\ufeff\r\n{first}\r\n".encode())
            stdin.flush()
            job.reach(lambda: job.text("stdout"), "a report before the list ends")
            stdin.write(f" \r\n{second}".encode())
        outcome = job.finish()
        found = [(report["id"], report["line"]) for report in reports_in(outcome.stdout)]
        self.assertEqual((outcome.code, found), (0, [("a", 2), ("b", 4)]))

    def test_a_list_that_cannot_be_read_or_answered(self):
        sound = lines_of([SMALL])
        cases = [
            ("absent", "", "invalid_input", "absent: cannot open"),
            (".", "", "invalid_input", "cannot read"),
            ("-", "exec <&-", "invalid_input", "stdin: cannot read"),
            (self.put("j", sound), "exec >&-", "resource", "stdout"),
            ("j", "exec >>j", "invalid_input", "stdout goes to the job list"),
            (self.put("k", lines_of(self.serve([SMALL]))), "", "invalid_input", "own output"),
        ]
        jobs = [self.start_serve(name, prelude=prelude) for name, prelude, _, _ in cases]
        for job, (_, _, status, phrase) in zip(jobs, cases, strict=True):
            self.assert_error(job.finish(), status, phrase)
        self.assertEqual((self.folder / "j").read_text(), sound)


class Kept(ServeTest):
    def test_factors_outlast_other_jobs_and_grids(self):
        a, b = self.random((40, 40)), self.random(40)
        self.put("A.npy", a)
        use = {"factors": "f", "rhs": self.put("B.npy", b)}
        made, *_, first, second, released, late = self.serve(
            [
                {"op": "factor", "matrix": "A.npy", "name": "f", "grid": "2x2", "block": 8},
                SMALL,
                {**SMALL, "grid": "4x1", "generate": "zero-column", "no-precheck": True},
                {**use, "rhs": self.put("nan.npy", np.full(40, np.nan))},
                {**use, "output": "X.npy"},
                {**use, "output": "Y.npy", "trans": "t", "refine": True},
                {"op": "release", "name": "f"},
                use,
            ],
            ranks=4,
            status="singular",
        )
        self.assert_solves(a, "X.npy", b)
        self.assert_solves(a.T, "Y.npy", b)
        for report in first, second:
            self.assertLess(report["residual"], 16)
            self.assertEqual(report["seconds"]["factor"] + report["seconds"]["condition"], 0)
            for key in ["grid", "block", "rcond", "log_determinant"]:
                self.assertEqual(report[key], made[key])
        self.assertEqual((released["status"], late["status"]), ("ok", "invalid_input"))

    def test_names_are_freed_by_release_and_by_a_factor_that_fails(self):
        """A and its copy take 15 MiB, so that a second pair is streamed."""
        big = {"op": "factor", "generate": "random", "n": 1000, "block": 32}
        steps = [
            ({**big, "name": "f"}, "ok"),
            ({**big, "name": "g"}, "ok"),
            ({"op": "release", "name": "f"}, "ok"),
            ({**big, "name": "g"}, "ok"),
            ({"factors": "g"}, "ok"),
            ({**big, "name": "g", "blok": 1}, "invalid_input"),
            ({"factors": "g"}, "invalid_input"),
            ({**SMALL, "op": "factor", "name": "g"}, "ok"),
            ('{"factors": "g" "rhs": "garbled.npy"}', "invalid_input"),
            ('{"op": "factor" "name": "bag"}', "invalid_input"),
            ({"factors": "g"}, "ok"),
        ]
        for garbled in [
            {**SMALL, "op": "fcator", "name": "g"},
            {**SMALL, "name": "g"},
            {**SMALL, "op": "factor", "nmae": "g"},
            '{"op": "factor", "n": 8 "name": "g"}',
            '{"n": 8 "op": "factor", name: g}',
            '{"op": "factor", "n": 8',
        ]:
            steps += [
                ({**SMALL, "op": "factor", "name": "g"}, "ok"),
                (garbled, "invalid_input"),
                ({"factors": "g"}, "invalid_input"),
            ]
        for name in "left wing", "é":
            factor = {**SMALL, "op": "factor", "name": name}
            garbled = json.dumps(factor).replace(",", "")
            steps += [(factor, "ok"), (garbled, "invalid_input")]
            steps += [({"factors": name}, "invalid_input")]
        reports = self.serve([step for step, _ in steps], "--memory", "28M", status="invalid_input")
        self.assertEqual([reports[k]["streamed"] for k in (0, 1, 3)], [False, True, False])
        self.assertEqual([r["status"] for r in reports], [status for _, status in steps])

    def test_a_request_that_is_commented_out_does_nothing(self):
        factor = {**SMALL, "op": "factor", "name": "f"}
        line = json.dumps(factor)
        comments = [f"#{line}", f" \t# {line}", f"// {line}", "#" + line * 2000, "#"]
        reports = self.serve([f"\ufeff# {line}", factor, *comments, {"factors": "f", "id": "#"}])
        self.assertEqual([(r["line"], r["status"]) for r in reports], [(2, "ok"), (8, "ok")])

    def test_no_job_takes_an_older_file_for_one_that_a_job_failed_to_make(self):
        a, b = self.put("A.npy", np.eye(8)), self.put("B.npy", np.ones(8))
        singular = {"generate": "zero-row", "n": 8}
        steps = [({"matrix": a, "output": a}, "invalid_input"), ({"matrix": a}, "ok")]
        for maker, failed, reader in [
            ({"op": "factor", "output": "F.lu"}, {"name": "F.lu"}, {"factors": "F.lu", "rhs": b}),
            ({"op": "factor", "output": "G.lu"}, {"output": "G.lu"}, {"factors": "G.lu", "rhs": b}),
            ({"output": "x.npy"}, {"output": "./x.npy"}, {"matrix": a, "rhs": "x.npy"}),
        ]:
            made = [({**SMALL, **maker}, "ok"), (reader, "ok")]
            failure = {**singular, "op": maker.get("op"), **failed}
            steps += [*made, (failure, "singular"), (reader, "invalid_input"), *made]
        steps += [({"matrix": a, "status": "pending", "line": 3}, "invalid_input"), (SMALL, "ok")]
        reports = self.serve([step for step, _ in steps], status="invalid_input", ranks=2)
        self.assertEqual([r["status"] for r in reports], [status for _, status in steps])
        self.assertIn("F.lu: the job on line 5 failed to make it", reports[5]["message"])

        client = self.connect()
        self.assertEqual(client.ask(failure, reader)[1]["status"], "invalid_input")
        self.put("x.npy", np.ones(8, "f4"))
        self.assertEqual(client.ask(reader)[0]["status"], "ok")

    def test_nor_one_that_a_garbled_request_was_to_replace(self):
        save = {**SMALL, "op": "factor", "output": "F.lu"}
        keep = {**SMALL, "op": "factor", "name": "F.lu"}
        reader = {"factors": "F.lu", "nrhs": 1}
        cases = [
            ([save], {**save, "op": "fcator"}),
            ([save], {**SMALL, "op": "factor", "ouput": "F.lu"}),
            ([save], json.dumps(save).replace(",", "")),
            ([save], str(save)),
            ([save, keep], {**keep, "op": "fcator"}),
            ([save, keep], json.dumps(keep).replace(",", "")),
            ([save, keep], json.dumps(keep)[:-4]),
            ([save, keep], {**save, "output": "./F.lu", "blok": 1}),
        ]
        for made, garbled in cases:
            with self.subTest(garbled):
                reports = self.serve(
                    [*made, garbled, reader, *made, reader], status="invalid_input"
                )
                self.assertIn("failed to make it", reports[len(made) + 1]["message"])
                self.assertEqual(reports[-1]["status"], "ok")
        reports = self.serve([save, {"fcators": "F.lu"}, reader], status="invalid_input")
        self.assertEqual(reports[-1]["status"], "ok")

    def test_saved_factors_are_kept_without_a(self):
        a, b = self.random((20, 20)), self.random(20)
        use = {"factors": "f", "rhs": self.put("B.npy", b), "output": "X.npy"}
        *_, alone, checked, wrong, alone_again = self.serve(
            [
                {
                    **SMALL,
                    "op": "factor",
                    "name": "A.lu",
                    "output": "A.lu",
                },  # must not hide the next
                {"op": "factor", "matrix": self.put("A.npy", a), "output": "./A.lu"},
                {"op": "factor", "factors": "A.lu", "name": "f"},
                use,
                {**use, "matrix": "A.npy"},
                {**use, "matrix": self.put("other.npy", a.T)},
                use,
            ],
            status="inaccurate",
        )
        self.assertEqual(
            [(r["status"], r["residual"]) for r in (alone, alone_again)], [("ok", None)] * 2
        )
        self.assertLess(checked["residual"], 16)
        self.assertEqual(wrong["status"], "inaccurate")
        self.assert_solves(a, "X.npy", b)

    def test_mixed_factors_stay_mixed_until_they_fall_back(self):
        factor = {"op": "factor", "generate": "random", "n": 60, "precision": "mixed", "name": "f"}
        reports = self.serve([factor, *({"factors": "f", "nrhs": k} for k in (1, 30, 1))])
        self.assertEqual([r["rcond_is_rough"] for r in reports], [True, True, False, False])
        self.assertEqual([bool(r["fallback"]) for r in reports], [False, False, True, True])
        self.assertLess(max(report["residual"] for report in reports), 1)


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_bytes().rsplit(b")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


class Idle(ServeTest):
    def test_ranks_neither_spin_nor_time_out(self):
        client = self.connect("--timeout", 2, ranks=4)
        client.ask(SMALL)
        client.job.run_for(0.2)
        before = np.array([cpu_seconds(client.job.pid(rank)) for rank in range(4)])
        client.job.run_for(2.2)
        load = ([cpu_seconds(client.job.pid(rank)) for rank in range(4)] - before) / 2.2
        print(f"\nidle, % of a core for each rank: {(100 * load).round(1)}", flush=True)
        self.assertLess(load.max(), 0.05)
        self.assertEqual(client.ask(SMALL)[0]["status"], "ok")
        client.close()
        outcome = client.job.finish()
        self.assertEqual(outcome.code, 0)
        self.assertNotIn("has waited", outcome.stderr)

    def test_a_signal_to_any_rank_ends_it(self):
        for ranks, rank in [(None, 0), (2, 0), (3, 2)]:
            job = self.connect(ranks=ranks).job
            job.run_for(0.1)
            job.signal_rank(rank, signal.SIGUSR1)
            self.assert_error(job.finish(5), "interrupted", f"rank {rank} (", "wait for a request")

    def test_a_silent_rank_ends_it(self):
        jobs = [self.connect("--timeout", 2, ranks=3).job for _ in range(2)]
        for rank, job in enumerate(jobs):
            job.signal_rank(rank, signal.SIGSTOP)
        for rank, job in enumerate(jobs):
            self.assert_error(job.finish(2 + 10), "rank_lost", f"rank {rank} (", "silent")

    def test_a_request_has_its_own_timeout(self):
        client = self.connect(ranks=2)
        client.send({"generate": "random", "n": 3000, "block": 1, "timeout": 1})
        client.job.reach_factorization()
        client.job.signal_rank(1, signal.SIGSTOP)
        self.assert_error(client.job.finish(1 + 10), "rank_lost", "silent for 1 s")

    def test_a_signal_ends_it_while_nobody_reads_the_reports(self):
        jobs = self.put("jobs", lines_of([{"op": "release"}] * 500))
        os.mkfifo(self.folder / "unread")
        job = self.start_serve(jobs, prelude="exec 1<>unread")
        job.reach(lambda: "line 20" in job.text("stderr"), "some reports")
        job.run_for(0.5)
        job.signal_rank(0, signal.SIGTERM)
        self.assert_error(job.finish(5), "interrupted")


class Endurance(ServeTest):
    def request(self, index):
        """Every tenth is bad, each time in another way. Returns its status too."""
        small = {"id": index, "matrix": "A.npy", "rhs": "B.npy"}
        if index % 10 == 9:
            return [
                ({**small, "matrix": "singular.npy"}, "singular"),
                ({**small, "rhs": "broken.mtx"}, "invalid_input"),
                (f'{{"id": {index}, "matrix"', "invalid_input"),
                ({**small, "memory": 1}, "resource"),
            ][index // 10 % 4]
        kinds = {
            0: {"id": index, "op": "factor", "matrix": "A.npy", "name": f"f{index}"},
            1: {**small, "output": "X.npy", "trace": "trace.json" if index == 1 else None},
            8: {"id": index, "op": "release", "name": f"f{index - 8}"},
        }
        kept = {"id": index, "factors": f"f{index - index % 10}", "rhs": "B.npy"}
        return kinds.get(index % 10, kept if index % 2 else small), "ok"

    def test_memory_stays_flat_over_many_jobs(self):
        a, b = self.random((12, 12)), self.random(12)
        self.put("A.npy", a)
        self.put("B.npy", b)
        self.put("singular.npy", np.ones((12, 12)))
        self.put("broken.mtx", "%%MatrixMarket matrix array real general\n12 1\n1\nx\n")
        client = self.connect("--grid", "2x2", "--block", 4, "--journal", "journal", ranks=4)
        resident = []
        begun = time.monotonic()
        for first in range(0, MANY, BATCH):
            batch = [self.request(index) for index in range(first, first + BATCH)]
            reports = client.ask(*(request for request, _ in batch))
            self.assertEqual(statuses(reports), list(enumerate((s for _, s in batch), first)))
            resident.append([resident_bytes(client.job.pid(rank)) // 1024 for rank in range(4)])
        print(f"\n{MANY} jobs in {time.monotonic() - begun:.1f} s; resident KiB of each rank:")
        print(f"after {BATCH} jobs {resident[0]}, at the end {resident[-1]}", flush=True)
        if "libasan" not in Path(f"/proc/{client.job.pid(0)}/maps").read_text():  # its quarantine
            self.assertLess(np.subtract(resident[-1], resident[0]).max(), 1024)
        client.close()
        self.assertEqual(client.job.finish().code, 3)
        self.assert_solves(a, "X.npy", b)

    def test_a_job_costs_no_more_for_the_factors_that_are_kept_and_saved(self):
        """In processor time. The names are deep paths, which makes a walk through them show."""
        folder = Path(*"d" * 60)
        (self.folder / folder).mkdir(parents=True)
        client = self.connect("--journal", "journal")
        clock = Path(f"/proc/{client.job.pid(0)}/stat")
        ticks = []
        for first in range(0, 400, 50):
            batch = [
                {**SMALL, "op": "factor", "name": f"{folder}/{k}", "output": f"{k}.lu"}
                for k in range(first, first + 50)
            ]
            self.assertEqual({report["status"] for report in client.ask(*batch)}, {"ok"})
            ticks.append(sum(map(int, clock.read_text().split()[13:15])))
        costs = np.diff(ticks)
        self.assertLess(min(costs[-2:]), 2 * costs[0] + 5, costs)
