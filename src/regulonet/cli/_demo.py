"""``regulonet demo``."""

from pathlib import Path

from regulonet.cli._options import DEFAULT_RUN, RunOptions


def demo(*, run: RunOptions = DEFAULT_RUN) -> None:
    """Infer a network from a simulated study, starting from counts and sequence, and score it against the truth."""
    from regulonet import get, workflows

    mdata = workflows.demo(**run.to_kwargs())
    scores = get.result(mdata, "evaluate").iloc[0]
    curve = get.result(mdata, "evaluate_curve")
    recall = curve["recall"][curve["precision"] >= 0.5].max()
    print(
        f"Recovered {recall:.0%} of the simulated true edges at a precision of 50%. "
        f"Average precision: {scores['average_precision']:.2f} (a random ranking: {scores['baseline']:.2f})."
    )
    if run.report:
        print(f"Open {Path(run.out) / 'report.html'} to explore the network.")
