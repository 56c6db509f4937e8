"""How long a person waits for the report, and how large the recording is."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import peers
import workloads
from harness import PROF, Measure, run, timed_ms


def with_perf(*command: object) -> None:
    run(*peers.PERF_RECORD, *command)
    run(*peers.PERF_REPORT)


def with_gperftools() -> None:
    run("/bin/true", env=peers.gperftools("2.10"))
    run("google-pprof", "--text", "/bin/true", "gperf.out")


def shortest() -> Iterator[Measure]:
    yield Measure("`true`, to the finished report", "ms", "a tenth of perf's, a quarter of gperftools'", {
        "prof": lambda: timed_ms(lambda: run(PROF, "true"), 20),
        "perf record and report": lambda: timed_ms(lambda: with_perf("true")),
        "gperftools 2.10 and pprof": lambda: timed_ms(with_gperftools, 3)})


def after_end_ms(tool: str, command: tuple[str, ...]) -> float:
    stamped = "sh", "-c", '"$@"; date +%s.%N >ended', "-", *command
    if tool == "prof":
        run(PROF, "-u", 1000, *stamped)
    else:
        with_perf(*peers.PERF_WHOLE_STACKS, "-c", 1000000, "-m", "16M", *stamped)
    return (time.time() - float(Path("ended").read_text())) * 1000


def reports() -> Iterator[Measure]:
    for command in workloads.clang(), workloads.NODE:
        yield Measure(f"From the end of {command[0]} to a named report, 1 kHz", "ms", "at most a tenth of perf's", {
            "perf, DWARF stacks": partial(after_end_ms, "perf", command),
            "prof": partial(after_end_ms, "prof", command)})


def saved_kb(path: str, *command: object) -> float:
    run(*command, *workloads.SQLITE)
    return Path(path).stat().st_size / 1000


def recordings() -> Iterator[Measure]:
    perf = *peers.PERF_RECORD, *peers.PERF_WHOLE_STACKS, "-c", 1000000, "-m", "16M"
    yield Measure("The saved recording, about 2 s of sqlite3 at 1 kHz", "KB", "at most 200 KB", {
        "prof": partial(saved_kb, "out.profrec", PROF, "-u", 1000, "-o", "out.profrec"),
        "perf, DWARF stacks": partial(saved_kb, "perf.data", *perf)})
