"""A journal's job is finished only while its files and its options are what they were."""

import json
import os
import shutil
import time
import unittest
from pathlib import Path

import numpy as np
from program_test import HAS_HDF5, read_matrix
from serve_test import JOURNAL, SMALL, JournalTest, reports_in, statuses

if HAS_HDF5:
    import h5py

FIXTURES = Path(__file__).resolve().parent / "fixtures"


def solve(id, rhs, output, matrix="A.npy"):
    return {"id": id, "matrix": matrix, "rhs": rhs, "output": output}


class SystemTest(JournalTest):
    def setUp(self):
        super().setUp()
        self.a, self.b = self.random((8, 8)), self.random(8)
        self.put("A.npy", self.a)
        self.put("B.npy", self.b)

    def remove(self, name):
        (self.folder / name).unlink()


class Changes(SystemTest):
    def setUp(self):
        super().setUp()
        self.chain = [solve("x", "B.npy", "x.npy"), solve("y", "x.npy", "y.npy")]
        self.chain.append({"id": "other", **SMALL, "report": "r.json", "trace": "t.json"})

    def test_an_input_changes_but_keeps_its_length_and_its_time(self):
        self.resume(self.chain)
        status = (self.folder / "B.npy").stat()
        self.put("B.npy", -self.b)
        os.utime(self.folder / "B.npy", ns=(status.st_atime_ns, status.st_mtime_ns))
        self.assertEqual(self.resume(self.chain, ranks=2), ["x", "y"])
        self.assert_solves(self.a @ self.a, "y.npy", -self.b)
        self.assertEqual(self.resume(self.chain), [])

    def test_an_output_is_gone_or_replaced(self):
        self.resume(self.chain)
        for name, ids in {"x.npy": ["x", "y"], "r.json": ["other"], "t.json": ["other"]}.items():
            self.remove(name)
            self.assertEqual(self.resume(self.chain), ids)
        self.put("y.npy", self.b)
        self.assertEqual(self.resume(self.chain), ["y"])
        self.assert_solves(self.a @ self.a, "y.npy", self.b)
        self.assertEqual(self.resume(self.chain), [])

    def test_files_that_were_copied_or_are_no_longer_needed(self):
        self.resume(self.chain)
        copy = self.scratch / "copy"
        self.folder = shutil.copytree(self.folder, copy, copy_function=shutil.copyfile)
        self.remove("B.npy")
        self.assertEqual(self.resume(self.chain), [])
        self.put("A.npy", 2 * self.a)
        self.assertEqual(self.resume(self.chain, status="invalid_input"), ["x", "y"])

    def test_a_singular_matrix_is_mended(self):
        self.put("A.npy", 0 * self.a)
        self.resume(self.chain[:1], status="singular")
        self.assertEqual(self.resume(self.chain[:1], status="singular"), [])
        self.put("A.npy", self.a)
        self.assertEqual(self.resume(self.chain[:1]), ["x"])

    def test_options_count_wherever_they_are_given(self):
        own = {**solve("own", "B.npy", "y.npy"), "precision": "native"}
        requests = [{**self.chain[0], "config": self.put("c.toml", "")}, own]
        self.resume(requests)
        self.put("c.toml", "block = 2  # which changes only the rounding")
        self.assertEqual(self.resume(requests, "--memory", "1G", "--no-precheck"), [])
        self.put("c.toml", "trans = 't'")
        self.assertEqual(self.resume(requests, "--no-precheck"), ["x"])
        self.assert_solves(self.a.T, "x.npy", self.b)
        self.assertEqual(self.resume(requests), ["x"])  # with the check that it had skipped
        self.assertEqual(self.resume(requests, "--precision", "mixed"), ["x"])

    def test_a_client_that_uses_the_same_files_for_each_request(self):
        for signs in [1, -1], [1, -1], [-1]:
            client = self.connect(*JOURNAL)
            for sign in signs:
                self.put("B.npy", sign * self.b)
                client.ask(self.chain[0])
                self.assert_solves(self.a, "x.npy", sign * self.b)
            client.close()
            client.job.finish()

    def test_files_that_are_untouched_are_not_read(self):
        size = 2**23
        self.put("A.bin", np.eye(1024).tobytes())
        written = time.monotonic()
        raw = {"matrix": "A.bin", "shape": "1024x1024", "type": "d"}
        request = {"op": "factor", **raw, "output": "A.lu"}
        client = self.connect(*JOURNAL)
        client.job.run_for(written + 2 - time.monotonic())  # until the file's time is trusted
        client.ask(request)
        client.close()
        client.job.finish()

        client = self.connect(*JOURNAL)
        counts = Path(f"/proc/{client.job.pid(0)}/io")
        before = int(counts.read_text().split()[1])
        self.assertTrue(client.ask(request)[0]["replayed"])
        self.assertLess(int(counts.read_text().split()[1]) - before, size / 8)


