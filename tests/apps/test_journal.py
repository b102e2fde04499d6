"""A list that was stopped or killed resumes, and neither redoes nor loses a job."""

import json
import os
import resource
import signal
import time
import unittest

import numpy as np
from program_test import HAS_HDF5
from serve_test import JOURNAL, SMALL, JournalTest, lines_of, reports_in, statuses

KILLS = int(os.environ.get("LUSOLVE_TEST_KILLS", "2"))


def solves(*ids):
    return [{"id": id, **SMALL, "output": f"{id}.npy"} for id in ids]


class Resuming(JournalTest):
    def test_a_finished_list_runs_nothing_and_an_edited_one_what_is_new(self):
        a, b, c, d = solves(*"abcd")
        requests = [a, {"id": "s", "generate": "zero-row", "n": 4}, b, b, c]
        first = self.serve(requests, *JOURNAL, status="singular")
        self.assertEqual([report["id"] for report in first], list("asbbc"))
        stamp = self.stamp("a.npy")
        replayed = self.serve(requests, *JOURNAL, "--replay", status="singular")
        self.assertEqual(replayed, [report | {"replayed": True} for report in first])
        self.assertEqual(self.journalled(), first)

        respaced = json.dumps(a, sort_keys=True, separators=(" , ", " : "))
        edited = [d, b, {**c, "n": 9}, requests[1], b, respaced, b]
        self.assertEqual(self.resume(edited, status="singular"), ["d", "c", "b"])
        self.assertIn("row 3 is all zeros", self.outcome.errors[0])
        self.assertEqual(self.stamp("a.npy"), stamp)

    def test_a_job_follows_the_one_that_writes_its_input(self):
        a, b = self.random((9, 9)), self.random(9)
        factor = {"id": "f", "op": "factor", "matrix": self.put("A.npy", a), "output": "w.lu"}
        config = self.put("c.toml", "rhs = './x.npy'")
        rest = [
            {"id": "x", "factors": "w.lu", "rhs": self.put("B.npy", b), "output": "x.npy"},
            {"id": "y", "matrix": "A.npy", "config": config, "output": "y.npy"},
            {"id": "g", **SMALL, "op": "factor", "output": "w.lu"},
        ]
        self.resume([factor, *rest[:2]], "--memory", 1, status="resource")
        self.assertEqual(self.resume([factor, *rest]), list("fxyg"))
        self.assert_solves(a, "x.npy", b)

        late = {**rest[0], "id": "late", "output": "late.npy"}
        self.assertEqual(self.resume([factor, late, *rest], ranks=2), ["late", "g"])
        self.assert_solves(a, "late.npy", b)

        factor["matrix"] = self.put("A2.npy", a.T)
        self.assertEqual(self.resume([factor, *rest]), list("fxyg"))
        self.assert_solves(a.T, "x.npy", b)
        self.assert_solves(a, "y.npy", np.load(self.folder / "x.npy"))

    def test_an_output_ends_as_the_last_job_of_the_list_leaves_it(self):
        big, small = ({"id": n, "generate": "random", "n": n, "output": "x.npy"} for n in (300, 8))
        self.resume([big, small], "--memory", "100K", status="resource")
        self.assertEqual(self.resume([big, small]), [300, 8])
        self.assertEqual(self.resume([big, small]), [])
        self.assertEqual(len(np.load(self.folder / "x.npy")), 8)

        self.assertEqual(self.resume([big]), [300])
        self.assertEqual(len(np.load(self.folder / "x.npy")), 300)

    def test_a_job_that_lacked_its_input_runs_once_that_is_mended(self):
        reader = {"id": "r", "matrix": self.put("I.npy", np.eye(8)), "rhs": "a.npy"}
        begun = [*solves("a"), {**solves("a")[0], "generate": "zero-row"}, reader]
        reports = self.serve(begun, *JOURNAL, status="singular")
        self.assertEqual(statuses(reports)[-1], ("r", "invalid_input"))
        self.assertEqual(self.resume(begun, status="singular"), ["r"])
        self.assertIn("in an earlier run", self.outcome.errors[0])
        self.assertEqual(self.resume([*solves("a"), reader]), ["r"])

    def test_a_job_that_was_refused_is_tried_again(self):
        requests = [
            {"id": "file", "matrix": "A.npy"},
            {"id": "config", "config": "c.toml"},
            {"id": "folder", **SMALL, "output": "folder/x.npy"},
            {"id": "ranks", **SMALL, "grid": "2x1"},
        ]
        reports = self.serve(requests, *JOURNAL, status="invalid_input")
        self.assertEqual({report["status"] for report in reports}, {"invalid_input"})
        self.put("A.npy", np.eye(8))
        self.put("c.toml", "matrix = 'A.npy'")
        (self.folder / "folder").mkdir()
        self.assertEqual(self.resume(requests, ranks=2), ["file", "config", "folder", "ranks"])

    def test_a_client_gets_one_reply_to_each_request(self):
        a, b, c = solves(*"abc")
        self.resume([a, b])
        self.journal.write_bytes(self.journal.read_bytes()[:-1])  # as if b were not yet reported
        client = self.connect(*JOURNAL, ranks=2)
        replies = [client.ask(request)[0] for request in (c, a, b)]
        self.assertEqual(
            [(reply["id"], reply["line"], reply.get("replayed")) for reply in replies],
            [("c", 1, None), ("a", 2, True), ("b", 3, True)],
        )
        client.close()
        self.assertEqual(reports_in(client.job.finish().stdout), replies)
        outcome = self.start_serve(*JOURNAL, prelude="exec <jobs.jsonl").finish()
        self.assertEqual([report["replayed"] for report in reports_in(outcome.stdout)], [True] * 2)

    def test_a_signal_stops_a_job_which_then_runs_again(self):
        long = {"id": "long", "generate": "random", "n": 2000, "block": 1, "output": "long.npy"}
        client = self.connect(*JOURNAL, ranks=2)
        client.ask("bad", *solves("a"))
        client.send(long)
        client.job.reach(lambda: client.job.text("stderr").count("copy of A") == 2, "the long job")
        client.job.signal_rank(1, signal.SIGUSR1)
        outcome = client.job.finish(10)
        last = statuses(reports_in(outcome.stdout))[-1]
        self.assertEqual((outcome.code, last), (7, ("long", "interrupted")))
        self.assertEqual(self.files(), ["a.npy", "journal"])
        ids = self.resume(["bad", *solves("a"), long], "--memory", "1M", status="invalid_input")
        self.assertEqual(ids, [None, "long"])


