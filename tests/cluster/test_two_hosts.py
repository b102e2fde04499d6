"""Solves over TCP between the hosts of scripts/with-two-hosts, which must run this suite."""

import os
import re
import socket
import subprocess
import time
from pathlib import Path
from unittest import mock

from processes import live_processes
from program_test import ProgramTest, generated, read_matrix, scaled_residual

TIMEOUT = 3
HOSTS = {
    "slot": ["node1", "node1", "node2", "node2"],
    "node": ["node1", "node2", "node1", "node2"],
}


def setUpModule():
    # These tests take links down, which they may do only to their own.
    assert socket.gethostname() == "node1" and Path("/run/node2/pid").exists(), __doc__


def on_node2(line):
    subprocess.run(["on-host", "node2", line], check=True)


def bytes_on_data_link():
    """Received by node1."""
    return int(re.search(r" data: *(\d+)", Path("/proc/net/dev").read_text())[1])


class TwoHosts(ProgramTest):
    def start_on_both(self, mapping, *arguments):
        """Starts a 2x2 solve with its ranks dealt by `mapping`. Each notes its host."""
        self.processes_before = live_processes()
        self.bytes_before = bytes_on_data_link()
        settings = {
            "OMPI_MCA_plm": "rsh",
            "OMPI_MCA_orte_default_dash_host": "node1:2,node2:2",
            "OMPI_MCA_rmaps_base_mapping_policy": mapping,
            "OPENBLAS_NUM_THREADS": "1",
        }
        prelude = f'hostname >"{self.scratch}/host.$rank"'
        with mock.patch.dict(os.environ, settings):
            return self.start_solve(*arguments, grid="2x2", prelude=prelude, patient=True)

    def received(self):
        return bytes_on_data_link() - self.bytes_before

    def finish(self, job, mapping):
        outcome = job.finish(60)
        job.wait_until(lambda: live_processes() <= self.processes_before, "all processes to go", 5)
        hosts = [(self.scratch / f"host.{rank}").read_text().strip() for rank in range(4)]
        self.assertEqual(hosts, HOSTS[mapping])
        return outcome

    def check_solves(self, mapping):
        a, b = self.random((300, 300)), self.random((300, 2))
        files = [self.put("A.npy", a), self.put("B.npy", b), "-o", "X.npy"]
        self.assert_solved(self.finish(self.start_on_both(mapping, *files), mapping))
        self.assertLess(scaled_residual(a, read_matrix(self.folder / "X.npy"), b), 1)
        self.assertGreater(self.received(), a.nbytes / 16)

    def cut_data_link(self):
        self.addCleanup(on_node2, "ip link set data up; ip neighbour flush all")
        self.addCleanup(subprocess.run, ["ip", "neighbour", "flush", "all"], check=True)
        on_node2("ip link set data down")
        return time.monotonic()

    def check_cut_in_mid_run(self, mapping):
        self.put("X.npy", "an older output")
        job = self.start_on_both(mapping, *generated(6000), "-o", "X.npy", "--timeout", TIMEOUT)
        job.reach(lambda: self.received() > 4e6, "panels to cross the link")
        cut = self.cut_data_link()
        outcome = self.finish(job, mapping)
        self.assertLess(time.monotonic() - cut, TIMEOUT + 10)
        self.assert_failed(outcome, "rank_lost", "(node2)", "been silent for")
        self.assertEqual(self.files(), ["X.npy"])
        self.assertEqual((self.folder / "X.npy").read_text(), "an older output")

    def test_a_solve_with_ranks_in_blocks(self):
        self.check_solves("slot")

    def test_a_solve_with_ranks_dealt_round_robin(self):
        self.check_solves("node")

    def test_a_cut_with_ranks_in_blocks(self):
        self.check_cut_in_mid_run("slot")

    def test_a_cut_with_ranks_dealt_round_robin(self):
        self.check_cut_in_mid_run("node")