class FilesThatJobsShare(SystemTest):
    def test_each_matrix_is_factored_into_the_same_file(self):
        requests = []
        for k in range(4):
            matrix = self.put(f"A{k}.npy", self.a + k)
            requests += [
                {"id": f"f{k}", "op": "factor", "matrix": matrix, "output": "w.lu"},
                {"id": f"x{k}", "factors": "w.lu", "rhs": "B.npy", "output": f"x{k}.npy"},
            ]
        self.resume(requests[:5])
        self.assertEqual(self.resume(requests), ["x2", "f3", "x3"])
        self.assertEqual(self.resume(requests), [])
        self.put("A0.npy", -self.a)
        self.remove("x1.npy")
        self.assertEqual(self.resume(requests), ["f0", "x0", "x1", "f3", "x3"])
        for k, a in enumerate([-self.a, self.a + 1, self.a + 2, self.a + 3]):
            self.assert_solves(a, f"x{k}.npy", self.b)
        self.assertEqual(self.resume(requests), [])

    def steps(self, count):
        """Each applies the inverse of A to B twice."""
        return [solve("there", "B.npy", "x.npy"), solve("back", "x.npy", "B.npy")] * count

    def test_steps_that_write_back_to_the_first_input(self):
        self.put("A.npy", 2 * np.eye(8))
        self.resume(self.steps(2))
        self.assertEqual(self.resume(self.steps(3)), ["there", "back"])
        np.testing.assert_array_equal(np.load(self.folder / "B.npy"), self.b / 2**6)
        self.put("B.npy", -self.b)
        self.assertEqual(len(self.resume(self.steps(3))), 6)
        np.testing.assert_array_equal(np.load(self.folder / "B.npy"), -self.b / 2**6)

    def test_no_step_takes_a_later_result_for_its_input(self):
        steps = self.steps(2)
        self.resume(steps)
        stamp = self.stamp("B.npy")
        lost = "B.npy: a later job replaced it"
        middle = {"id": "middle", "matrix": "A.npy", "rhs": "B.npy"}
        for requests, options, phrase in [
            (steps, ["--precision", "mixed"], lost),
            ([{**steps[0], "id": "new"}, *steps[1:]], [], lost),
            ([*steps[:2], middle, *steps[2:]], [], 'on line 2 (id "back"), cannot be made again'),
        ]:
            self.resume(requests, *options, status="invalid_input")
            self.assertIn(phrase, self.outcome.errors[0])
        self.assertIn(lost, self.connect(*JOURNAL).ask(steps[0])[0]["message"])
        self.assertEqual(self.stamp("B.npy"), stamp)


