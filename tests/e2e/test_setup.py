"""What a new user meets before there is a prof: missing packages, and a missing compiler."""

import os

import support
from support import ROOT

NOISY_APT = """
    echo "$*" >>calls; echo "Unpacking"; echo "debconf: a warning" >&2
    [ "$1" != "$FAILING_STEP" ]
"""


class Setup(support.TestCase):
    def install_packages(self, *groups, failing_step="", status=0):
        """With stand-ins for the system's tools, by which only gcc is installed."""
        stand_ins = {"apt-get": NOISY_APT, "sudo": 'exec "$@"',
                     "dpkg-query": '[ "$4" = gcc ] && echo "install ok installed"'}
        for name, script in stand_ins.items():
            (self.folder / name).write_text(f"#!/bin/sh\n{script}")
            (self.folder / name).chmod(0o755)
        env = {"PATH": f"{self.folder}:{os.environ['PATH']}", "FAILING_STEP": failing_step}
        return self.run_command([ROOT / "scripts/install-packages", *groups], env=env, status=status)

    def test_installing_prints_one_line(self):
        done = self.install_packages("build", "bench", "test")
        self.assertRegex(done.stdout + done.stderr, r"\AInstalling: .*\n\Z")
        asked_for = (self.folder / "calls").read_text().split()
        self.assertEqual([asked_for.count(name) for name in ("gcc", "binutils", "python3")], [0, 1, 1])

    def test_a_failure_shows_what_apt_said(self):
        for step in "update", "install":
            done = self.install_packages("build", failing_step=step, status=1)
            self.assertRegex(done.stderr, rf"Unpacking\ndebconf: a warning\napt-get {step} failed.* binutils")

    def test_only_a_build_complains_of_a_missing_compiler(self):
        make = ["make", "-s", "-C", ROOT, "CC=absent-cc", f"BUILD={self.folder}/build"]
        self.assertEqual(self.run_command([*make, "clean"]).stderr, "")
        self.assertIn("install-packages build", self.run_command(make, status=2).stderr)
