#!/usr/bin/env python3
"""Measures `prof -i` on a million samples and on ten million: CPU time and peak memory, case by case.

The goals are 2 seconds and 200 MB for a million, and at most twelve times as much for ten times as many.
The status is 1 if one is missed. Text input comes through a pipe and reports go to /dev/null, so the disk
plays no part.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import PROF, build

MILLION = 1_000_000
SMALL_RUNS = 5  # for each of the large job: a single short run is at the mercy of the machine
MOST_SECONDS, MOST_MEGABYTES, MOST_GROWTH = 2.0, 200.0, 12.0
CASES = ["stacks-text", "folded-text", "profrec-text", "profrec-folded", "profrec-html", "profrec-pprof",
         "profrec-svg"]


@dataclass
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.megabytes:5.0f} MB"


def run_prof(*arguments: Path | str, stdin: int = subprocess.DEVNULL) -> Cost:
    process = subprocess.Popen([PROF, *arguments], stdin=stdin)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{process.args!r} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def run_prof_on_text(source: str, samples: int, *arguments: Path | str) -> Cost:
    with subprocess.Popen([build("many_stacks.c"), source, str(samples)], stdout=subprocess.PIPE) as writer:
        assert writer.stdout
        cost = run_prof("-i", "-", *arguments, stdin=writer.stdout.fileno())
    if writer.returncode:
        sys.exit(f"{writer.args!r} failed")
    return cost


def measure(case: str, samples: int) -> Cost:
    source, report = case.split("-")
    output = "-f", report, "-o", os.devnull
    if source != "profrec":
        return run_prof_on_text(source, samples, *output)
    saved = Path(f"{samples}.profrec")
    if not saved.exists():
        run_prof_on_text("folded", samples, "-o", saved)
    return run_prof("-i", saved, *output)


def mean_cost(case: str, samples: int, runs: int) -> Cost:
    costs = [measure(case, samples) for _ in range(runs)]
    return Cost(statistics.mean(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def report_case(case: str, rounds: int) -> bool:
    """Prints a row as its figures come, and returns whether they meet the goals."""
    print(f"{case:15}", end="", flush=True)
    small = mean_cost(case, MILLION, SMALL_RUNS * rounds)
    print(small, end="", flush=True)
    large = mean_cost(case, 10 * MILLION, rounds)
    time_growth, memory_growth = large.seconds / small.seconds, large.megabytes / small.megabytes
    met = (small.seconds < MOST_SECONDS and small.megabytes < MOST_MEGABYTES
           and max(time_growth, memory_growth) <= MOST_GROWTH)
    print(f"{large} {time_growth:7.1f} {memory_growth:7.1f}{'' if met else '  missed'}", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1, help="runs of the large job, whose mean counts")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"only these: {', '.join(CASES)}")
    options = parser.parse_args()
    for unknown in set(options.cases) - set(CASES):
        parser.error(f"no case {unknown}")
    print(f"{'input-report':15}{'a million':>18}{'ten million':>18} {'x time':>7} {'x peak':>7}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        met = [report_case(case, options.rounds) for case in options.cases or CASES]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
