"""Outliers called without the groups, which is what a comparison of groups needs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from anndata import AnnData

from standout import get
from standout._settings import log
from standout.errors import UnsuitableDesignError, require
from standout.model.related import UNLABELLED, equal_options, judged_alike, segments_of
from standout.model.store import remove
from standout.model.stored import Stored
from standout.model.subjects import joined
from standout.tl._segments import segments
from standout.tl._subject_outliers import subject_outliers

DEFAULTS = {"subject": "subject", "region": "region", "layer": None, "scale": "auto"}
OWN_SEGMENTS = "unlabelled_segments"


@contextmanager
def unlabelled(
    adata: AnnData,
    key: str,
    options: Mapping[str, Any],
    group: str,
    reference: str,
    *,
    with_segments: bool = True,
) -> Iterator[str]:
    """The key of a subject test that judged everyone alike; one that had to be run is removed afterwards.

    It has the options of the result `key`, if there is one, but for those of `options` that are not defaults.
    """
    results = get.results(adata)
    require(
        results.get(key) == "subject_outliers" or (key == "subject_outliers" and key not in results),
        f"{key!r} is no result of so.tl.subject_outliers.",
    )
    stored = equal_options(Stored(adata, key)) if key in results else {}
    wanted = stored | {
        name: value for name, value in options.items() if not stored or value != DEFAULTS[name]
    }
    inputs_are_groups = joined.are_the_groups(adata, group, reference)
    if inputs_are_groups and (source := joined.source_column(adata)) in (wanted.get("covariates") or []):
        wanted["covariates"] = [name for name in wanted["covariates"] if name != source] or None
    made = []
    try:
        if wanted != stored or not judged_alike(Stored(adata, key)):
            log.info("Calling outliers among all subjects alike, so that the groups can be compared.")
            if inputs_are_groups:
                log.warning("No input has both cases and controls, so laboratories' shifts count as theirs.")
            with joined.as_one_input(adata) if inputs_are_groups else nullcontext():
                subject_outliers(adata, **wanted, key_added=(key := UNLABELLED))
            made.append(key)
        if with_segments and segments_of(Stored(adata, key)) is None:
            design = {name: get.parameters(adata, key)[name] for name in ("subject", "region", "layer")}
            with suppress(UnsuitableDesignError):
                segments(adata, **design, scale=get.scale(adata, key), key_added=OWN_SEGMENTS)  # type: ignore[arg-type]
                made.append(OWN_SEGMENTS)
        yield key
    finally:
        for name in made:
            remove(adata, name)
