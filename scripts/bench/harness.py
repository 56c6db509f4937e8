"""What the measures share: building and running things, interleaved rounds, and the table."""

import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("PROF_BUILD", "build")
PROF = BUILD / "prof"
PROGRAMS = Path(__file__).resolve().parent / "programs"

ANY_STATUS = "sh", "-c", '"$@"; true', "-"

Contenders = Mapping[str, Callable[[], float]]


class Unavailable(Exception):
    """A tool is missing, or refuses to run."""


def run(*command: object, env: Mapping[str, object] | None = None) -> str:
    """Returns stdout and stderr together."""
    settings = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    try:
        done = subprocess.run(list(map(str, command)), env=settings, text=True, errors="replace",
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        raise Unavailable(f"missing: {command[0]}") from error
    if done.returncode:
        raise Unavailable(f"refused: {(done.stdout.strip().splitlines() or [str(done.returncode)])[0][:70]}")
    return done.stdout


def timed_ms(action: Callable[[], object], times: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(times):
        action()
    return (time.perf_counter() - start) * 1000 / times


def figure(pattern: str, text: str) -> float:
    match = re.search(pattern, text, re.MULTILINE)
    if not match:
        raise Unavailable(f"printed no {pattern!r}: {text[-80:]!r}")
    return float(match[1].replace(",", ""))


def build(source: Path | str, *flags: str, name: str = "") -> Path:
    """Optimised, and without frame pointers, into the working directory."""
    target = Path(name or Path(source).stem).resolve()
    if not target.exists():
        run("gcc", "-O2", "-fomit-frame-pointer", "-pthread", "-D_GNU_SOURCE", f"-I{ROOT}", PROGRAMS / source, *flags,
            "-ldl", "-o", target)
    return target


@dataclass
class Measure:
    """The first contender is what the others are compared with: as a ratio, or if `subtract`, a difference."""

    title: str
    unit: str
    goal: str
    contenders: Contenders
    subtract: bool = False
    compare: bool = True

    def report(self, rounds: int) -> None:
        values: dict[str, list[float]] = {name: [] for name in self.contenders}
        problems: dict[str, str] = {}
        for _ in range(rounds):
            for name, contender in self.contenders.items():
                try:
                    if name not in problems:
                        values[name].append(contender())
                except Unavailable as problem:
                    problems[name] = str(problem)
        print(f"\n{self.title}" + (f"  (goal: {self.goal})" if self.goal else ""))
        first = next(iter(values))
        base = statistics.median(values[first]) if first not in problems else None
        for name, found in values.items():
            if name in problems:
                print(f"  {name:34} {problems[name]}")
                continue
            middle = statistics.median(found)
            compared = "" if name == first or not base or not self.compare else \
                f"{middle - base:+.2f} {self.unit}" if self.subtract else f"{middle / base:.3f} times"
            spread = f"({min(found):.2f} to {max(found):.2f})"
            print(f"  {name:34} {middle:10.2f} {self.unit:3} {spread:26} {compared}", flush=True)
