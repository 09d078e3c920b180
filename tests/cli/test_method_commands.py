"""Guarantees common to the trenco, timecourse and llm3d commands."""

import os
import re
import subprocess
import sys

import pandas as pd
import pytest

import regulonet as rn
from regulonet.cli import main

SHARED_OPTIONS = "--genome genome.fa --annotation genes.gtf --motifs motifs.jaspar --no-report"
COMMANDS = {
    "trenco": "--expression counts.tsv --samples samples.csv --peaks peak_counts.tsv --tads tads.bed",
    "timecourse": "--expression timecourse_expression.tsv --samples timecourse_samples.csv --series series --time time",
    "llm3d": "--clusters clusters.tsv --gene-sets gene_sets.gmt",
}
UNUSUAL_NAMES = ["NA", "nan", "None", "7SK", "Su(H)", "NKX2-1", "HLA-DRB1/3", "007", "1956", "=SUM(A1)", "<script>"]


def build_arguments(command, out, options=""):
    return f"{command} {COMMANDS[command]} {SHARED_OPTIONS} --out {out} {options}".split()


def read_edges(directory):
    table = pd.read_csv(
        f"{directory}/network.tsv", sep="\t", dtype={"source": str, "target": str}, keep_default_na=False
    )
    return table[["source", "target", "weight"]]


def copy_with_renamed_genes(study, directory, names, pattern="*.*"):
    """Copy the study to `directory`, replacing gene names by `names` in the files that match `pattern`."""
    for path in study.glob("*.*"):
        text = path.read_text()
        if path.match(pattern):
            text = re.sub(r"Sim(TF|Gene)\d+", lambda name: names.get(name[0], name[0]), text)
        (directory / path.name).write_text(text)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The simulated files, with each command's result in a directory of its name."""
    directory = tmp_path_factory.mktemp("study")
    rn.datasets.simulate(directory, n_genes=300, n_tfs=12, n_samples=24)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        for command in COMMANDS:
            assert main(build_arguments(command, command, "--jobs 1")) == 0
    return directory


def test_output_is_independent_of_hash_seed_and_worker_count(study, tmp_path):
    calls = [build_arguments(command, tmp_path / command, "--jobs 3") for command in COMMANDS]
    script = f"from regulonet.cli import main\nfor call in {calls!r}: main(call)"
    subprocess.run([sys.executable, "-c", script], cwd=study, env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    for command in COMMANDS:
        for table in (study / command).glob("*.tsv"):
            assert (tmp_path / command / table.name).read_bytes() == table.read_bytes()


@pytest.mark.parametrize("command", COMMANDS)
def test_unusual_gene_names_are_preserved(study, tmp_path, monkeypatch, command):
    baseline = read_edges(study / command)
    genes = [baseline["source"][0], *baseline["target"][baseline["target"].str.contains("Gene")].unique()]
    names = dict(zip(genes, UNUSUAL_NAMES, strict=False))
    copy_with_renamed_genes(study, tmp_path, names)
    monkeypatch.chdir(tmp_path)
    assert main(build_arguments(command, "out")) == 0
    stored = rn.get.network(rn.read("out/result.h5mu"), edges_per_gene=None)
    written = read_edges("out")
    assert set(stored["target"]) >= set(UNUSUAL_NAMES[1:])
    # Only a formula is escaped.
    assert set(written["target"]) >= {f"'{name}" if name.startswith("=") else name for name in UNUSUAL_NAMES[1:]}
    assert "NA" in set(stored["source"]) & set(written["source"])


@pytest.mark.parametrize("command", COMMANDS)
def test_motifs_of_another_species_match_by_case_or_orthologs(study, tmp_path, monkeypatch, command):
    baseline = read_edges(study / command)
    first, second = baseline["source"].unique()[:2]
    copy_with_renamed_genes(study, tmp_path, {first: "TP53", second: second.upper()}, "motifs.jaspar")
    (tmp_path / "orthologs.csv").write_text(f"mouse,human\n{first},TP53\n")
    monkeypatch.chdir(tmp_path)
    assert main(build_arguments(command, "out", "--orthologs orthologs.csv")) == 0
    pd.testing.assert_frame_equal(read_edges("out"), baseline)
