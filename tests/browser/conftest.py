"""A real Chromium. Without one these tests skip, unless DERIVE_REQUIRE_BROWSER is set."""

import os
import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from derive.site.playground import assets


def _missing(reason):
    stop = pytest.fail if os.environ.get("DERIVE_REQUIRE_BROWSER") else pytest.skip
    stop(f"the browser tests need {reason}")


@pytest.fixture(scope="session")
def browser():
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        _missing("Playwright: pip install '.[test]'")
    with sync_playwright() as playwright:
        try:
            # With no Chromium on the path, Playwright looks for its own.
            path = shutil.which("chromium") or shutil.which("chromium-browser")
            chromium = playwright.chromium.launch(executable_path=path)
        except Error as error:
            _missing(f"Chromium, which did not start: {error.message.splitlines()[0]}")
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """Opens pages with Playwright's options. A script error or a request to another host fails the test."""
    problems = []

    def is_outside(url):
        return urlsplit(url).hostname not in (None, "localhost", "127.0.0.1")

    def refuse(route):
        problems.append(f"request to another host: {route.request.url}")
        route.abort()

    def note(message):
        # A malformed SVG attribute is reported only here. A missing file is for link checks to find.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            problems.append(f"console error: {message.text}")

    def open_page(**options):
        context = contexts.enter_context(browser.new_context(**options))
        context.route(is_outside, refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(f"script error: {error.stack or error}"))
        page.on("console", note)
        return page

    with ExitStack() as contexts:
        yield open_page
    assert not problems


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def show(new_page, tmp_path):
    """Opens a page of playgrounds."""

    def show(*parts, **options):
        file = tmp_path / "page.html"
        head = '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        body = "".join([parts[0], assets(), *parts[1:]])
        file.write_text(f'{head}<body style="max-width:720px;margin:16px">{body}', encoding="utf-8")
        page = new_page(**{"viewport": {"width": 800, "height": 1000}} | options)
        page.goto(file.as_uri())
        return page

    return show
