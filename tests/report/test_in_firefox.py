"""One pass through the page in Firefox, which Playwright can drive only in a build of its own."""

import base64
import gc

import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette
from report_pages import find_browser, pdf_pages, read_tsv

import standout as so


@pytest.fixture
def firefox(tmp_path):
    driver = Marionette(
        bin=find_browser("firefox-esr", "firefox"),
        headless=True,
        port=0,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "firefox.log"),
        prefs={"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)},
    )
    driver.start_session()
    yield driver
    driver.quit(clean=True, in_app=False)
    gc.collect()


def test_filter_look_up_download_and_print(firefox, flu, hits, tmp_path):
    def element(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    so.report.write(flu, tmp_path / "report.html")
    firefox.navigate((tmp_path / "report.html").as_uri() + "#direction=down")
    wanted = hits.query("direction == 'down'")
    assert f"of {len(wanted)} that match" in element("#count").text

    element("#download").click()
    saved = tmp_path / "subject_outliers.tsv"
    Wait(firefox, timeout=30).until(lambda _: saved.exists() and saved.stat().st_size)
    assert list(read_tsv(saved)["gene"]) == list(wanted["gene"])

    pages = pdf_pages(base64.b64decode(firefox._send_message("WebDriver:Print", {}, key="value")))
    text = " ".join(" ".join(pages).split())
    assert "Method: Subject test. Filters: only down." in text
    assert text.count("\N{MULTIPLICATION SIGN}") == len(wanted)
    assert all("Gene Subject Change" in page for page in pages if "\N{MULTIPLICATION SIGN}" in page)

    element("[name=search]").send_keys("GSTT1 flu001")
    assert "Tested in flu001, and not called" in element("#answers").text
    assert len(firefox.find_elements(By.CSS_SELECTOR, "#plot [data-label]")) == 17
    Wait(firefox).until(lambda _: "search=GSTT1+flu001" in firefox.get_url())
