"""Runs the tests of tests/e2e, and with --all those of tests/slow too.

Words on the command line keep only the tests whose names hold one of them.
"""

import argparse
import multiprocessing
import os
import sys
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent


def flatten(suite):
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from flatten(item)
        else:
            yield item


def run_one(index):
    result, start = unittest.TestResult(), time.monotonic()
    unittest.TestSuite([TESTS[index]]).run(result)
    problems = [f"{test}\n{text}" for test, text in result.errors + result.failures]
    verdict = "failed" if problems else "skipped" if result.skipped else "passed"
    detail = "\n".join(problems or [reason for _, reason in result.skipped])
    return TESTS[index].id(), verdict, detail, time.monotonic() - start


def outcomes(jobs):
    """Tests marked with support.alone measure rates, so they wait until the machine is theirs."""
    alone = [i for i, test in enumerate(TESTS) if getattr(getattr(test, test._testMethodName), "alone", False)]
    with multiprocessing.get_context("fork").Pool(jobs) as pool:
        yield from pool.imap_unordered(run_one, [i for i in range(len(TESTS)) if i not in alone])
    yield from map(run_one, alone)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("-j", type=int, default=min(len(os.sched_getaffinity(0)), 8), help="tests at once")
    parser.add_argument("--folder", action="append", help="the tests of these folders instead")
    parser.add_argument("--without", action="append", default=[], metavar="WORD", help="leave such tests out")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    for folder in options.folder or (["e2e", "slow"] if options.all else ["e2e"]):
        found = flatten(unittest.TestLoader().discover(str(HERE / folder), top_level_dir=str(HERE)))
        TESTS.extend(test for test in found if any(word in test.id() for word in options.words or [""]))
    TESTS[:] = [test for test in TESTS if not any(word in test.id() for word in options.without)]
    counts = {"passed": 0, "failed": 0, "skipped": 0}
    for name, verdict, detail, seconds in outcomes(options.j):
        counts[verdict] += 1
        print(f"{verdict:7} {seconds:5.1f} s  {name}{': ' + detail if detail else ''}", flush=True)
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] or not TESTS else 0


TESTS = []

if __name__ == "__main__":
    sys.exit(main())
