"""Ten times the job in one respect must cost at most ten times as much; and known shares must come out right."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import ANY_STATUS, PROF, ROOT, Measure, build, figure, run


def libraries(count: int) -> list[Path]:
    return [build("shapes.c", "-shared", "-fPIC", "-DLIBRARY", f"-Wl,--build-id=0x{n:08x}", name=f"lib{n}.so")
            for n in range(count)]


def costs(ms: int = 300, threads: int = 1, depth: int = 32, paths: int = 1, modules: int = 0) -> tuple[float, float]:
    """The CPU time that profiling adds, in the handler and in prof, and the memory that it adds to both."""
    command = build("shapes.c"), ms, threads, depth, paths, *libraries(modules)
    probe = "sh", "-c", '"$@" >job; kill -USR1 $PPID; until [ -s out.txt ]; do sleep 0.01; done; ' \
        'grep VmHWM /proc/$PPID/status; echo "ran $(cut -d" " -f1 /proc/$PPID/schedstat)"', "-"
    Path("out.txt").unlink(missing_ok=True)
    output = run(PROF, "-u", 100, "-o", "out.txt", *probe, *command)
    report, resident = Path("out.txt").read_text(), r"(\d+) KB resident"
    handler_ms = figure(r"mean cost ([\d.]+) us", report) * figure(r"([\d,]+) samples", report) / 1000
    added_kb = figure(resident, Path("job").read_text()) - figure(resident, run(*command))
    return handler_ms + figure(r"ran (\d+)", output) / 1e6, added_kb + figure(r"VmHWM:\s+(\d+)", output)


def growth_with(respect: str, size: int, **rest: int) -> Iterator[Measure]:
    memories: dict[int, list[float]] = {size: [], 10 * size: []}

    def time_ms(amount: int) -> float:
        spent_ms, memory_kb = costs(**{**rest, respect: amount})
        memories[amount].append(memory_kb)
        return spent_ms

    goal = "at most 10 times"
    yield Measure(f"Growth of prof's CPU time with {respect}, 10 kHz", "ms", goal, {
        f"{amount} {respect}": partial(time_ms, amount) for amount in memories})
    if all(memories.values()):
        yield Measure("... and of its memory, in the same runs", "KB", goal, {
            f"{amount} {respect}": found.pop for amount, found in memories.items()})


def growth() -> Iterator[Measure]:
    yield from growth_with("ms", 300)
    yield from growth_with("threads", 20, ms=1000)
    yield from growth_with("depth", 200)
    yield from growth_with("modules", 20)
    yield from growth_with("paths", 1000, ms=2000)


def error_in_sigmas(case: str, function: str, truth: float, interval_us: int) -> float:
    program = build(ROOT / f"tests/programs/cases/{case}.c")
    report = run(*ANY_STATUS, PROF, "-u", interval_us, "-o", "out.folded", "-o", "-", program)
    rows = [(line.split(";"), int(line.split()[-1])) for line in Path("out.folded").read_text().splitlines()]
    share = sum(weight for frames, weight in rows if any(frame.startswith(function) for frame in frames)) / \
        sum(weight for frames, weight in rows if "main" in frames)
    return abs(share - truth) / math.sqrt(truth * (1 - truth) / figure(r"([\d,]+) samples", report))


def accuracy() -> Iterator[Measure]:
    yield Measure("Error of a known share, in standard errors of that many random samples", "", "mostly under 2", {
        "75%, at 100 Hz": partial(error_in_sigmas, "split", "hot_a", 0.75, 10000),
        "75%, at 1 kHz": partial(error_in_sigmas, "split", "hot_a", 0.75, 1000),
        "30% of every 1 ms, at 1 kHz": partial(error_in_sigmas, "in_step", "first_part", 0.3, 1000),
        "30% of every 1 ms, at 4 kHz": partial(error_in_sigmas, "in_step", "first_part", 0.3, 250),
        "30% of every 1 ms, at 100 Hz": partial(error_in_sigmas, "in_step", "first_part", 0.3, 10000)},
        compare=False)
