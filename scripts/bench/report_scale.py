#!/usr/bin/env python3
"""Measures `prof -i` on a million samples and on ten million: time and peak memory, for each kind of input.

The goals are 2 seconds and 200 MB for a million, and at most twelve times as long for ten times as many.
Times are CPU time, which for this one thread reading cached files is the real time on an idle machine.
The status is 1 if one is missed.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
MILLION = 1_000_000
SAMPLES_PER_STACK = 10
FUNCTIONS = 5000
MOST_SECONDS, MOST_MEGABYTES, MOST_GROWTH = 2.0, 200.0, 12.0
CASES = [("stacks", "txt"), ("folded", "txt"), ("profrec", "txt"), ("profrec", "folded"), ("profrec", "html"),
         ("profrec", "pb.gz"), ("profrec", "svg")]


def make_stacks(count: int, chance: random.Random) -> list[list[str]]:
    """Distinct stacks, root first, about 30 deep. As in real programs, they differ near the leaf."""
    names = [f"app::part{number % 97}::work{number}" for number in range(FUNCTIONS)]
    stacks = [["_start", "main", *chance.choices(names, k=28)]]
    while len(stacks) < count:
        other = chance.choice(stacks)
        kept = max(2, min(len(other), 40) - chance.randint(1, 5))
        stacks.append(other[:kept] + chance.choices(names, k=chance.randint(1, 5)))
    return stacks


def write_inputs(prof: Path, base: Path, samples: int) -> None:
    chance = random.Random(1)
    stacks = make_stacks(samples // SAMPLES_PER_STACK, chance)
    picks = chance.choices(range(len(stacks)), k=samples)
    with base.with_suffix(".stacks").open("w") as file:
        file.writelines(" < ".join(reversed(stacks[pick])) + "\n" for pick in picks)
    with base.with_suffix(".folded").open("w") as file:
        file.writelines(f"{';'.join(stacks[pick])} {weight}\n" for pick, weight in Counter(picks).items())
    subprocess.run([prof, "-i", base.with_suffix(".folded"), "-o", base.with_suffix(".profrec")], check=True)


def measure(command: list[Path | str], rounds: int) -> tuple[float, float]:
    """The median of the seconds, and the peak of the resident megabytes."""
    seconds, megabytes = [], 0.0
    for _ in range(rounds):
        process = subprocess.Popen(command)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{command} failed")
        seconds.append(usage.ru_utime + usage.ru_stime)
        megabytes = max(megabytes, usage.ru_maxrss * 1024 / 1e6)
    return statistics.median(seconds), megabytes


def generate(prof: Path, base: Path, samples: int) -> None:
    """In a child, since a command's peak memory starts at that of the process which started it."""
    child = os.fork()
    if not child:
        write_inputs(prof, base, samples)
        os._exit(0)
    if os.waitpid(child, 0)[1]:
        sys.exit("could not write the inputs")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prof", type=Path, default=ROOT / "build/prof")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--million-only", action="store_true",
                        help="leave out ten million, which need 8 GB of disk")
    options = parser.parse_args()
    results: dict[tuple[str, str], list[tuple[float, float]]] = {case: [] for case in CASES}
    for samples in [MILLION] if options.million_only else [MILLION, 10 * MILLION]:
        with tempfile.TemporaryDirectory() as folder:
            base = Path(folder) / "input"
            generate(options.prof, base, samples)
            for source, target in CASES:
                command = [options.prof, "-i", f"{base}.{source}", "-o", f"{folder}/report.{target}"]
                results[source, target].append(measure(command, options.rounds))
    all_met = True
    print(f"{'input':8} {'report':7} {'million':>18} {'ten million':>18} {'growth':>7}")
    for (source, target), figures in results.items():
        (seconds, megabytes), growth = figures[0], figures[-1][0] / figures[0][0]
        met = seconds < MOST_SECONDS and megabytes < MOST_MEGABYTES and growth <= MOST_GROWTH
        all_met &= met
        cells = " ".join(f"{spent:7.2f} s {peak:5.0f} MB" for spent, peak in figures)
        cells += f" {growth:7.1f}" if len(figures) > 1 else ""
        print(f"{source:8} {target:7} {cells}{'' if met else '  missed'}")
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
