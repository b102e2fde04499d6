"""What the tests of `lusolve serve` share."""

import json
import os

import numpy as np
from job import BACKEND
from program_test import EXIT_CODES, ProgramTest, scaled_residual

SMALL = {"generate": "random", "n": 8}
JOURNAL = ["--journal", "journal"]


def lines_of(requests):
    """A request that is not a dict stands as it is."""
    return "".join((json.dumps(r) if isinstance(r, dict) else r) + "\n" for r in requests)


def reports_in(text):
    """Without a last line that is still being written."""
    return [json.loads(line) for line in text.split("\n")[:-1]]


def statuses(reports):
    return [(report["id"], report["status"]) for report in reports]


class Client:
    """Feeds a running service through a FIFO, which it holds open until `close`."""

    def __init__(self, job, fifo):
        self.job = job
        self.descriptor = os.open(fifo, os.O_RDWR)
        self.answers = 0
        job.reach(lambda: "ready for requests" in job.text("stderr"), "the start-up")

    def send(self, *requests):
        os.write(self.descriptor, lines_of(requests).encode())
        self.answers += len(requests)

    def ask(self, *requests):
        """Returns the reports of these requests."""
        self.send(*requests)
        self.job.reach(lambda: self.job.text("stdout").count("\n") >= self.answers, "the reports")
        return reports_in(self.job.text("stdout"))[-len(requests) :]

    def close(self):
        if self.descriptor is not None:
            os.close(self.descriptor)
        self.descriptor = None


class ServeTest(ProgramTest):
    def start_serve(self, *arguments, **how):
        return self.start("serve", "--backend", BACKEND, *arguments, **how)

    def serve(self, requests, *arguments, status="ok", **how):
        """Runs a list to its end, and returns the reports."""
        jobs = self.put("jobs.jsonl", lines_of(requests))
        self.outcome = self.start_serve(jobs, *arguments, **how).finish()
        self.assertEqual(self.outcome.code, EXIT_CODES[status], self.outcome.stderr)
        self.assertEqual(len(self.outcome.errors), int(status != "ok"), self.outcome.stderr)
        return reports_in(self.outcome.stdout)

    def assert_refused(self, cases, *arguments, before=(), **how):
        """Serves each (request, status, phrase), after requests that must succeed."""
        requests = [*before, *(request for request, _, _ in cases)]
        reports = self.serve(requests, *arguments, status=cases[0][1], **how)
        expected = [*((r, "ok", "") for r in before), *cases]
        for (request, status, phrase), report in zip(expected, reports, strict=True):
            self.assertEqual(report["status"], status, (request, report["message"]))
            self.assertIn(phrase, report["message"])

    def connect(self, *arguments, **how):
        fifo = self.new_logs() / "requests"
        os.mkfifo(fifo)
        client = Client(self.start_serve(fifo, *arguments, **how), fifo)
        self.addCleanup(client.close)
        return client

    def assert_solves(self, a, output, b):
        self.assertLess(scaled_residual(a, np.load(self.folder / output), b), 16)


class JournalTest(ServeTest):
    def setUp(self):
        super().setUp()
        self.journal = self.folder / "journal"

    def resume(self, requests, *arguments, **how):
        """The ids that a run reports."""
        return [report["id"] for report in self.serve(requests, *JOURNAL, *arguments, **how)]

    def journalled(self, name="journal"):
        return [entry["report"] for entry in reports_in((self.folder / name).read_text())[1:]]

    def stamp(self, name):
        status = (self.folder / name).stat()
        return status.st_ino, status.st_mtime_ns
