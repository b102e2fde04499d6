"""Whatever happens to one process, the job ends in bounded time and says why."""

import os
import signal

import numpy as np
from program_test import ProgramTest, generated

# Blocks of one column make this factorization long on any machine.
LONG = [*generated(6000), "--block", 1, "-o", "X.npy"]
TIMEOUT = 3
STUCK_FINALIZE = os.environ.get("LUSOLVE_STUCK_FINALIZE")


class Disagreement(ProgramTest):
    def test_different_arguments(self):
        prelude = '[[ $rank == 2 ]] && set -- "$@" --block 16'
        outcome = self.solve(*generated(50), "--block", 8, grid="2x2", prelude=prelude)
        self.assert_failed(outcome, "invalid_input", "--block is '8' on rank 0", "'16' on rank 2")

    def test_different_subcommands(self):
        outcome = self.solve(
            *generated(50), ranks=2, prelude='[[ $rank == 1 ]] && set -- "$1" info'
        )
        self.assert_failed(outcome, "invalid_input", "'solve' on rank 0", "'info' on rank 1")

    def test_a_task_that_mpi_left_alone(self):
        prelude = "export SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0"
        outcome = self.solve(*generated(50), "-o", "X.npy", prelude=prelude)
        self.assert_failed(outcome, "invalid_input", "started 4 processes", "srun --mpi=pmi")
        self.assertIn("srun offers no PMI", outcome.stderr)
        self.assertEqual(self.files(), [])

    def test_a_usage_error_on_one_rank(self):
        prelude = '[[ $rank == 3 ]] && set -- "$@" --bogus'
        outcome = self.solve(*generated(50), grid="2x2", prelude=prelude)
        self.assert_failed(outcome, "invalid_input", "rank 3 (", "--bogus")

    def solve_with_rank_3_elsewhere(self, *arguments):
        return self.solve(*arguments, grid="2x2", prelude="[[ $rank == 3 ]] && cd elsewhere")

    def test_a_file_that_one_rank_lacks_or_sees_differently(self):
        (self.folder / "elsewhere").mkdir()
        a = self.put("A.mtx", np.eye(3))
        outcome = self.solve_with_rank_3_elsewhere(a)
        self.assert_failed(outcome, "invalid_input", "rank 3 (", "A.mtx: cannot open")
        for other, phrase in [(np.eye(4), "'4x4' on rank 3"), (10 * np.eye(3), "length")]:
            self.put("elsewhere/A.mtx", other)
            self.assert_failed(
                self.solve_with_rank_3_elsewhere(a), "invalid_input", "A.mtx", phrase
            )


class StartUp(ProgramTest):
    OLDER_REPORT = '{"status": "ok"}'
    BROKEN_MPI = "export OMPI_MCA_pml=absent UCX_TLS=absent FI_PROVIDER=absent"

    def solve_after_a_success(self, **how):
        logs = self.new_logs()
        (logs / "report.json").write_text(self.OLDER_REPORT)
        return self.start_solve(*generated(4), "--timeout", 1, logs=logs, **how).finish()

    def test_a_death_in_mpi_init_leaves_no_older_report(self):
        rank_0_never_starts = "[[ $rank == 0 ]] && exec sleep 100"
        for ranks, prelude in [(None, ""), (2, rank_0_never_starts)]:
            outcome = self.solve_after_a_success(
                ranks=ranks, prelude=f"{prelude}\n{self.BROKEN_MPI}"
            )
            self.assertNotEqual(outcome.code, 0)
            self.assertIsNone(outcome.report)

    def test_only_a_report_is_removed_and_only_if_it_is_no_input(self):
        for text, arguments in [(self.OLDER_REPORT, ["file.json"]), ("notes", generated(4))]:
            (self.folder / "file.json").write_text(text)
            outcome = self.solve(*arguments, "--report", "file.json", prelude=self.BROKEN_MPI)
            self.assertNotEqual(outcome.code, 0)
            self.assertEqual(self.files(), ["file.json"])

    def test_a_late_rank_leaves_the_report_of_its_loss(self):
        """Rank 1 starts once rank 0 has given up, and the launcher hears nothing till it dies."""
        prelude = f"""
            if [[ $rank == 0 ]]; then "$@"; touch gave-up; exec sleep 100; fi
            until [[ -e gave-up ]]; do sleep 0.05; done
            {self.BROKEN_MPI}"""
        outcome = self.solve_after_a_success(ranks=2, prelude=prelude)
        self.assertEqual(outcome.report["status"], "rank_lost")

    def test_a_run_without_a_launcher_needs_no_session_folder(self):
        prelude = "export OMPI_MCA_orte_tmpdir_base=/dev/null/absent"
        outcome = self.solve_after_a_success(prelude=prelude)
        self.assertEqual((outcome.code, outcome.report["n"]), (0, 4), outcome.stderr)


