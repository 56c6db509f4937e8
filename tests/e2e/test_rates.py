"""Rates above the kernel's tick, and crowds of threads and processes."""

import re

import support
from support import PROF, Stacks, compile_program


def samples_in(report):
    return int(re.search(r"([\d,]+) samples", report)[1].replace(",", ""))


class Rates(support.TestCase):
    @support.alone
    def test_high_rates_are_really_taken(self):
        """Not those at which the signals alone take two fifths of this host's time: prof may back off from them."""
        shortest_us = 2.5 * float(self.run_command([compile_program("signal_cost.c")]).stdout)
        for interval_us in [1000, *(us for us in (200, 100, 50) if us >= shortest_us)]:
            with self.subTest(interval_us):
                command = [compile_program("locked_down.c"), PROF, "-u", interval_us, compile_program("busy.c"), 500]
                report = self.run_command(command).stderr
                self.assertGreater(samples_in(report), 0.9 * 500000 / interval_us, report)

    def test_impossible_rate_is_backed_off(self):
        for clock in "-0", "-2":
            done = self.prof(clock, "-u", 1, "-o", "out.folded", "-o", "--", compile_program("cases/deep_stack.c"))
            self.assertEqual(done.stdout, "2500\n")
            self.assertIn("backed off", done.stderr)
            self.assertGreater(Stacks.read(self.folder / "out.folded").weight("bottom"), 200000)

    def test_a_sample_that_outlasts_the_interval_leaves_the_program_time(self):
        for options in ("-u", 100), ("-u", 1000), ("-2", "-u", 1000), ("-1", "-u", 1000):
            stacks = self.folded(*options, compile_program("costly_stack.c"), timeout=20)
            self.assertGreater(stacks.share("descend;bottom"), 40, options)

    def test_large_process_forks_at_the_highest_rate(self):
        """A fork starts again after each signal, so it would never end."""
        self.assert_at_least(self.folded("-2", "-u", 1, compile_program("crowd.c"), "fork", 128), "main", 50)

    def test_idle_threads_are_in_the_report_and_left_alone(self):
        for way, wait in ("idle", "idle;pthread_cond_wait"), ("locked", "locked;*mutex_lock*"):
            done = self.prof("-2", "-o", "out.folded", compile_program("crowd.c"), way, 200, 1)
            self.assertGreater(Stacks.read(self.folder / "out.folded").weight(wait), 200 * 90)
            self.assertLess(float(done.stdout), 0.2)
