"""Alternates two chains of 30 calls, a0;a1;... and b0;b1;..., thousands of times a second. Their frames have
the same sizes, so they lie at the same addresses. With "steady" it stays at the end of one.

usage: chains.py CPU_SECONDS [steady]
"""

import sys
import time

DEPTH = 30

for chain in "ab":
    for level in range(DEPTH - 1):
        exec(f"def {chain}{level}(count):\n    return {chain}{level + 1}(count)")
    exec(f"def {chain}{DEPTH - 1}(count):\n    while count:\n        count -= 1")


def main(seconds, count):
    chains = globals()["a0"], globals()["b0"]
    print("ready", flush=True)
    rounds, start = 0, time.monotonic()
    while time.process_time() < seconds:
        # Reading the CPU clock invites preemption, so it must be rare.
        end = time.monotonic() + 0.05
        while time.monotonic() < end:
            chains[0](count)
            chains[1](count)
            rounds += 1
    print(rounds / (time.monotonic() - start))


main(float(sys.argv[1]), 500000 if "steady" in sys.argv else 500)