class RunningJob(ProgramTest):
    def start_factoring(self, *arguments, **how):
        job = self.start_solve(*LONG, *arguments, grid="2x2", **how)
        job.reach_factorization()
        job.run_for(0.5)
        return job


class Signals(RunningJob):
    def check_interrupts(self, rank, number):
        job = self.start_factoring()
        job.signal_rank(rank, number)
        self.assert_failed(job.finish(5), "interrupted", f"rank {rank} (", number.name)
        self.assertEqual(self.files(), [])

    def test_sigterm(self):
        self.check_interrupts(0, signal.SIGTERM)

    def test_sigint(self):
        self.check_interrupts(1, signal.SIGINT)

    def test_sigusr1(self):
        self.check_interrupts(3, signal.SIGUSR1)

    def test_sigusr1_to_the_launcher(self):
        job = self.start_factoring()
        job.process.send_signal(signal.SIGUSR1)
        self.assert_failed(job.finish(5), "interrupted", "SIGUSR1")

    def test_sigint_without_a_launcher(self):
        job = self.start_solve(*LONG)
        job.reach_factorization()
        job.process.send_signal(signal.SIGINT)
        self.assert_failed(job.finish(5), "interrupted", "SIGINT")

    def test_sigkill_leaves_no_output_and_no_older_report(self):
        logs = self.new_logs()
        (logs / "report.json").write_text('{"status": "ok"}')
        job = self.start_factoring(logs=logs, patient=True)
        job.signal_rank(2, signal.SIGKILL)
        outcome = job.finish(10)
        self.assertNotEqual(outcome.code, 0)
        self.assertTrue(outcome.report is None or outcome.report["status"] != "ok", outcome.report)
        self.assertEqual(self.files(), [])


class Silence(RunningJob):
    def check_stopped(self, rank):
        job = self.start_factoring("--timeout", TIMEOUT)
        job.signal_rank(rank, signal.SIGSTOP)
        self.assert_failed(job.finish(TIMEOUT + 10), "rank_lost", f"rank {rank} (", "silent")
        self.assertEqual(self.files(), [])

    def test_rank_0_is_stopped(self):
        self.check_stopped(0)

    def test_another_rank_is_stopped(self):
        self.check_stopped(2)

    def test_a_pause_within_the_timeout_is_only_a_warning(self):
        job = self.start_factoring("--timeout", 6)
        job.signal_rank(1, signal.SIGSTOP)
        job.reach(lambda: "has waited" in job.text("stderr"), "a warning")
        job.signal_rank(1, signal.SIGCONT)
        job.run_for(4)
        job.signal_rank(0, signal.SIGTERM)
        outcome = job.finish(5)
        self.assert_failed(outcome, "interrupted")
        self.assertRegex(outcome.stderr, r"has waited \d s for rank 1 \(")

    def test_a_rank_that_never_starts_mpi(self):
        prelude = "[[ $rank == 1 ]] && exec sleep 100"
        job = self.start_solve(*generated(4), "--timeout", 1, ranks=3, prelude=prelude)
        self.assert_failed(job.finish(1 + 10), "rank_lost", "MPI did not start")

    def start_with_stuck_finalize(self, export="export"):
        if not STUCK_FINALIZE:
            self.skipTest("the library that CMake builds for it is not named")
        prelude = (
            f'{export} LD_PRELOAD="{STUCK_FINALIZE}" '
            'ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0"'
        )
        arguments = [*generated(4), "-o", "X.npy", "--timeout", 1]
        return self.start_solve(*arguments, ranks=2, prelude=prelude)

    def test_a_teardown_that_sticks_leaves_the_solution(self):
        outcome = self.start_with_stuck_finalize().finish(1 + 20)
        self.assertEqual((outcome.code, outcome.report["status"]), (6, "ok"))
        self.assertEqual(len(outcome.errors), 1, outcome.stderr)
        self.assertIn("MPI did not shut down", outcome.errors[0])
        self.assertEqual(self.files(), ["X.npy"])

    def test_a_rank_that_is_stopped_after_the_report_does_not_hang_the_launcher(self):
        job = self.start_with_stuck_finalize("[[ $rank == 1 ]] && export STOP_IN_FINALIZE=1")
        outcome = job.finish(2 + 25)
        self.assertNotEqual(outcome.code, 0)
        self.assertEqual((outcome.report["status"], self.files()), ("ok", ["X.npy"]))
