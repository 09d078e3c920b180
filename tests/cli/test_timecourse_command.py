import pandas as pd
import pytest

from regulonet.cli import main
from tests.helpers.planted_courses import LAGS, TARGETS, make_course_tables, make_scan_inputs


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values, sample_table = make_course_tables()
    values.T.to_csv("expression.tsv", sep="\t")
    sample_table.to_csv("samples.csv", index_label="sample")
    genome, regions, motifs = make_scan_inputs(values.columns)
    gtf_lines = [
        f'1\t.\tgene\t{row.end + 1}\t{row.end + 99}\t.\t+\t.\tgene_id "{row.name}";\n' for row in regions.itertuples()
    ]
    matrices = [
        f">{tf} {tf.upper()}\n"
        + "".join(f"{base} [{' '.join(map(str, row))}]\n" for base, row in zip("ACGT", counts.T, strict=True))
        for tf, counts in motifs.items()
    ]
    files = {
        "genome.fa": f">chr1\n{genome['chr1']}\n",
        "genes.gtf": "".join(gtf_lines),
        "motifs.jaspar": "".join(matrices),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return (
        "timecourse --expression expression.tsv --samples samples.csv --series stimulus --genome genome.fa "
        "--annotation genes.gtf --motifs motifs.jaspar --upstream 300"
    )


def test_output_is_independent_of_job_count(command, tmp_path):
    assert main(f"{command} --time minutes --out one --jobs 1".split()) == 0
    assert main(f"{command} --time minutes --out two --jobs 2 --no-report".split()) == 0
    for name in ("network.tsv", "associations.tsv", "clusters.tsv"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()
    pairs = pd.read_csv("one/associations.tsv", sep="\t")
    assert list(pairs.columns[:3]) == ["source", "cluster", "q_value"]
    edges = pd.read_csv("one/network.tsv", sep="\t")
    assert set(pairs["source"][pairs["accepted"]]) == set(edges["source"]) == set(LAGS)


@pytest.mark.parametrize(
    ("options", "message"),
    [("--time stimulus", "The time column 'stimulus'"), ("--time minutes --reference mock", "no samples 'mock'")],
)
def test_invalid_input_prints_error(command, capsys, options, message):
    assert main(f"{command} {options}".split()) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_prior_replaces_genome_under_the_papers_rule(command):
    edges = pd.DataFrame([(tf, gene) for tf in LAGS for gene in TARGETS[tf]], columns=["source", "target"])
    edges.to_csv("prior.tsv", sep="\t", index=False)
    options = "--time minutes --prior prior.tsv --p-value 0.0251 --min-lag 30 --dof 11.52 --out result"
    assert main(f"{command.split('--genome')[0]} {options}".split()) == 0
    assert set(pd.read_csv("result/network.tsv", sep="\t")["source"]) == {"TfB", "TfC"}
    assert main(f"{command} {options}".split()) == 1
