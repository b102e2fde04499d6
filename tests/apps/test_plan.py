"""lusolve plan, and the rates that it takes."""

import json
from pathlib import Path

import numpy as np
from job import BACKEND
from program_test import ProgramTest, generated
from test_pivoting import THOROUGH

MACHINES = Path(__file__).resolve().parents[2] / "configs" / "machines"
MACHINE = MACHINES / "h100-nvlink.toml"

LINKS = """gpu = "card.toml"
gpus_per_host = 2
within_host_gb_per_s = 1e6
between_hosts_gb_per_s = {far}
latency_us = 0.001
transfer_share = 0
nccl_memory = "1M"
"""

# Products run at exactly 1 TFLOP/s, and all else takes no time.
IDEAL_CARD = """name = "ideal"
memory = "8G"
overhead = "1M"
copy_gb_per_s = 1e9
[d]
products = [[1, 2000, 2000, 2000]]
panels = [[1e9, 1e-9, 1e-9, 0]]
triangles = [[1e9, 1e-9, 1e-9, 0]]
swaps = [[1e9, 1e-9, 1e-9, 0]]
shuffles = [[1e9, 1e-9, 1e-9, 0]]
"""


class Plan(ProgramTest):
    def run_plan(self, *arguments, machine=MACHINE):
        return self.start("plan", "--machine", machine, *arguments).finish()

    def plan(self, *arguments, **how):
        outcome = self.run_plan(*arguments, "--json", "plan.json", **how)
        self.assertEqual(outcome.code, 0, outcome.stderr)
        self.assertIn("projected", outcome.stdout)
        return json.loads((self.folder / "plan.json").read_text())

    def refused(self, *arguments, **how):
        outcome = self.run_plan(*arguments, "--host-memory", 0, "--json", "plan.json", **how)
        self.assert_error(outcome, "resource", "does not fit")
        plan = json.loads((self.folder / "plan.json").read_text())
        self.assertFalse(plan["fits"])
        self.assertGreater(plan["memory"]["needed"], plan["memory"]["available"])
        return plan | {"error": outcome.errors[0]}

    def ideal(self, far=1e6):
        self.put("card.toml", IDEAL_CARD)
        return self.put("machine.toml", LINKS.format(far=far))

    def test_a_host_holds_more_and_its_link_sets_the_pace(self):
        """A takes 29.8 GiB, and the card has 8."""
        self.put("card.toml", IDEAL_CARD)
        host = LINKS.format(far=1e6) + 'host_memory = "64G"\nhost_link_gb_per_s = {}\n'
        fast, slow = (
            self.plan("-n", 63246, machine=self.put("machine.toml", host.format(link)))
            for link in (1e6, 0.01)
        )
        self.assertTrue(fast["streamed"])
        self.assertEqual((fast["memory"]["matrix"], fast["least_gpus"]), (0, 5))
        self.assertLess(fast["memory"]["workspace"], 0.9 * 8 * 2**30)
        self.assertAlmostEqual(8 * fast["largest_streamed_n"] ** 2 / 2**36, 0.95, delta=0.001)
        self.assertAlmostEqual(fast["tflops"], 1, delta=0.05)
        loading = slow["traffic"]["bytes_loaded"][0] / 1e7
        self.assertTrue(loading < slow["seconds"] < 1.5 * loading, (loading, slow))

        outcome = self.run_plan("-n", 1e5, machine="machine.toml")
        self.assert_error(outcome, "resource", f"largest n is {fast['largest_streamed_n']}")

    def test_an_ideal_machine_takes_as_long_as_its_arithmetic(self):
        for gpus in (1, 4):
            plan = self.plan("-n", 30000, "--gpus", gpus, "--block", 128, machine=self.ideal())
            self.assertAlmostEqual(plan["tflops"] / gpus, 1, delta=0.02)

    def test_a_slow_network_sets_the_pace(self):
        plan = self.plan("-n", 20000, "--grid", "1x4", machine=self.ideal(far=1e-3))
        half_of_a = 20000**2 * 8 / 2
        self.assertAlmostEqual(plan["seconds"] / (half_of_a / 1e6), 1, delta=0.05)
        shared = plan["transfers"]["share panel"]
        self.assertLess(shared["hidden"], 0.01 * shared["seconds"])

    def test_the_traffic_of_each_of_sixteen_ranks_is_within_two_percent_of_the_plan(self):
        """It is not exact, since the plan's pivots are random."""
        if BACKEND != "cpu":
            self.skipTest("sixteen ranks are too many for one GPU")
        for rule in ("partial", "tournament") if THOROUGH else ("partial",):
            options = ["--block", 32, "--pivot", rule]
            planned = self.plan("-n", 1024, "--grid", "4x4", *options)["traffic"]
            moved = self.solve(*generated(1024), *options, grid="4x4").report["traffic"]["factor"]
            for count in ("bytes_sent", "bytes_received", "collectives"):
                print(rule, count, abs(np.divide(planned[count], moved[count]) - 1).max())
                np.testing.assert_allclose(planned[count], moved[count], rtol=0.02, err_msg=count)

    def test_the_largest_order_fits_and_the_next_does_not(self):
        machine = self.ideal()
        plan = self.plan("--gpus", 2, machine=machine)
        self.assertEqual(plan["n"], plan["largest_n"])
        needed = plan["memory"]["matrix"] + plan["memory"]["workspace"]
        self.assertTrue(0.97 * 2**33 < needed < 2**33, needed)
        self.assertEqual(plan["fitted"], [])

        def with_order(n):
            return ["--gpus", 2, "-n", n]

        self.assertEqual(
            self.plan(*with_order(plan["n"] + 1), machine=machine)["fitted"], ["block"]
        )
        largest = plan["largest_fitted"]
        fitted = self.plan(*with_order(largest["n"]), machine=machine)
        self.assertEqual({key: fitted[key] for key in largest}, largest)
        refused = self.refused(*with_order(largest["n"] + 1), machine=machine)
        self.assertIn(f"the largest n is {largest['n']}", refused["error"])
        self.assertEqual(refused["least_gpus"], 3)

    def test_a_smaller_block_comes_before_a_tournament(self):
        job = ["-n", "3e5", "--type", "z", "--gpus", 20]
        for fixed, chosen in [
            ([], [512, "partial", ["block"]]),
            (["--block", 1024, "--grid", "4x5"], [1024, "tournament", ["pivot"]]),
        ]:
            plan = self.plan(*job, *fixed)
            self.assertEqual([plan[key] for key in ("block", "pivot", "fitted")], chosen)
        self.refused(*job, "--block", 1024, "--pivot", "partial")

    def test_the_memory_and_the_gpus_that_a_refusal_names_are_the_least(self):
        how = {"machine": self.ideal()}
        job = ["-n", 20000, "--nrhs", 500]
        plan = self.refused(*job, "--gpus", 4, "--memory", "300M", **how)
        least, needed = plan["least_gpus"], plan["memory"]["needed"]
        self.assertIn(f"GPUs that hold it is {least}", plan["error"])
        self.plan(*job, "--gpus", least, "--memory", "300M", **how)
        self.refused(*job, "--gpus", least - 1, "--memory", "300M", **how)
        self.plan(*job, "--gpus", 4, "--memory", needed, **how)
        self.refused(*job, "--gpus", 4, "--memory", needed - 1, **how)

    def test_a_job_past_any_machine_is_refused_at_once(self):
        plan = self.refused("-n", "1e18", machine=self.ideal())
        self.assertIsNone(plan["least_gpus"])
        self.assertIn("not even 1024 GPUs", plan["error"])
        self.assertAlmostEqual(plan["memory"]["matrix"] / 8e36, 1)

    def test_right_hand_sides_take_their_room(self):
        one, many = (self.plan("--nrhs", k, machine=self.ideal()) for k in (1, 10000))
        self.assertLess(many["n"], 0.8 * one["n"])
        two_matrices = 2 * many["n"] * 10000 * 8
        self.assertAlmostEqual(many["memory"]["right_hand_sides"] / two_matrices, 1, delta=0.01)

    def test_mixed_precision_needs_half_a_matrix_more_or_falls_back(self):
        how = {"machine": MACHINES / "h200-nvlink.toml"}
        mixed = self.plan("--precision", "mixed", **how)
        n, memory = mixed["n"], mixed["memory"]
        self.assertEqual((mixed["largest_mixed_n"], mixed["fallback"]), (n, None))
        self.assertTrue(0.5 < memory["workspace"] / memory["matrix"] < 0.6, memory)
        larger = self.plan("--precision", "mixed", "-n", n + 1, **how)
        self.assertIn("no room", larger["fallback"])
        seconds = [
            self.plan("--precision", precision, "-n", 60000, **how)["seconds"]
            for precision in ("mixed", "native")
        ]
        self.assertLess(seconds[0], 0.8 * seconds[1])
        many = self.plan("--precision", "mixed", "-n", 20000, "--nrhs", 1000)
        self.assertIn("right-hand sides", many["fallback"])
        self.assertIsNone(self.plan("--precision", "mixed", "-n", 20000)["fallback"])

    def test_every_machine_file_loads(self):
        machines = sorted(MACHINES.glob("*.toml"))
        self.assertIn(MACHINE, machines)
        for machine in machines:
            plan = self.plan("-n", 40000, "--type", "z", "--gpus", 16, machine=machine)
            self.assertEqual(plan["grid"], "4x4")

    def test_measured_rates_make_a_machine(self):
        measured = self.start("rates", "-n", 2048, "--type", "d", "-o", "card.toml").finish()
        self.assertEqual(measured.code, 0, measured.stderr)
        machine = self.put("machine.toml", LINKS.format(far=1))
        self.assertGreater(self.plan("-n", 4000, machine=machine)["seconds"], 0)
        outcome = self.run_plan("--type", "z", machine=machine)
        self.assert_error(outcome, "invalid_input", "no rates for type z")

    def test_a_bad_machine_is_refused_with_its_line(self):
        links = LINKS.format(far=1)
        for machine, card, phrase in [
            (links + "colour = 1\n", IDEAL_CARD, "machine.toml:8: unknown key 'colour'"),
            (LINKS.format(far=0), IDEAL_CARD, "machine.toml:4: between_hosts_gb_per_s: expected"),
            (links.replace("latency_us", "latency"), IDEAL_CARD, "did you mean 'latency_us'?"),
            (links.replace("= 2", "= 2.5"), IDEAL_CARD, "gpus_per_host: expected a whole number"),
            (links.replace("latency_us", "#"), IDEAL_CARD, "'latency_us' is missing"),
            (links, IDEAL_CARD.replace(", 2000]]", "]]"), "card.toml:6: products: expected"),
        ]:
            with self.subTest(phrase):
                self.put("card.toml", card)
                outcome = self.run_plan(machine=self.put("machine.toml", machine))
                self.assert_error(outcome, "invalid_input", phrase)

    def test_too_much_is_refused(self):
        self.assert_error(self.run_plan("--gpus", 10**6), "invalid_input", "at most 1024 GPUs")
        self.assert_error(self.run_plan("--gpus", 6, "--grid", "2x2"), "invalid_input", "2x2")

    def test_a_job_too_long_to_rehearse_has_its_memory_and_no_time(self):
        outcome = self.run_plan("--gpus", 1024, "--json", "plan.json")
        self.assertEqual(outcome.code, 0, outcome.stderr)
        self.assertIn("too many steps", outcome.stderr)
        self.assertNotIn("projected", outcome.stdout)
        plan = json.loads((self.folder / "plan.json").read_text())
        self.assertIsNone(plan["seconds"])
        rows, columns = (plan["n"] / int(side) for side in plan["grid"].split("x"))
        most = (rows + plan["block"]) * (columns + plan["block"])
        self.assertTrue(rows * columns <= plan["memory"]["matrix"] / 8 <= most, plan)

    def test_a_process_row_may_be_long(self):
        plan = self.plan("-n", 67 * 64 * 4, "--grid", "1x67", "--block", 64, machine=self.ideal())
        half_of_a = plan["n"] ** 2 * 8 / 2
        np.testing.assert_allclose(plan["traffic"]["bytes_received"], half_of_a, rtol=0.05)

    def test_it_does_not_write_over_the_rates(self):
        for option in "--json", "--report":
            outcome = self.run_plan(option, "card.toml", machine=self.ideal())
            self.assert_error(outcome, "invalid_input", "overwrite")
            self.assertEqual((self.folder / "card.toml").read_text(), IDEAL_CARD)
