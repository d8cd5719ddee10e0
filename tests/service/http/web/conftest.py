import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

FLAGS = "gpu", "quic", "background-networking", "component-update", "sync"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("There is no Chromium on PATH.")
    with sync_playwright() as playwright:
        arguments = ["--no-first-run", *(f"--disable-{flag}" for flag in FLAGS)]
        yield playwright.chromium.launch(executable_path=program, args=arguments)


@pytest.fixture
def visit(browser):
    """Opens a page, which must ask no other host and log no errors but the replies that the test expects to fail."""
    faults, contexts = [], []

    def visit(server, path="/", failing="nothing", routes=(), **options):
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(server.url) or faults.append(sent))
        page.on("console", lambda line: line.type != "error" or re.search(failing, line.text) or faults.append(line))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog))
        for pattern, handler in routes:  # one that is added to an open page may miss its first request
            page.route(pattern, handler)
        page.goto(server.url + path)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults
