"""Declare, time and run benchmarks."""

import logging
import os
import resource
import sys
import time
import warnings
from statistics import median

import pandas as pd

from regulonet._utils.logging import logger

KINDS = ("accuracy", "speed", "memory", "large")


def benchmark(kind):
    """Mark ``measure_<what>(data)`` as a benchmark of one of `KINDS`.

    It returns anything that makes a DataFrame. Columns ``peer_seconds`` and ``regulonet_seconds`` gain their ratio.
    If it returns a string instead, that describes a job, and the peak memory of its process is reported.
    """

    def mark(function):
        function.benchmark_kind = kind
        return function

    return mark


def get_child_cpu_time():
    """Return the CPU seconds of finished subprocesses, as a `clock` for `time_job`."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_job(job, repeats=3, clock=time.process_time):
    """Return the median seconds of `job`, after one run that warms the caches."""
    job()
    durations = []
    for _ in range(repeats):
        start = clock()
        job()
        durations.append(clock() - start)
    return median(durations)


def run_benchmark(function, data):
    """Run one benchmark in the current process, and return its table."""
    os.environ["REGULONET_DATA_DIR"] = str(data / "resources")
    logger.setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    result = function(data)
    if isinstance(result, str):
        peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return pd.DataFrame({"job": [result], "peak memory, GB": [peak_bytes / 1e9]})
    table = pd.DataFrame(result)
    if "peer_seconds" in table:
        table["times faster"] = table["peer_seconds"] / table["regulonet_seconds"]
    return table
