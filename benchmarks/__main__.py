"""Print benchmark tables: ``python -m benchmarks [NAME ...]``, with REGULONET_TEST_DATA set.

A name is a module (``stars``), one benchmark (``stars.measure_speed``), or a kind: accuracy, speed, memory or large.
The default is every kind but large.
"""

import importlib
import multiprocessing
import os
import pkgutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.measurement import KINDS, run_benchmark


def find_benchmarks(name):
    """Yield the qualified name and the function of each benchmark that `name` selects."""
    module_name, _, function_name = name.partition(".")
    all_modules = [
        module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name[0] != "_"
    ]
    for module in all_modules if name in KINDS else [module_name]:
        for member_name, member in vars(importlib.import_module(f"benchmarks.{module}")).items():
            kind = getattr(member, "benchmark_kind", None) if member_name.startswith("measure_") else None
            if kind and (name == kind or function_name == member_name or (name == module and kind != "large")):
                yield f"{module}.{member_name}", member


def main():
    if "REGULONET_TEST_DATA" not in os.environ:
        sys.exit("Set REGULONET_TEST_DATA to the directory that contains data/.")
    data = Path(os.environ["REGULONET_TEST_DATA"]) / "data"
    for name in sys.argv[1:] or KINDS[:-1]:
        for title, function in find_benchmarks(name):
            # A new process for each benchmark isolates its peak memory.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                table = process.submit(run_benchmark, function, data).result()
            values = table.astype(object).where(table.notna(), None)
            print(f"\n## {title}\n\n{values.to_markdown(index=False, floatfmt='.4g')}", flush=True)


if __name__ == "__main__":
    main()
