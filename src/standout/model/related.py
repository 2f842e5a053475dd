"""What goes with a stored subject test: its segments, and its options for a run that is blind to groups."""

from typing import Any

from standout.model.stored import Stored, result_keys

# Each of these treats some subjects differently from others.
UNEQUAL = ("group", "reference", "candidates", "against", "batch")
UNLABELLED = "unlabelled_outliers"  # The key of such a run, for as long as it is needed.


def segments_of(stored: Stored) -> Stored | None:
    """The segments of a subject test's subjects and values; of several, those with the usual key."""
    for key in sorted(result_keys(stored.adata), key=lambda key: key != "segments"):
        if stored.adata.uns[key]["method"] == "segments":
            scan = Stored(stored.adata, key)
            if all(
                scan.parameters[name] == stored.parameters[name] for name in ("subject", "region", "layer")
            ):
                return scan
    return None


def equal_options(stored: Stored) -> dict[str, Any]:
    return {name: value for name, value in stored.parameters.items() if name not in UNEQUAL}


def judged_alike(stored: Stored) -> bool:
    return "candidates" not in stored.record and all(stored.parameters.get(name) is None for name in UNEQUAL)
