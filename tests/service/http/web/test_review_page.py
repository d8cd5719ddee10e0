"""The review page and the memories of the main page, in Chromium."""

import re
from itertools import count

import pytest
from playwright.sync_api import expect

from tests.harness.processes import Server, add_key, wait_for
from tests.standin.pairs import FIXED, lines

pytestmark = pytest.mark.slow

(LOVE, LOVE_KM), (WATER, WATER_KM), (SCHOOL, SCHOOL_KM), *_ = FIXED
UNKNOWN = "Interest rates fell again."
MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}
SAVES = re.compile(r"/segments/\d+$")


@pytest.fixture(scope="module")
def server(standin, tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    key = add_key(data)
    with Server("--model", standin, "--data", data) as server:
        server.key = key
        server.http.headers["Authorization"] = f"Bearer {key}"
        yield server


class Job:
    def __init__(self, server, name, content, **fields):
        self.http = server.http
        self.id = server.upload(name, content, "km", **fields).raise_for_status().json()["id"]
        self.address = f"/review?job={self.id}"
        self.unused_ids = count(1)
        server.finished(self.id)

    def text(self, id):
        return self.http.get(f"/v1/jobs/{self.id}/segments/{id}").json()["text"]

    def correct(self, id, text):
        self.http.patch(f"/v1/jobs/{self.id}/segments/{id}", json={"text": text}).raise_for_status()


@pytest.fixture(scope="module")
def long_job(server):
    """More than a page. Each test corrects sentences of its own."""
    return Job(server, "long.txt", lines(60)[0])


@pytest.fixture
def enter(visit, server):
    """Opens a page in a browser that has the key."""
    storage = {"origins": [{"origin": server.url, "localStorage": [{"name": "tonle.key", "value": server.key}]}]}
    return lambda path="/", **options: visit(server, path, storage_state=storage, **options)


class Network:
    """Passes each save on, unless `fault` says what to do with it."""

    def __init__(self):
        self.fault = None
        self.routes = [(SAVES, self.carry)]

    def carry(self, route):
        if self.fault and route.request.method == "PATCH":
            self.fault(route)
        else:
            route.continue_()


def row(page, id):
    return page.locator(f"#segment-{id}")


def box(page, id):
    return page.get_by_label(f"Translation of sentence {id}", exact=True)


def expect_state(page, id, state):
    expect(row(page, id).locator(".state")).to_have_text(state)


def submit(page, id, text):
    box(page, id).fill(text)
    page.keyboard.press("Enter")


def downloaded(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.path().read_text()


def send(page, field, name, text):
    page.set_input_files(field, {"name": name, "mimeType": "text/plain", "buffer": text.encode()})


def test_a_job_is_reviewed_by_keyboard_and_downloaded(enter, server):
    memory = server.http.post("/v1/memories", json={"source": "en", "target": "km", "entries": {SCHOOL: "ចាស់"}}).json()
    html = f"<p>{LOVE}<p>{UNKNOWN}<p>The <b>children</b> do not go to school.<p>{LOVE}<p>{SCHOOL}"
    job = Job(server, "a.html", html.encode(), memory=memory["id"])
    page, asked = enter(failing="400|404"), []
    page.on("request", lambda request: asked.append(request.url))
    page.get_by_label("Review a.html").click()
    expect(page.locator(".segment").first).to_contain_text(re.compile(f"{UNKNOWN}.*because the model wrote"))
    expect_state(page, 5, "From the memory")
    page.get_by_label("Order").select_option("document")
    expect(page.locator(".number")).to_have_text(list("12345"))

    box(page, 1).fill("ក")
    page.get_by_role("checkbox", name="Also correct the identical sentence").check()
    page.keyboard.press("Control+Enter")
    expect(box(page, 4)).to_have_value("ក")
    expect(box(page, 2)).to_be_focused()
    submit(page, 2, MARKUP)
    expect(row(page, 3).locator(".matches mark")).to_have_text(["do not"])
    machine = box(page, 3).input_value()
    submit(page, 3, "ក្មេង")
    expect(row(page, 3).locator(".problems")).to_contain_text("lost the tags <1>, </1>")
    page.keyboard.press("Control+i")
    expect(box(page, 3)).to_have_value("The <1>children</1> do not go to school.")
    page.keyboard.press("Control+u")
    expect(box(page, 3)).to_have_value(machine)
    expect(page.locator("#unsaved")).to_be_hidden()
    page.get_by_role("button", name="Bring back what I typed").click()
    for key in ("Control+a", "Control+,", "Alt+ArrowDown"):
        page.keyboard.press(key)
    expect(box(page, 3)).to_have_value("<1>ក្មេង</1>")
    assert not [url for url in asked if "alternatives" in url]
    page.keyboard.press("Control+k")
    expect(row(page, 4).locator(".alternatives")).to_contain_text(LOVE_KM)
    expect(box(page, 4)).to_have_value("ក")
    page.get_by_role("button", name="Context").click()
    expect(row(page, 4).locator(".neighbours .pair")).to_have_count(4)

    expect(page.locator("#warnings")).to_contain_text(UNKNOWN)
    page.get_by_role("button", name="Download the corrected file").click()
    expect(page.get_by_role("dialog")).to_contain_text("would lack 1 correction")
    assert "&lt;img src=x onerror=alert(1)&gt;<p><b>ក្មេង</b><p>ក<p>ចាស់" in downloaded(page, "Save and download")
    expect(page.locator("#warnings")).to_be_hidden()
    expect(page.locator("#tally")).to_contain_text("4 of 5 sentences reviewed")
    assert page.locator("main img").count() == 0

    page.get_by_text("another translation tool").click()
    xliff = downloaded(page, "Download XLIFF")
    job.correct(2, "ខ")
    send(page, "#xliff-file", "a.xlf", xliff.replace("ចាស់", "ថ្មី").replace("onerror", "គ"))
    expect(page.locator("#file-report")).to_have_text("a.xlf: 1 sentence corrected, 3 unchanged, 1 not taken.")
    expect(page.locator("#file-notes")).to_have_text(re.compile("^Sentence 2: It has.*Replace newer corrections"))
    expect(box(page, 5)).to_have_value("ថ្មី")

    box(page, 1).fill("សល់")
    server.http.delete(f"/v1/jobs/{job.id}")
    page.reload()
    expect(page.locator("#notices")).to_contain_text("This document is not on the server.")
    expect(box(page, 1)).to_have_value("សល់")


def test_of_two_reviewers_the_later_one_chooses(enter, long_job):
    first, second = next(long_job.unused_ids), next(long_job.unused_ids)
    address = f"{long_job.address}&order=document"
    one, other = enter(address), enter(address, failing="412", **PHONE)
    box(other, second).fill("ព្រាង")
    for id in (first, second):
        submit(one, id, "ក")
        expect_state(one, id, "Reviewed")
    submit(other, first, "ខ" * 200)
    expect(row(other, first).locator(".theirs")).to_have_text("ក")
    assert long_job.text(first) == "ក"
    assert other.evaluate("document.documentElement.scrollWidth") == 360
    row(other, first).get_by_role("button", name="Save mine instead").click()
    expect_state(other, first, "Reviewed")
    assert long_job.text(first) == "ខ" * 200

    other.reload()  # the draft keeps the etag that it was typed against
    expect(row(other, second).locator(".mine")).to_have_text("ព្រាង")
    box(other, second).press("Enter")
    other.get_by_role("button", name="Keep the saved one").click()
    expect(box(other, second)).to_have_value("ក")
    assert long_job.text(second) == "ក"


def test_typing_outlives_a_slow_save_a_lost_reply_and_an_input_method(enter, long_job):
    slow, lost, composed = (next(long_job.unused_ids) for _ in range(3))
    network, held = Network(), []
    page = enter(f"{long_job.address}&order=document", failing="412|ERR_FAILED", routes=network.routes)
    keyboard = page.context.new_cdp_session(page)
    network.fault = held.append
    submit(page, slow, "ក")
    wait_for(lambda: page.title() and held)  # a call lets Playwright run the routes
    network.fault = None
    box(page, slow).press("End")
    keyboard.send("Input.imeSetComposition", {"text": "ខ្", "selectionStart": 2, "selectionEnd": 2})
    held[0].continue_()
    expect(page.locator("#announcement")).to_have_text(f"Sentence {slow} is saved.")
    expect_state(page, slow, "Saving…")  # it is not redrawn yet
    keyboard.send("Input.insertText", {"text": "ខ្ញុំ"})
    expect_state(page, slow, "Not saved")
    page.keyboard.press("Enter")
    expect_state(page, slow, "Reviewed")
    assert long_job.text(slow) == "កខ្ញុំ"

    network.fault = lambda route: route.fetch() and route.abort()
    submit(page, lost, "គ")
    expect(page.locator("#announcement")).to_contain_text(f"Sentence {lost} is not saved")
    network.fault = None
    submit(page, lost, "គឃ")
    expect_state(page, lost, "Reviewed")
    assert long_job.text(lost) == "គឃ"

    box(page, composed).fill("")
    keyboard.send("Input.imeSetComposition", {"text": "ង", "selectionStart": 1, "selectionEnd": 1})
    for modifiers in (0, 2):  # none, and Ctrl
        keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "modifiers": modifiers})
    expect(box(page, composed)).to_be_focused()
    expect(box(page, composed)).to_have_attribute("lang", "km")
    assert long_job.text(composed) != "ង"


