"""How a job is timed, and how its memory is measured."""

import re
import subprocess
import sys
import time
import tracemalloc

import numpy as np

import rocstrata

# The kernel's own high-water mark; a child's rusage would count its parent's memory too.
PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()));"


def finished(result):
    """A report makes its data tables and its words when they are first used, so use both."""
    if isinstance(result, rocstrata.Report):
        return result.tables, result.findings
    return result


def race(ours, baseline, repeats=7, clock=time.perf_counter):
    """The best time of each, taking turns so that both see the same machine."""
    times = np.empty((repeats, 2))
    for row in times:
        for i, job in enumerate((ours, baseline)):
            start = clock()
            finished(job())
            row[i] = clock() - start
    return times.min(axis=0)


def process(code, *arguments):
    """Run Python code, and return its peak memory in MB."""
    command = [sys.executable, "-c", PEAK + code, *map(str, arguments)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return int(re.search(r"VmHWM:\s+(\d+)", output)[1]) / 1024


def command(*arguments):
    return process("from rocstrata.cli import main; main()", *arguments)


def in_process(function, *arguments):
    name = function.__name__
    return process(f"from {function.__module__} import {name}; {name}(*{arguments!r})")


def allocated(job):
    """The most MB that a job holds at once, beyond what is there before it."""
    tracemalloc.start()
    finished(job())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20
