"""Results as short tables for the terminal."""

from collections.abc import Iterator
from typing import Any

import click
import pandas as pd
from anndata import AnnData

import standout as so
from standout.cli.explanations import explanations
from standout.errors import counted, listing

WIDEST_CELL = 26
MOST_COLUMNS = 9
HEADINGS = {"symbol": "gene", "gene": "id", "log2fc": "fold", "pvalue": "p", "qvalue": "q"}
# The columns that are kept first when there are too many.
FIRST = (
    "symbol",
    "gene",
    "subject",
    "group",
    "tissue",
    "region",
    "direction",
    "log2fc",
    "regions",
    "qvalue",
    "kind",
    "consequence",
    "pvalue",
    "shared_with",
)


def show_result(adata: AnnData, key: str, hits: pd.DataFrame, top: int) -> None:
    about = so.get.describe(adata, key)
    if about.traits.finds_segments:
        return _show_segments(key, hits, top)
    unit = "subject" if about.unit == "sample" else about.unit
    if unit in hits:
        genes, units = counted(hits["symbol"].nunique(), "gene"), counted(hits[unit].nunique(), unit)
        found = f"{counted(len(hits), 'hit')} in {genes} and {units}"
    else:
        found = f"{counted(len(hits), 'gene')} ranked"
    click.echo(f"\n{click.style(key, bold=True)}: {found if len(hits) else 'no hits'}")
    for remark in [*_gene_remarks(adata, about, hits), *_design_remarks(adata, about)]:
        click.echo(f"  {remark}")
    if about.traits.is_subject_test:
        for remark in explanations(adata, key, hits):
            click.echo(f"  {remark}")
    if about.traits.is_subject_test or about.unit == "sample":
        hits = hits.drop_duplicates(["subject", "symbol"])  # A gene's probes or regions are one finding.
    if len(hits) and top:
        show_table(_readable(hits.head(top)))


def _show_segments(key: str, hits: pd.DataFrame, top: int) -> None:
    found = f"{len(hits):,} likely deleted or duplicated, in {counted(hits['subject'].nunique(), 'subject')}"
    click.echo(
        f"\n{click.style(key, bold=True)}: {found if len(hits) else 'no sign of deletions or duplications'}"
    )
    if len(hits) and top:
        hits = hits.head(top)
        megabases = [
            f"{row.chromosome}:{row.start / 1e6:.1f}-{row.end / 1e6:.1f}" for row in hits.itertuples()
        ]
        names = hits["genes"].str.split(",")
        columns = {
            **hits.filter(["subject", "group"]),
            "band": hits["band"],
            "Mb": megabases,
            "direction": hits["direction"],
            "fold": 2 ** hits["log2fc"].abs(),
            "genes": hits["n_genes"],
            "from": names.str[0],
            "to": names.str[-1],
            "q": hits["qvalue"],
        }
        show_table(pd.DataFrame(columns).drop(columns=[] if hits["band"].ne("").any() else "band"))


def show_table(table: pd.DataFrame) -> None:
    columns = []
    for name, values in table.items():
        cells = [str(name), *map(_cell, values)]
        align = str.rjust if values.dtype.kind in "fiu" else str.ljust
        columns.append([align(cell, max(map(len, cells))) for cell in cells])
    for number, row in enumerate(zip(*columns, strict=True)):
        click.secho("  " + "  ".join(row).rstrip(), dim=number == 0)


def _gene_remarks(adata: AnnData, about: so.get.Description, hits: pd.DataFrame) -> Iterator[str]:
    """Where the genes without a hit went."""
    if "genes_left" in about.record:
        left = so.get.filters(adata, about.key)
        yield "Genes left: " + " > ".join(f"{step} {count:,}" for step, count in left.items())
        if not left.iloc[-1]:
            yield f"The step '{left.idxmin()}' removed the last candidates."
        return
    statuses = so.get.genes(adata, about.key)["status"].value_counts()
    if untested := [f"{count:,} {status}" for status, count in statuses.drop("tested").items() if count]:
        yield f"Genes not tested: {', '.join(untested)}."
    if hits.empty and "qvalues" in about.genome_wide and statuses["tested"]:
        smallest = so.get.qvalues(adata, about.key).min(axis=None)
        yield f"Nothing passed the last step, the FDR and effect limits; the smallest q is {smallest:.2g}."


def _design_remarks(adata: AnnData, about: so.get.Description) -> Iterator[str]:
    if pd.notna(fold := about.record.get("detectable_fold")):
        yield f"This design detects about {fold:.1f}-fold changes in a typical gene."
    samples = so.get.samples(adata, about.key)
    if "flagged" in samples:
        flags = {"Odd as a whole": samples["odd_sample"], "Likely swapped": samples["swap_with"] != ""}
        for meaning, flagged in flags.items():
            if flagged.any():
                yield f"{meaning}: {listing(samples.index[flagged])}."


def _readable(hits: pd.DataFrame) -> pd.DataFrame:
    table = hits.copy()
    if "regions_supporting" in table:
        counts = [table.pop(f"regions_{name}") for name in ("supporting", "observed")]
        table["regions"] = counts[0].astype(str) + "/" + counts[1].astype(str)
        if (counts[1] == 1).all():
            del table["regions"]
    if "direction" in table and "log2fc" in table:
        table["log2fc"] = 2 ** table["log2fc"].abs().astype(float)
    elif "log2fc" in table:
        table["log2 fold"] = table.pop("log2fc")
    if (table["symbol"] == table["gene"]).all():
        del table["gene"]
    table = table.drop(
        columns=[
            name for name in ("consequence", "shared_with") if name in table and table[name].eq("").all()
        ]
    )
    first = [name for name in FIRST if name in table]
    rest = [] if "qvalue" in table and "direction" in table else [name for name in table if name not in FIRST]
    shown = (first + rest)[:MOST_COLUMNS]
    if {"pvalue", "qvalue"} <= set(shown):
        shown.remove("pvalue")
        shown.insert(shown.index("qvalue"), "pvalue")
    return table[shown].rename(columns=HEADINGS)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "-"
    if isinstance(value, float):
        if 100 <= abs(value) < 1e7:
            return f"{value:.0f}"
        return f"{value:.2g}" if abs(value) < 0.01 else f"{value:.3g}"
    text = "".join(letter if letter.isprintable() else " " for letter in str(value))
    return text if len(text) <= WIDEST_CELL else text[: WIDEST_CELL - 3] + "..."