class KeptFactors(JournalTest):
    def setUp(self):
        super().setUp()
        self.a, self.b = self.random((20, 20)), self.random(20)
        self.factor = {"id": "f", "op": "factor", "matrix": self.put("A.npy", self.a), "name": "f"}
        self.put("B.npy", self.b)

    def uses(self, *ids):
        return [{"id": id, "factors": "f", "rhs": "B.npy", "output": f"{id}.npy"} for id in ids]

    def test_they_are_made_again_only_if_a_job_needs_them(self):
        begun = [{**self.factor, "output": "A.lu", "report": "r.json"}, *self.uses("a")]
        self.resume([{**self.factor, "matrix": "typo"}, *self.uses("a")], status="invalid_input")
        self.assertEqual(self.resume(begun, ranks=2), ["f", "a"])  # mending it revives its solve
        stamps = self.stamp("A.lu"), self.stamp("r.json")
        self.assertEqual(self.resume([*begun, *self.uses("b", "c")], ranks=3), ["b", "c"])
        self.assertEqual(self.outcome.stderr.count("factoring 'f' again"), 1)
        self.assert_solves(self.a, "c.npy", self.b)
        self.assertEqual((self.stamp("A.lu"), self.stamp("r.json")), stamps)

        late = [*begun, {"id": "r", "op": "release", "name": "f"}, *self.uses("d")]
        reports = self.serve(late, *JOURNAL, status="invalid_input")
        self.assertEqual(statuses(reports), [("r", "ok"), ("d", "invalid_input")])
        self.assertNotIn("again", self.outcome.stderr)

    def test_their_jobs_run_again_if_their_matrix_or_their_options_change(self):
        factor = {**self.factor, "config": self.put("c.toml", "")}
        requests = [factor, *self.uses("a")]
        self.resume(requests)
        self.put("A.npy", self.a.T)
        self.assertEqual(self.resume(requests), ["f", "a"])
        self.assert_solves(self.a.T, "a.npy", self.b)
        self.put("c.toml", "precision = 'mixed'")
        self.assertEqual(self.resume(requests), ["f", "a"])
        self.put("A.npy", np.ascontiguousarray(self.a.T))  # the same entries in other bytes
        self.assertEqual(self.resume(requests, "--grid", "2x2", "--block", 3, ranks=4), ["f"])

    def test_a_matrix_that_changes_after_its_job_was_skipped_is_not_taken_for_the_old_one(self):
        signs, last_bit = self.a.copy(), self.a.copy()
        signs[3:5, 7] *= -1
        last_bit[-1, -1] = np.nextafter(last_bit[-1, -1], 2)
        changes = {"signs.npy": signs, "bit.npy": last_bit, "transposed.npy": self.a.T}
        save = {"op": "factor", "matrix": "A.npy", "output": "A.lu"}
        self.serve([save, {**save, "matrix": self.put("P.npy", self.a[::-1]), "output": "P.lu"}])
        factors = [{"op": "factor", "matrix": self.put(name, self.a)} for name in changes]
        factors.append({"op": "factor", "factors": "A.lu"})
        factors = [{**factor, "name": f"f{k}"} for k, factor in enumerate(factors)]
        self.resume(factors)

        client = self.connect(*JOURNAL)
        client.ask(*factors)
        for name, changed in changes.items():
            self.put(name, changed)
        os.replace(self.folder / "P.lu", self.folder / "A.lu")  # only the pivots differ
        reports = client.ask(*({"factors": f["name"], "rhs": "B.npy"} for f in factors))
        self.assertEqual(["has changed" in report["message"] for report in reports], [True] * 4)