def test_a_draft_outlives_its_tab_a_filter_a_lost_connection_and_a_bad_key(enter, server, long_job):
    network = Network()
    page = enter(f"{long_job.address}&order=document", failing="401|ERR_FAILED", routes=network.routes)
    page.clock.install()
    box(page, 50).fill("ក")
    page.keyboard.press("Alt+ArrowDown")
    expect(box(page, 51)).to_be_focused()
    page.reload()
    expect(box(page, 51)).to_be_focused()
    page.get_by_label("Search").fill("no such words")
    expect(page.locator("#shown")).to_have_text("There are no such sentences.")
    tab, questions = page.context.new_page(), []
    tab.on("dialog", lambda dialog: questions.append(dialog.message) or dialog.dismiss())
    tab.goto(server.url)
    tab.get_by_label("Download long.txt").click()
    assert "will lack 1 correction" in questions[0]
    tab.goto(f"{server.url}{long_job.address}&show=unsaved")
    box(tab, 50).fill("កខ")
    tab.close()
    page.get_by_role("button", name="Show 1 unsaved correction").click()
    expect(box(page, 50)).to_have_value("កខ")

    network.fault = lambda route: route.abort()
    page.keyboard.press("Enter")
    expect(row(page, 50)).to_contain_text("The server does not answer. Your text is kept")
    page.evaluate("localStorage['tonle.key'] = 'revoked'")
    network.fault = None
    page.clock.run_for(3000)
    expect(page.get_by_role("dialog")).to_contain_text("API key")
    page.fill("#key", server.key)
    page.keyboard.press("Enter")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert long_job.text(50) == "កខ"


def test_a_job_that_cannot_be_reviewed_says_why(enter, server):
    page = enter(Job(server, "a.json", b"{").address)
    expect(page.locator("#notices")).to_contain_text("because its translation failed. a.json")


def test_a_memory_is_made_used_searched_and_deleted(enter, server):
    page = enter(failing="400|404", **PHONE)
    create = page.get_by_role("button", name="Create memory")
    page.get_by_role("button", name="New memory").click()
    page.get_by_label("Name").fill("Ours")
    create.click()
    expect(page.locator("#memory-form .notes")).to_have_text(re.compile("^Choose both languages"))
    send(page, "#memory-form [type=file]", "a.csv", f"en,km\n{LOVE},ចាស់ {MARKUP}\n{SCHOOL},\n")
    create.click()
    item = page.locator("#memories > li", has_text="Ours")
    expect(item).to_contain_text(re.compile("1 entry added, 1 left out.*Row 3"))
    page.fill("#text", f"{LOVE} {WATER}")
    expect(page.locator("#translation mark")).to_have_text([f"ចាស់ {MARKUP}"])

    page.get_by_label("Add: Ours").click()
    item.get_by_label("Or one sentence").fill(WATER)
    item.get_by_label("Its translation").fill("ទឹក")
    page.keyboard.press("Enter")
    expect(page.locator("#translation mark")).to_have_count(2)
    assert "<seg>ទឹក</seg>" in downloaded(page, "Export: Ours")
    page.get_by_label("Entries: Ours").click()
    item.get_by_label("Search the entries").fill("cambodia")
    expect(item.locator(".entries li")).to_have_text([re.compile(re.escape(MARKUP))])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_label(f"Delete the entry {LOVE}").click()
    expect(page.locator("#translation")).to_have_text(f"{LOVE_KM} ទឹក")

    ours = page.input_value("#memory")
    server.http.post("/v1/memories", json={"name": "Back", "source": "km", "target": "en"})
    server.http.delete(f"/v1/memories/{ours}")
    send(page, "#files", "late.txt", WATER)
    expect(page.locator("#uploads")).to_contain_text("The memory has been deleted")
    page.reload()
    expect(page.locator("#memory-notes")).to_contain_text("“Ours” has been deleted")
    expect(page.locator("#memory")).to_have_value(ours)
    expect(page.locator("#memory")).not_to_contain_text("Back")
    page.get_by_label("Delete: Back").click()
    expect(page.locator("#memories")).not_to_contain_text("Back")
