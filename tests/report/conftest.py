import pytest
from deletion_cohort import analysed_flu
from report_pages import find_browser

import standout as so

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def flu():
    return analysed_flu()


@pytest.fixture(scope="session")
def hits(flu):
    return so.get.hits(flu, "subject_outliers")


@pytest.fixture(scope="module")
def browser():
    executable = find_browser(*BROWSERS)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture(scope="session")
def flu_page(flu, tmp_path_factory):
    """Written once, as many tests open it."""
    so.report.write(flu, path := tmp_path_factory.mktemp("flu") / "report.html")
    return path.read_bytes()


@pytest.fixture
def show(browser, tmp_path, flu, flu_page):
    """Open an object's report. The test fails on any console message, dialog, error or request."""
    complaints = []
    context = browser.new_context()
    path = tmp_path / "report.html"
    own = path.as_uri(), "blob:"

    def show(adata, *, width=1300, address="", **options):
        if adata is flu and not options:
            path.write_bytes(flu_page)
        else:
            so.report.write(adata, path, **options)
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        for event in ("console", "pageerror"):
            page.on(event, lambda happening: complaints.append(str(happening)))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(own) or complaints.append(request.url))
        page.goto(path.as_uri() + address)
        return page

    yield show
    context.close()
    assert complaints == []
