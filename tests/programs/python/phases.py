"""Takes turns at json, re and zlib work, and prints the share of its CPU time that each had.

usage: phases.py SECONDS
"""

import json
import re
import sys
import time
import zlib

ROWS = [{"id": i, "name": f"row {i * 7919}", "tags": ["x", "y", i / 3]} for i in range(1500)]
TEXT = json.dumps(ROWS)
PATTERN = re.compile(r"(\w+)\W+(\d+)\d\b")


def json_phase():
    for _ in range(6):
        json.loads(json.dumps(ROWS))


def re_phase():
    for _ in range(2):
        PATTERN.findall(TEXT)


def zlib_phase():
    zlib.compress(TEXT.encode() * 6, 9)


spent = dict.fromkeys([json_phase, re_phase, zlib_phase], 0.0)
while sum(spent.values()) < float(sys.argv[1]):
    for phase in spent:
        start = time.thread_time()
        phase()
        spent[phase] += time.thread_time() - start
print(json.dumps({phase.__name__: 100 * seconds / sum(spent.values()) for phase, seconds in spent.items()}))
