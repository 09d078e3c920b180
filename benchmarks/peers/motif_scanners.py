"""Other motif scanners. Each receives the same matrices and sequences, and computes its thresholds itself.

`call_peer` runs this file as a script, with the interpreter that REGULONET_PEER_PYTHON names (by default the current
one), because lightmotif has no wheel for Python 3.14. The file therefore imports nothing from this project.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

# Equal to regulonet._methods.motifs.scoring.PSEUDOCOUNT.
PSEUDOCOUNT = 0.1
UNIFORM = np.full(4, 0.25)


def _compute_probabilities(counts):
    return (counts + PSEUDOCOUNT * UNIFORM) / (counts.sum(axis=1, keepdims=True) + PSEUDOCOUNT)


def count_lightmotif_sites(matrices, sequences, p_value):
    import lightmotif

    # It is fastest on one long sequence.
    striped = lightmotif.stripe("N".join(sequences))
    n_sites = 0
    for counts in matrices.values():
        scores = np.log2(_compute_probabilities(counts) / UNIFORM)
        forward = lightmotif.ScoringMatrix(dict(zip("ACGT", scores.T.tolist(), strict=True)))
        threshold = forward.score(p_value)
        for matrix in (forward, forward.reverse_complement()):
            n_sites += sum(1 for _ in lightmotif.scan(matrix, striped, threshold=threshold))
    return n_sites


def count_memelite_sites(matrices, sequences, p_value):
    import numba
    from memelite import fimo

    numba.set_num_threads(1)
    letters = np.frombuffer("".join(sequences).encode(), np.uint8).reshape(len(sequences), 1, -1)
    one_hot = (letters == np.frombuffer(b"ACGT", np.uint8)[:, None]).astype(np.int8)
    profiles = {name: _compute_probabilities(counts).T for name, counts in matrices.items()}
    return sum(map(len, fimo(profiles, one_hot, threshold=p_value)))


def count_moods_sites(matrices, sequences, p_value):
    import MOODS.scan
    import MOODS.tools

    background = UNIFORM.tolist()
    forward = [np.log(_compute_probabilities(counts) / UNIFORM).T.tolist() for counts in matrices.values()]
    reverse = [MOODS.tools.reverse_complement(matrix) for matrix in forward]
    thresholds = [MOODS.tools.threshold_from_p(matrix, background, p_value) for matrix in forward]
    scanner = MOODS.scan.Scanner(7)
    scanner.set_motifs(forward + reverse, background, 2 * thresholds)
    return sum(map(len, scanner.scan("N".join(sequences))))


def _format_meme_file(matrices):
    lines = ["MEME version 4", "ALPHABET= ACGT", "strands: + -"]
    for name, counts in matrices.items():
        n_sites = counts.sum(axis=1, keepdims=True)
        lines.append(f"MOTIF {name}")
        lines.append(f"letter-probability matrix: alength= 4 w= {len(counts)} nsites= {n_sites.mean():.0f}")
        lines.append("\n".join(" ".join(f"{value:.8f}" for value in row) for row in counts / n_sites))
    return "\n\n".join(lines) + "\n"


def find_fimo_sites(matrices, sequences, p_value, frequencies=UNIFORM):
    """Return FIMO's sites as ``(motif, region, offset, strand, p_value)`` tuples."""
    from pymemesuite.common import Alphabet, Array, Background, MotifFile, Sequence
    from pymemesuite.fimo import FIMO

    # pymemesuite skips the last window of a sequence, so each is padded with an N.
    targets = [Sequence(text + "N", name=str(index).encode()) for index, text in enumerate(sequences)]
    motif_file = MotifFile(io.BytesIO(_format_meme_file(matrices).encode()), pseudocount=PSEUDOCOUNT)
    # It ignores a background in the motif file.
    background = Background(Alphabet.dna(), Array([float(frequency) for frequency in frequencies]))
    scanner = FIMO(both_strands=True, threshold=p_value)
    return [
        (name, int(site.source.accession), min(site.start, site.stop) - 1, site.strand, site.pvalue)
        for name, motif in zip(matrices, motif_file, strict=True)
        for site in scanner.score_motif(motif, targets, background).matched_elements
    ]


def call_peer(scanner, matrices, sequences, *, timed_repeats=0, **options):
    """Run `scanner`, a function of this module, in the peers' interpreter and return its result.

    With `timed_repeats`, return instead the median CPU seconds of that many further calls, which excludes start-up.
    """
    request = {
        "scanner": scanner.__name__,
        "matrices": {name: counts.tolist() for name, counts in matrices.items()},
        "sequences": sequences,
        "timed_repeats": timed_repeats,
        "options": options,
    }
    interpreter = os.environ.get("REGULONET_PEER_PYTHON", sys.executable)
    with tempfile.TemporaryDirectory() as directory:
        response_path = Path(directory) / "response.json"
        # -P keeps this directory off sys.path, where a sibling module could shadow a peer's package.
        subprocess.run([interpreter, "-P", __file__, response_path], input=json.dumps(request), text=True, check=True)
        return json.loads(response_path.read_text())


def _handle_request(request):
    scanner = globals()[request["scanner"]]
    matrices = {name: np.array(counts) for name, counts in request["matrices"].items()}
    result = scanner(matrices, request["sequences"], **request["options"])
    durations = []
    for _ in range(request["timed_repeats"]):
        start = time.process_time()
        scanner(matrices, request["sequences"], **request["options"])
        durations.append(time.process_time() - start)
    return median(durations) if durations else result


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(_handle_request(json.load(sys.stdin))))
