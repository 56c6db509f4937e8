"""usage: stolen.py SECONDS HERTZ. As stolen.c, for a Python program 30 calls deep."""

import sys
import time


def spin(seconds: float) -> list[int]:
    pauses = []
    clock = time.perf_counter_ns
    last = clock()
    end = last + int(seconds * 1e9)
    while last < end:
        now = clock()
        if 2000 < now - last < 3_000_000:
            pauses.append(now - last)
        last = now
    return pauses


def descend(depth: int, seconds: float) -> list[int]:
    return descend(depth - 1, seconds) if depth else spin(seconds)


if __name__ == "__main__":
    length_s, hertz = float(sys.argv[1]), float(sys.argv[2])
    descend(30, 0.5)  # while the profiler finds its feet
    longest = sorted(descend(30, length_s), reverse=True)
    print(f"{longest[int(length_s * hertz / 2)] / 1000:.2f} us a sample")
