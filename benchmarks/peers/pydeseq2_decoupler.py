"""The airway drivers by pydeseq2 and decoupler: ``python -m benchmarks.peers.pydeseq2_decoupler RESOURCES``."""

import sys
from pathlib import Path

import pandas as pd


def main(resources: Path) -> None:
    import decoupler
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.ds import DeseqStats

    counts = pd.read_csv(resources / "airway_rawcounts.csv", index_col=0).T
    samples = pd.read_csv(resources / "airway_metadata.csv", index_col=0)
    dataset = DeseqDataSet(
        counts=counts.loc[:, counts.mean() >= 5], metadata=samples, design="~celltype + dex", n_cpus=1
    )
    dataset.deseq2()
    tests = DeseqStats(dataset, contrast=["dex", "treated", "control"], n_cpus=1)
    tests.summary()
    symbols = pd.read_csv(resources / "orthologs_human_to_mouse.csv").groupby("Gene stable ID")["Gene name"].first()
    statistic = tests.results_df["stat"].groupby(symbols).first().dropna()
    prior = pd.read_csv(resources / "collectri_human.csv").drop_duplicates(["source", "target"])
    scores, _ = decoupler.mt.ulm(statistic.to_frame().T, prior)
    print(scores.iloc[0].abs().nlargest(10))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
