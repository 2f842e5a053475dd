"""One job of a peer in Python, run as those of peers.R are: python python_peers.py PEER N_GENES"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

Job = Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame | pd.Series]


def tspex() -> Job:
    from tspex import TissueSpecificity

    return lambda values, _: TissueSpecificity(2**values, "tau").tissue_specificity


def outsingle() -> Job:
    """Its own two scripts, from a clone on PYTHONPATH. They work only from file to file."""
    import fast_zscore_estimation
    import optht_svd_zs

    def scores(values: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
        with tempfile.TemporaryDirectory() as folder:
            values.rename_axis(None).to_csv(counts := f"{folder}/counts.csv", sep="\t")
            return pd.read_csv(optht_svd_zs.process(fast_zscore_estimation.run(counts)), sep="\t", nrows=1)

    return scores


def formulas() -> Job:
    """OutSingle's statistic with nothing around it: about the least that any such caller must compute."""
    sys.path.append(str(Path(__file__).parents[1]))
    from anndata import AnnData
    from scipy.stats import false_discovery_control
    from subject_evaluation import outsingle

    def calls(values: pd.DataFrame, samples: pd.DataFrame) -> pd.Series:
        pvalues = outsingle.pvalues(outsingle.outsingle(AnnData(values.T, obs=samples), counts=True))
        return pvalues.stack()[false_discovery_control(pvalues, axis=None) <= 0.05]

    return calls


if __name__ == "__main__":
    job = {"tspex": tspex, "OutSingle": outsingle, "formulas": formulas}[sys.argv[1]]()
    values, samples = (pd.read_csv(f"{name}.tsv", sep="\t", index_col=0) for name in ("values", "samples"))
    start = time.perf_counter()
    found = job(values.head(int(sys.argv[2])), samples)
    seconds = time.perf_counter() - start
    found.to_csv("peer.tsv", sep="\t")
    print(seconds)
