"""Reading and working the report's page, as its tests do."""

import io
import os
import shutil

import pandas as pd
import pypdf
import pytest


def find_browser(*names):
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        stop = pytest.fail if os.environ.get("STANDOUT_REQUIRE_BROWSER") == "1" else pytest.skip
        stop(f"{names[0]} is not on PATH")
    return executable


def column(page, label):
    place = page.locator("#table thead th").all_text_contents().index(label) + 1
    inner = " button" if label == "Gene" else ""
    return page.locator(f"#table tbody tr > :nth-child({place}){inner}").all_text_contents()


def listed(page, unit="Subject"):
    return list(zip(column(page, "Gene"), column(page, unit), strict=True))


def first_page(table, unit="subject"):
    return list(zip(table["symbol"], table[unit], strict=True))[:20]


def sort_by(page, label):
    page.locator("#table thead").get_by_role("button", name=label).click()


def search(page, text):
    """Type into the search box, and give what the page says of the names that have no row."""
    page.get_by_label("Search").fill(text)
    return page.text_content("#answers")


def chosen_values(page):
    cells = page.locator("#values tr.chosen td.value").all_text_contents()
    return [float(value.replace(",", "")) for cell in cells for value in cell.split(";")]


def words(page, selector):
    return " ".join(page.inner_text(selector).split())


def downloaded(page, button):
    with page.expect_download() as saved:
        page.get_by_role("button", name=button).click()
    return saved.value.path()


def read_tsv(path):
    return pd.read_csv(path, sep="\t", keep_default_na=False, na_values=[""])


def pdf_pages(data):
    """The text of each page, with its lines as they stand on the paper."""
    return [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages]
