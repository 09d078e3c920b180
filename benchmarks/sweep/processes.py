"""The commands and R, each in a new process. A command, start-up included, also stands for the workflow it runs."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.measurement import get_child_cpu_time
from benchmarks.sweep.resources import parse_megabytes

R_PACKAGE = Path(__file__).parents[2] / "r_bridge"
R_SCRIPT = Path(__file__).with_name("analyses.R")
SEQUENCE = "--genome genome.fa --motifs motifs.jaspar"
STUDY = f"--expression counts.tsv --samples samples.csv --annotation genes.gtf {SEQUENCE}"
COURSE = "--expression timecourse_expression.tsv --samples timecourse_samples.csv --series series --time time"
PROMOTERS = f"--annotation genes.gtf {SEQUENCE} --no-report"
COMMANDS = {
    "check": f"{STUDY} --peaks peaks.bed",
    "infer": f"{STUDY} --peaks peaks.bed --contrast condition treated control --out infer --no-report",
    "find-drivers": "--expression counts.tsv --samples samples.csv --prior prior.tsv "
    "--contrast condition treated control --out drivers",
    "report": "infer/result.h5mu",
    "scan": f"{SEQUENCE} --peaks peaks.bed --out scan",
    "trenco": f"{STUDY} --peaks peak_counts.tsv --tads tads.bed --groupby condition --out trenco --no-report",
    "timecourse": f"{COURSE} {PROMOTERS} --n-clusters 8 --out timecourse",
    "llm3d": f"--clusters clusters.tsv --gene-sets gene_sets.gmt {PROMOTERS} --out llm3d",
    "demo": "--out demo",
}
# A child's rusage starts from its parent's peak memory, so the child reports its own.
SCRIPT = """
import sys
from regulonet.cli import main
status = main()
print(open("/proc/self/status").read())
sys.exit(status)
"""


def _run_command(*command, **environment):
    process = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    if process.returncode:
        raise RuntimeError(process.stderr)
    return process.stdout


def sweep_commands(skipped):
    """Yield each command's name, seconds and peak megabytes."""
    for name in (name for name in COMMANDS if name not in skipped):
        before = get_child_cpu_time()
        status = _run_command(sys.executable, "-c", SCRIPT, name, *COMMANDS[name].split())
        yield f"regulonet {name}", get_child_cpu_time() - before, parse_megabytes(status, "VmHWM")


def sweep_r(scratch: Path, studies):
    """Yield the study, name, seconds and extra megabytes of each call, for each study directory in `scratch`."""
    _run_command("R", "CMD", "INSTALL", "-l", scratch, R_PACKAGE)
    libraries = os.pathsep.join([str(scratch), os.environ.get("R_LIBS", "")])
    directories = [scratch / study for study in studies]
    for line in _run_command(
        "Rscript", R_SCRIPT, *directories, R_LIBS=libraries, RETICULATE_PYTHON=sys.executable
    ).splitlines():
        study, job, seconds, extra = line.split("\t")
        yield study, f"{job} in R", float(seconds), float(extra)
