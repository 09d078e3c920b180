"""``regulonet report``."""

from pathlib import Path

from regulonet.cli._options import parse_edges_per_gene


def report(
    result: Path,
    /,
    *,
    out: Path | None = None,
    network: str = "network",
    edges_per_gene: str = "15",
    seed: int = 0,
    jobs: int | None = None,
) -> None:
    """Write report.html for a stored result.

    Parameters
    ----------
    result
        The result.h5mu of a command, or a container that you saved.
    out
        The output directory; by default, the one that contains the result.
    network
        The name under which the network is stored.
    edges_per_gene
        Show the best N × genes edges, or "all".
    seed
        Accepted by every command; a report makes no random choice.
    jobs
        Accepted by every command; a report uses one thread.
    """
    import regulonet as rn
    from regulonet._utils.logging import log_info
    from regulonet.workflows._output import REPORT, create_output_directory, replace_outputs

    size = parse_edges_per_gene(edges_per_gene)
    mdata = rn.read(result)
    directory = out or result.parent
    create_output_directory(directory)
    with replace_outputs(directory, [REPORT]) as temporary_paths:
        rn.report.write(mdata, temporary_paths[REPORT], network=network, edges_per_gene=size)
    log_info(f"Wrote {REPORT} to {directory}.")
