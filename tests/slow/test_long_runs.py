"""What must stay small however long a run is."""

import support
from support import Stacks, compile_program


class LongRuns(support.TestCase):
    def check_flat(self, *arguments):
        """The program's memory, prof's memory, the timers and the disk, after a fifth of the run and at its end."""
        done = self.prof("-u", 1000, compile_program("crowd.c"), *arguments, timeout=240)
        early, late = ([int(word) for word in line.split()[:4]] for line in done.stdout.splitlines())
        for before, after, room in zip(early, late, (512, 2048, 0, 256)):
            self.assertLessEqual(after, before + room, done.stdout)

    def test_short_threads(self):
        self.check_flat("threads", 100000)

    def test_short_processes(self):
        self.check_flat("processes", 10000)

    @support.alone
    def test_thousand_idle_threads(self):
        done = self.prof("-2", "-o", "out.folded", compile_program("crowd.c"), "idle", 1000, 10)
        self.assertLess(float(done.stdout), 0.5)
        self.assertGreater(Stacks.read(self.folder / "out.folded").weight("idle"), 1000 * 990)

    def test_two_gigabytes_fork_at_the_highest_rate(self):
        self.assertIn("fork", self.prof("-u", 1, compile_program("crowd.c"), "fork", 2048, timeout=240).stderr)
