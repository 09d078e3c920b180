"""CPU seconds and peak extra memory of a call, from the counters of Linux."""

import ctypes
import gc
import re
import time
from pathlib import Path


def parse_megabytes(status: str, counter: str) -> float:
    return int(re.search(rf"{counter}:\s*(\d+)", status)[1]) / 1000


def profile_job(job) -> tuple:
    """Return a job's result, its seconds, and the megabytes by which it raises the resident memory."""
    status = Path("/proc/self/status")
    # Release freed memory, which the job would otherwise reuse unmeasured; then reset the peak.
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = parse_megabytes(status.read_text(), "VmRSS")
    start = time.process_time()
    result = job()
    return result, time.process_time() - start, parse_megabytes(status.read_text(), "VmHWM") - before