class Damage(JournalTest):
    def test_a_journal_that_is_cut_anywhere(self):
        requests = solves("a", "b")
        self.resume(requests)
        whole = self.journal.read_bytes()
        ends = [place for place, byte in enumerate(whole) if byte == ord("\n")]
        sizes = {7, ends[0], ends[1] + 1, ends[2] - 1, self.rng.integers(ends[0], ends[1])}
        jobs = {
            size: self.start_serve("jobs.jsonl", "--journal", self.put(f"cut{size}", whole[:size]))
            for size in sizes
        }
        for size, job in jobs.items():
            with self.subTest(size):
                outcome = job.finish()
                ids = [report["id"] for report in reports_in(outcome.stdout)]
                self.assertEqual((outcome.code, ids), (0, ["b"] if size > ends[1] else ["a", "b"]))
                self.assertEqual(
                    statuses(self.journalled(f"cut{size}")), [("a", "ok"), ("b", "ok")]
                )

    def test_a_kill_just_before_or_after_the_output_is_named(self):
        output = self.folder / self.put("a.npy", "older")
        os.link(output, self.folder / "older")
        self.resume(solves("a"))
        unconfirmed = self.journal.read_bytes()[:-1]

        self.journal.write_bytes(unconfirmed)
        stamp = self.stamp("a.npy")
        self.assertEqual((self.resume(solves("a")), self.stamp("a.npy")), (["a"], stamp))
        self.assertEqual(self.journal.read_bytes(), unconfirmed + b"\n")

        self.journal.write_bytes(unconfirmed)
        os.replace(self.folder / "older", output)
        self.assertEqual(self.resume(solves("a")), ["a"])
        np.testing.assert_allclose(np.load(output), 1)
        self.assertEqual(statuses(self.journalled()), [("a", "ok")])

    def test_a_kill_before_the_state_of_a_named_output_is_noted(self):
        for output in ["a.npy", *(["a.h5:/a"] if HAS_HDF5 else [])]:
            requests = [{"id": "a", **SMALL, "output": output}]
            self.resume(requests)
            whole = self.journal.read_text()
            *begun, last, _ = whole.split("\n")
            for digits in json.loads(last)["outputs"][output]:
                last = last.replace(digits, "0" * 16)
            self.journal.write_text("\n".join([*begun, last]))
            self.assertEqual([r["replayed"] for r in self.serve(requests, *JOURNAL)], [True])
            self.assertEqual(self.journal.read_text(), whole)

    @unittest.skipUnless(HAS_HDF5, "this build has no HDF5")
    def test_a_kill_before_a_dataset_is_named_in_a_file_that_another_run_then_writes(self):
        job = {"id": "a", **SMALL, "output": "out.h5:/a"}
        self.resume([job, {**SMALL, "output": "other.h5:/other"}])
        self.journal.write_bytes(b"\n".join(self.journal.read_bytes().split(b"\n")[:2]))
        os.replace(self.folder / "other.h5", self.folder / "out.h5")
        reader = {"id": "b", "matrix": self.put("I.npy", np.eye(8)), "rhs": "out.h5:/a"}
        self.assertEqual(self.resume([job, reader]), ["a", "b"])
        self.assertNotIn("replayed", self.outcome.stdout)

    def test_what_is_no_sound_journal_or_is_in_use_is_left_alone(self):
        holder = self.connect(*JOURNAL)
        holder.ask(*solves("a", "b"))
        holder.job.reach(lambda: len(self.journalled()) == 2, "the last entry")
        second = self.start_serve(*JOURNAL)  # which waits a while for the lock
        sound = self.journal.read_text()
        cases = {
            "notes": ("my notes", "is not a journal"),
            "newer": (sound.replace(":1}", ":2}", 1), "is not a journal"),
            "damaged": (sound.replace('"code"', "code", 1), "damaged:2: the entry is damaged"),
        }
        jobs = [self.start_serve("--journal", self.put(name, cases[name][0])) for name in cases]
        for job, (name, (text, phrase)) in zip(jobs, cases.items(), strict=True):
            self.assert_error(job.finish(), "invalid_input", phrase)
            self.assertEqual((self.folder / name).read_text(), text)
        resaved = self.put("resaved", "\ufeff" + sound.replace("\n", "\r\n\r\n"))
        self.assertEqual(statuses(self.serve(solves(*"abc"), "--journal", resaved)), [("c", "ok")])
        self.assert_error(second.finish(), "invalid_input", "another run")

    def test_a_journal_that_cannot_grow_ends_the_run_and_loses_nothing(self):
        requests = solves(*"abcdefgh")
        client = self.connect(*JOURNAL)
        resource.prlimit(client.job.pid(0), resource.RLIMIT_FSIZE, (4000, 4000))
        client.send(*requests)
        outcome = client.job.finish()
        self.assertEqual(outcome.code, 5)
        self.assertIn("cannot keep the journal", outcome.errors[0])
        first = [report["id"] for report in reports_in(outcome.stdout)]
        self.assertEqual(self.files(), [*(f"{id}.npy" for id in first), "journal"])
        self.assertEqual(first + self.resume(requests), list("abcdefgh"))


