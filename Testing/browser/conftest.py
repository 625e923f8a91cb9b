"""Chromium, and pages that may make no request beyond their own folder and raise no error."""

import os
import shutil
from io import BytesIO

import pytest


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if not os.environ.get("SKELETAL_LEARNING_REQUIRE_HOST"):
        pytest.importorskip("playwright")
        if not program:
            pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--enable-unsafe-swiftshader"]
        )


@pytest.fixture
def visit(browser):
    """Opens a file, and gives its page."""
    context = browser.new_context(viewport={"width": 1400, "height": 900}, offline=True)
    context.set_default_timeout(60_000)
    requests, faults, folders = [], [], []
    context.on("request", lambda request: requests.append(request.url))

    def visit(path):
        folders.append(path.parent.as_uri())
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on(
            "console",
            lambda said: "Content Security Policy" in said.text and faults.append(said.text),
        )
        page.goto(path.as_uri())
        return page

    yield visit
    context.close()
    assert [url for url in requests if not url.startswith(("data:", *folders))] == []
    assert faults == []


@pytest.fixture
def printed():
    """The text of a page's PDF, on one line."""
    from pypdf import PdfReader

    def printed(page):
        sheets = PdfReader(BytesIO(page.pdf(format="A4"))).pages
        return [
            " ".join(sheet.extract_text().replace("ﬁ", "fi").replace("ﬀ", "ff").split())
            for sheet in sheets
        ]

    return printed
