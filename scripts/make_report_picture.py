"""Make docs/images/report.png from the demo cohort: python scripts/make_report_picture.py

It needs Chromium on PATH, and the test dependencies.
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import standout as so

PICTURE = Path(__file__).resolve().parents[1] / "docs/images/report.png"
WIDTH = 1280


def main() -> None:
    flu = so.datasets.flu()
    so.tl.subject_outliers(flu, scale="log2")
    so.tl.region_outliers(flu, scale="log2")
    so.tl.segments(flu, scale="log2")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder, "report.html")
        so.report.write(flu, report)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-lcd-text"]
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": 1600})
        page.goto(report.as_uri())
        panel = page.locator("#detail").bounding_box()
        shot = page.screenshot(
            clip={"x": 0, "y": 0, "width": WIDTH, "height": panel["y"] + panel["height"] + 8}
        )
    Image.open(io.BytesIO(shot)).quantize(128, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
