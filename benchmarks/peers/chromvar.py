"""pychromvar's deviations.

`call_pychromvar` runs this file as a script, in the interpreter that REGULONET_PEER_PYTHON names. Version 0.0.4 runs on
Python 3.12 with numpy<2.3, pandas<3, anndata<0.12 and mudata<0.3.3.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def _compute_deviations(counts, sites, gc_content):
    import pychromvar
    from anndata import AnnData

    adata = AnnData(counts, varm={"motif_match": sites}, uns={"motif_name": list(map(str, range(sites.shape[1])))})
    adata.var["gc_bias"] = gc_content
    start = time.process_time()
    pychromvar.get_bg_peaks(adata, n_jobs=1)
    z_scores = pychromvar.compute_deviations(adata, n_jobs=1).X
    return z_scores, time.process_time() - start


def call_pychromvar(studies):
    """Return the z-scores and the CPU seconds for each dense (samples × peaks, peaks × motifs, GC content)."""
    interpreter = os.environ.get("REGULONET_PEER_PYTHON", sys.executable)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "exchange.pickle"
        path.write_bytes(pickle.dumps(studies))
        subprocess.run([interpreter, "-P", __file__, path], check=True)
        return pickle.loads(path.read_bytes())


if __name__ == "__main__":
    exchange_path = Path(sys.argv[1])
    # The first call compiles the neighbour search, and is not timed.
    rng = np.random.default_rng(0)
    _compute_deviations(1 + rng.random((3, 300), np.float32), np.ones((300, 2), np.uint8), rng.random(300))
    results = [_compute_deviations(*study) for study in pickle.loads(exchange_path.read_bytes())]
    exchange_path.write_bytes(pickle.dumps(results))
