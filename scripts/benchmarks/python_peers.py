"""One job of a peer in Python, run as those of peers.R are: python python_peers.py PEER N_GENES"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

Job = Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame | pd.Series]


def tspex() -> Job:
    from tspex import TissueSpecificity

    return lambda values, _: TissueSpecificity(2**values, "tau").tissue_specificity


def outsingle() -> Job:
    sys.path.append(str(Path(__file__).parents[1]))
    from anndata import AnnData
    from scipy.stats import false_discovery_control
    from subject_evaluation import outsingle

    def calls(values: pd.DataFrame, samples: pd.DataFrame) -> pd.Series:
        pvalues = outsingle.pvalues(outsingle.outsingle(AnnData(values.T, obs=samples), counts=True))
        return pvalues.stack()[false_discovery_control(pvalues, axis=None) <= 0.05]

    return calls


if __name__ == "__main__":
    job = {"tspex": tspex, "OutSingle": outsingle}[sys.argv[1]]()
    values, samples = (pd.read_csv(f"{name}.tsv", sep="\t", index_col=0) for name in ("values", "samples"))
    start = time.perf_counter()
    found = job(values.head(int(sys.argv[2])), samples)
    seconds = time.perf_counter() - start
    found.to_csv("peer.tsv", sep="\t")
    print(seconds)