class Kill(JournalTest):
    def test_at_random_moments(self):
        a, b = self.random((40, 40)), self.random((40, 50))
        self.put("A.npy", a)
        self.put("B.npy", b)
        requests = []
        for k in range(KILLS):
            factor = {"op": "factor", "matrix": "A.npy", "name": "f", "output": f"{k}.lu"}
            requests += [
                factor,
                {"factors": "f", "rhs": "B.npy", "output": f"{k}-kept.npy"},
                {"factors": f"{k}.lu", "rhs": "B.npy", "output": f"{k}-saved.npy"},
            ]
        requests = [{"id": request["output"], **request} for request in requests]
        ids = [request["id"] for request in requests]
        jobs = self.put("jobs.jsonl", lines_of(requests))
        options = ["--grid", "2x2", "--block", 8]

        named = {}
        for _ in range(KILLS):
            job = self.start_serve(jobs, *JOURNAL, *options, ranks=4)
            job.wait_until(
                lambda j=job: j.text("stdout") or j.process.poll() is not None, "a report"
            )
            for report in reports_in(job.text("stdout"))[:1]:
                time.sleep(self.rng.uniform(0, 2) * min(report["seconds"]["total"], 0.1))
            job.kill()
            job.finish()
            for name in set(ids) & set(self.files()):
                named.setdefault(name, self.stamp(name))
        print(f"\n{len(named)} of {len(ids)} outputs came from {KILLS} killed runs", flush=True)

        self.resume(requests, *options, ranks=4)
        self.assertEqual(statuses(self.journalled()), [(id, "ok") for id in ids])
        self.assertEqual({name: self.stamp(name) for name in named}, named)
        for name in ids:
            if name.endswith(".npy"):
                self.assert_solves(a, name, b)