@unittest.skipUnless(HAS_HDF5, "this build has no HDF5")
class Datasets(SystemTest):
    def open(self, name="run.h5"):
        return h5py.File(self.folder / name, "a")

    def test_each_has_a_state_of_its_own(self):
        with self.open() as file:
            file["p"] = self.b
            file.create_dataset("q", data=self.b, chunks=(3,), compression="gzip")
        requests = [solve(name, f"run.h5:/{name}", f"run.h5:/x/{name}") for name in "pq"]
        self.resume(requests)
        with self.open() as file:
            file["notes"] = 1
        self.assertEqual(self.resume(requests), [])
        with self.open() as file:
            file["q"][-1] = 2
        self.assertEqual(self.resume(requests), ["q"])
        with self.open() as file:
            del file["x/p"]
        self.assertEqual(self.resume(requests), ["p"])

    def test_no_entry_of_the_first_release_vouches_for_one(self):
        with self.open() as file:
            file["b"] = self.b
        requests = [solve("file", "B.npy", "x.npy"), solve("dataset", "run.h5:/b", "y.npy")]
        self.resume(requests)
        header, *entries = reports_in(self.journal.read_text())
        for entry in entries:
            del entry["options"], entry["inputs"], entry["outputs"]
        lines = [json.dumps(line, separators=(",", ":")) + "\n" for line in [header, *entries]]
        self.journal.write_text("".join(lines))
        self.assertEqual(self.resume(requests), ["dataset"])
        self.assertEqual(self.resume(requests), [])

    def test_entries_that_lie_in_another_file(self):
        with self.open("home.h5") as file:
            file["b"] = -self.b
        with self.open() as file:
            file["linked"] = h5py.ExternalLink("home.h5", "/b")
            layout = h5py.VirtualLayout((8,), "f8")
            layout[:] = h5py.VirtualSource("home.h5", "b", (8,))
            file.create_virtual_dataset("virtual", layout)
        requests = [solve(name, f"run.h5:/{name}", f"{name}.npy") for name in ("linked", "virtual")]
        time.sleep(2)  # until the files' times are trusted
        self.resume(requests)
        with self.open("home.h5") as file:
            file["b"][:] = self.b
        self.assertEqual(self.resume(requests), ["linked", "virtual"])
        self.assert_solves(self.a, "linked.npy", self.b)


class WrittenByTheFirstRelease(JournalTest):
    """The fixture is what c90ed2e left of `serve jobs.jsonl --journal journal --backend cpu`."""

    def setUp(self):
        super().setUp()
        self.restore()
        self.requests = reports_in((self.folder / "jobs.jsonl").read_text())

    def restore(self):
        """With the times of the files in their order, which git does not keep."""
        shutil.copytree(FIXTURES / "journal-1", self.folder, dirs_exist_ok=True)
        for name in self.files():
            self.date(name, 0)
        for second, name in enumerate(["x", "y", "z", "u", "v", "ill"], 1):
            self.date(f"{name}.mtx", second)
        self.date("journal", 10)

    def date(self, name, second):
        os.utime(self.folder / name, (1e9 + second, 1e9 + second))

    def test_it_opens_whole_and_resumes(self):
        old, reports = self.journal.read_bytes(), self.journalled()
        self.assertEqual(statuses(reports)[-1], ("ill", "ill_conditioned"))
        self.put("late.mtx", np.eye(2))
        self.requests.append({"id": "new", "factors": "f", "rhs": "b.mtx", "output": "new.mtx"})
        resumed = self.serve(self.requests, *JOURNAL, "--replay", status="singular")
        self.assertEqual(resumed[:7], [report | {"replayed": True} for report in reports[:7]])
        ran = [report for report in resumed if "replayed" not in report]
        self.assertEqual([report["id"] for report in ran], ["singular", "absent", "ill", "new"])
        self.assertEqual(statuses(ran)[1], ("absent", "ok"))
        new, z = (read_matrix(self.folder / name) for name in ("new.mtx", "z.mtx"))
        np.testing.assert_allclose(new, z, rtol=1e-14)
        self.assertTrue(self.journal.read_bytes().startswith(old))

        self.assertEqual(self.resume(self.requests, status="singular"), [])
        self.date("K.mtx", 11)  # after the old entries, though before the new ones
        self.assertEqual(self.resume(self.requests, status="singular"), ["keep"])

    def test_its_jobs_are_judged_by_the_times_of_their_files(self):
        finished = self.requests[:4]
        for name, second, ids in [
            ("b.mtx", 1.5, ["plain", "chained"]),  # newer than x, but not than z
            ("t.toml", 11, ["chained"]),
            ("z.mtx", 11, ["use"]),
            ("y.mtx", None, ["chained"]),
        ]:
            with self.subTest(name):
                self.restore()
                self.date(name, second) if second else (self.folder / name).unlink()
                self.assertEqual(self.resume(finished), ids)
        self.restore()
        self.assertEqual(self.resume(finished[:3], "--pivot", "none"), ["plain", "chained", "keep"])

    def test_its_steps_go_on(self):
        steps = self.requests[4:7]
        steps.append({**steps[1], "id": "step 4"})
        self.assertEqual(self.resume(steps), ["step 4"])
        self.assertEqual(self.resume(steps), [])
        a = read_matrix(self.folder / "A.mtx")
        u = read_matrix(self.folder / "u.mtx")
        np.testing.assert_allclose(np.linalg.matrix_power(a, 4) @ u, [[1], [2]])
