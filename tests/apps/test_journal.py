"""A list that was stopped or killed resumes, and neither redoes nor loses a job."""

import json
import os
import resource
import signal
import time

import numpy as np
from serve_test import SMALL, ServeTest, lines_of, reports_in, statuses

KILLS = int(os.environ.get("LUSOLVE_TEST_KILLS", "3"))
JOURNAL = ["--journal", "journal"]


def solves(*ids):
    return [{"id": id, **SMALL, "output": f"{id}.npy"} for id in ids]


class JournalTest(ServeTest):
    def setUp(self):
        super().setUp()
        self.journal = self.folder / "journal"

    def resume(self, requests, *arguments, **how):
        """The ids that a run reports."""
        return [report["id"] for report in self.serve(requests, *JOURNAL, *arguments, **how)]

    def journalled(self):
        return [entry["report"] for entry in reports_in(self.journal.read_text())[1:]]

    def stamp(self, name):
        status = (self.folder / name).stat()
        return status.st_ino, status.st_mtime_ns


class Resuming(JournalTest):
    def test_a_finished_list_runs_nothing_and_ends_alike(self):
        requests = [*solves("a"), {"id": "s", "generate": "zero-row", "n": 4}, "{é", *solves("b")]
        first = self.serve(requests, *JOURNAL, status="singular")
        stamp = self.stamp("a.npy")
        self.assertEqual(self.resume(requests, status="singular"), [])
        self.assertIn("row 3 is all zeros", self.outcome.errors[0])
        self.assertEqual(self.serve(requests, *JOURNAL, "--replay", status="singular"), first)
        self.assertEqual((self.journalled(), self.stamp("a.npy")), (first, stamp))

    def test_an_edited_list_runs_what_is_new(self):
        a, b, c, d = solves(*"abcd")
        self.assertEqual(self.resume([a, b, b, c]), ["a", "b", "b", "c"])
        respaced = json.dumps(a, sort_keys=True, separators=(" , ", " : "))
        self.assertEqual(self.resume([d, b, {**c, "n": 9}, b, respaced, b]), ["d", "c", "b"])

    def test_a_lack_of_resources_is_tried_again(self):
        self.assertEqual(self.resume(solves("a"), "--memory", 1, status="resource"), ["a"])
        self.assertEqual(self.resume(solves("a")), ["a"])

    def test_a_signal_stops_a_job_which_then_runs_again(self):
        long = {"id": "long", "generate": "random", "n": 6000, "block": 1, "output": "long.npy"}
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
        self.assertEqual(ids, ["long"])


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
        self.resume(begun, ranks=2)
        stamps = self.stamp("A.lu"), self.stamp("r.json")
        self.assertEqual(self.resume([*begun, *self.uses("b", "c")], ranks=3), ["b", "c"])
        self.assertEqual(self.outcome.stderr.count("factoring 'f' again"), 1)
        self.assert_solves(self.a, "c.npy", self.b)
        self.assertEqual((self.stamp("A.lu"), self.stamp("r.json")), stamps)

        release = {"id": "r", "op": "release", "name": "f"}
        self.assertEqual(self.resume([*begun, release]), ["r"])
        self.assertNotIn("again", self.outcome.stderr)
        self.resume([*begun, release, *self.uses("d")], status="invalid_input")

    def test_a_changed_matrix_is_not_taken_for_the_old_one(self):
        requests = [self.factor, *self.uses("a", "b", "c")]
        self.resume(requests[:2])
        signs, last_bit = self.a.copy(), self.a.copy()
        signs[3:5, 7] *= -1
        last_bit[-1, -1] = np.nextafter(last_bit[-1, -1], 2)
        for changed in [signs, last_bit, self.a.T]:
            self.put("A.npy", changed)
            reports = self.serve(requests, *JOURNAL, status="invalid_input")
            self.assertEqual(["has changed" in report["message"] for report in reports], [True] * 2)
        self.put("A.npy", np.asfortranarray(self.a))
        self.assertEqual(self.resume(requests, "--grid", "2x2", "--block", 3, ranks=4), ["b", "c"])

        self.put("A.npy", 2 * self.a)
        self.assertEqual(self.resume([{**self.factor, "id": "g"}, *requests[1:]]), list("gabc"))
        self.assert_solves(2 * self.a, "a.npy", self.b)

    def test_nor_are_saved_factors_that_differ_only_in_their_pivots(self):
        save = {"op": "factor", "matrix": "A.npy", "output": "A.lu"}
        load = {"op": "factor", "factors": "A.lu", "name": "f"}
        self.resume([save, load])
        self.assertEqual(self.resume([load, *self.uses("a")]), ["a"])
        self.put("A.npy", self.a[::-1])
        self.serve([save])
        self.resume([load, *self.uses("b")], status="invalid_input")
        self.assertIn("has changed", self.outcome.errors[0])

    def test_mending_a_factor_request_revives_its_solves(self):
        self.resume([{**self.factor, "matrix": "typo"}, *self.uses("a")], status="invalid_input")
        self.assertEqual(self.resume([self.factor, *self.uses("a")]), ["f", "a"])


class Damage(JournalTest):
    def test_a_journal_that_is_cut_anywhere(self):
        requests = solves("a", "b")
        self.resume(requests)
        whole = self.journal.read_bytes()
        ends = [place for place, byte in enumerate(whole) if byte == ord("\n")]
        for size in [7, ends[0], ends[1] + 1, ends[2] - 1, self.rng.integers(ends[0], ends[1])]:
            with self.subTest(size):
                self.journal.write_bytes(whole[:size])
                self.assertEqual(self.resume(requests), ["b"] if size > ends[1] else ["a", "b"])
                self.assertEqual(statuses(self.journalled()), [("a", "ok"), ("b", "ok")])

    def test_a_kill_just_before_or_after_the_output_is_named(self):
        output = self.folder / self.put("a.npy", "older")
        os.link(output, self.folder / "older")
        self.resume(solves("a"))
        unconfirmed = self.journal.read_bytes()[:-1]

        self.journal.write_bytes(unconfirmed)
        stamp = self.stamp("a.npy")
        self.assertEqual((self.resume(solves("a")), self.stamp("a.npy")), (["a"], stamp))
        self.assertEqual(self.resume(solves("a")), [])

        self.journal.write_bytes(unconfirmed)
        os.replace(self.folder / "older", output)
        self.assertEqual(self.resume(solves("a")), ["a"])
        np.testing.assert_allclose(np.load(output), 1)
        self.assertEqual(statuses(self.journalled()), [("a", "ok")])

    def test_what_is_no_sound_journal_is_left_alone(self):
        self.resume(solves("a", "b"))
        sound = self.journal.read_text()
        for text, phrase in [
            ("my notes", "is not a journal"),
            (sound.replace(":1}", ":2}", 1), "is not a journal"),
            (sound.replace('"code"', "code", 1), "journal:2: the entry is damaged"),
        ]:
            self.journal.write_text(text)
            self.assert_error(self.start_serve(*JOURNAL).finish(), "invalid_input", phrase)
            self.assertEqual(self.journal.read_text(), text)
        self.put("journal", "\ufeff" + sound.replace("\n", "\r\n\r\n"))
        self.assertEqual(self.resume(solves("a", "b", "c")), ["c"])

    def test_two_runs_cannot_share_one(self):
        self.connect(*JOURNAL)
        self.assert_error(self.start_serve(*JOURNAL).finish(), "invalid_input", "another run")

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
        for k in range(2 * KILLS):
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
