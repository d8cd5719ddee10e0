import json
import re
import subprocess
from itertools import cycle, islice
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from tests.harness.processes import Server, tonle, wait_for
from tests.standin.pairs import FIXED, pairs

pytestmark = pytest.mark.slow

LOVE, WATER = FIXED[:2]
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server(standin):
    """Its own, since the page lists every job and glossary."""
    with Server("--model", standin) as server:
        yield server


def translate(page, text, expected):
    page.get_by_label("Text to translate").fill(text)
    expect(page.locator("#translation")).to_have_text(expected)


def choose(page, name, text, field="#files"):
    expect(page.locator("#target")).to_have_value(re.compile("."))
    content = text if isinstance(text, bytes) else text.encode()
    page.set_input_files(field, {"name": name, "mimeType": "text/plain", "buffer": content})


def job(page, name):
    return page.locator("#jobs > li", has_text=name)


def download(page, name):
    with page.expect_download() as started:
        job(page, name).get_by_role("button", name="Download").click()
    return started.value.suggested_filename, started.value.path().read_text()


def test_files_are_cached_by_etag_under_a_strict_policy(server):
    for path in ("/", "/docs", "/static/page.js", "/static/formats.js"):
        reply = server.http.get(path).raise_for_status()
        assert reply.headers["content-security-policy"].startswith("default-src 'none'")
        assert "unsafe" not in reply.headers["content-security-policy"]
        assert server.http.get(path, headers={"If-None-Match": reply.headers["etag"]}).status_code == 304
        assert path not in server.http.get("/docs/openapi.json").json()["paths"]
    assert server.http.get("/static/routes.py").status_code == 404


def test_typing_copying_and_swapping(visit, server):
    page = visit(server)
    page.get_by_label("Text to translate").press_sequentially(LOVE[0])
    expect(page.locator("#translation")).to_have_text(LOVE[1])
    expect(page.locator("#translation")).to_have_attribute("lang", "km")
    expect(page.locator("#detected")).to_have_text("Detected: English")
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#said")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == LOVE[1]
    page.get_by_label("Swap languages").press("Enter")
    expect(page.locator("#text")).to_have_value(LOVE[1])
    expect(page.locator("#translation")).to_have_text(LOVE[0])
    page.reload()
    expect(page.locator("#target")).to_have_value("en")
    page.fill("#text", WATER[0])
    page.get_by_role("button", name="Translate into Khmer").click()
    expect(page.locator("#translation")).to_have_text(WATER[1])
    page.select_option("#source", "km")
    expect(page.locator("#target")).to_have_value("en")


def test_a_stale_request_is_aborted_and_a_word_that_is_still_composed_is_translated(visit, server):
    page = visit(server)
    page.route("**/v1/translate", lambda route: None, times=1)
    with page.expect_request("**/v1/translate"):
        page.fill("#text", LOVE[0])
    with page.expect_event("requestfailed"):
        translate(page, WATER[0], WATER[1])
    translate(page, "", "")
    start, _, last_word = LOVE[0].rpartition(" ")
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.insertText", {"text": f"{start} "})
    keyboard.send("Input.imeSetComposition", {"text": last_word, "selectionStart": 0, "selectionEnd": 0})
    expect(page.locator("#translation")).to_have_text(LOVE[1])
    keyboard.send("Input.insertText", {"text": last_word})
    expect(page.locator("#text")).to_have_value(LOVE[0])
    assert fonts_of(page, "#translation") == {"Noto Sans Khmer"}


def fonts_of(page, selector):
    """The fonts from the server that an element is drawn in."""
    page.evaluate("document.fonts.ready")
    tools = page.context.new_cdp_session(page)
    root = tools.send("DOM.getDocument")["root"]["nodeId"]
    tools.send("CSS.enable")
    node = tools.send("DOM.querySelector", {"nodeId": root, "selector": selector})
    return {
        font["familyName"] for font in tools.send("CSS.getPlatformFontsForNode", node)["fonts"] if font["isCustomFont"]
    }


def test_a_swap_waits_for_its_translation_and_loses_nothing(visit, server):
    held = []
    page = visit(server)
    typed = f"{WATER[0]} Zebras quarrel oddly."
    translate(page, *LOVE)
    page.route("**/v1/translate", lambda route: held.append(route), times=1)
    page.fill("#text", typed)
    wait_for(lambda: page.title() and held)  # a call to the page lets its routes be handled
    assert held[0].request.post_data_json["earlier"]["text"] == LOVE[0]
    expect(page.locator("#said")).to_have_text("Translating…")
    page.get_by_label("Swap languages").click()
    expect(page.locator("#target")).to_have_value("km")
    held[0].continue_()
    expect(page.locator("#text")).to_have_value(re.compile(WATER[1]))
    expect(page.locator("#target")).to_have_value("en")
    page.get_by_label("Swap languages").click()
    expect(page.locator("#text")).to_have_value(typed)
    expect(page.locator("#translation .doubtful")).to_have_count(1)
    expect(page.locator("#translation .doubtful")).not_to_contain_text(WATER[1])
    page.get_by_label("Swap languages").click()
    expect(page.locator("#target")).to_have_value("en")
    page.fill("#text", LOVE[1])
    page.reload()
    expect(page.locator("#translation")).to_have_text(LOVE[0])
    page.get_by_role("button", name="Undo swap").click()
    expect(page.locator("#text")).to_have_value(typed)
    page.select_option("#source", "en")
    page.press("#target", "ArrowUp")
    expect(page.locator("#source")).to_have_value("en")


def test_an_alternative_can_be_chosen_and_a_one_way_pair_cannot_be_swapped(visit, german):
    page, text = visit(german), "We are looking forward to your visit."
    best = german.post(text, "de", alternatives=2).json()["translations"][0]
    translate(page, text, best["text"])
    expect(page.locator("#alternatives button")).to_have_text(best["alternatives"])
    page.locator("#alternatives button").first.click()
    expect(page.locator("#translation")).to_have_text(best["alternatives"][0])
    expect(page.get_by_label("Swap languages")).to_be_disabled()


def test_a_job_outlives_a_reload_and_can_be_cancelled_and_deleted(visit, server):
    page = visit(server)
    lines = (f"{number}. {english} {english[:-1]} {number}." for number, (english, _) in enumerate(cycle(pairs())))
    choose(page, "long.txt", "\n".join(islice(lines, 20_000)))
    expect(job(page, "long.txt")).to_contain_text("Translating")
    page.reload()
    expect(job(page, "long.txt")).to_contain_text(re.compile(r"\d+% · about \d+ \w+ left"))
    page.get_by_label("Cancel long.txt").click()
    expect(job(page, "long.txt")).to_contain_text("Cancelled")
    page.get_by_label("Delete long.txt").click()
    expect(job(page, "long.txt")).to_have_count(0)


def test_documents_are_dropped_or_chosen_with_their_options(visit, server):
    page = visit(server, failing="422")
    choose(page, "table.csv", f'id,text,"b, c"\n7,{LOVE[0]},{WATER[0]}\n')
    expect(page.locator(".columns label:has(:checked)")).to_contain_text([LOVE[0], WATER[0]])
    page.get_by_label("text", exact=True).last.uncheck()
    page.get_by_label("Keep the originals").check()
    page.evaluate("import('./static/uploads/kept.js').then((kept) => kept.keptUploads())")  # waits for its writes
    page.reload()
    with page.expect_request(lambda request: request.method == "POST") as sent:
        page.get_by_role("button", name="Translate", exact=True).click()
    assert 'name="upload"' in sent.value.post_data
    expected = f'id,text,"b, c","b, c_km"\n7,{LOVE[0]},{WATER[0]},{WATER[1]}\n'
    assert download(page, "table.csv") == ("table.km.csv", expected)
    carry = "([text, name]) => { const d = new DataTransfer(); d.items.add(new File([text], name)); return d }"
    page.dispatch_event("#drop", "drop", {"dataTransfer": page.evaluate_handle(carry, [LOVE[0], "សំបុត្រ 1.txt"])})
    assert download(page, "សំបុត្រ") == ("សំបុត្រ 1.km.txt", LOVE[1])
    choose(page, "scan.pdf", "%PDF-")
    page.get_by_label("Translate it as").select_option("docx")
    with page.expect_request(lambda request: request.method == "POST"):
        page.get_by_role("button", name="Translate", exact=True).click()
    expect(page.locator("#uploads")).to_contain_text("scan.pdf is damaged")
    page.get_by_role("button", name="Remove").click()
    choose(page, "app.json", json.dumps({"love": LOVE[0], "water": WATER[0]}))
    choose(page, "old.json", '{"love": "ចាស់"}', "[name=previous]")
    page.get_by_role("button", name="Translate", exact=True).click()
    assert json.loads(download(page, "app.json")[1]) == {"love": "ចាស់", "water": WATER[1]}


def test_a_preview_follows_the_server_and_the_languages_but_not_another_tab(visit, server):
    page = visit(server, failing="503")
    page.route("**/v1/previews", lambda route: route.fulfill(status=503, headers={"Retry-After": "0.01"}), times=1)
    choose(page, "both.csv", f"English,Khmer\n{LOVE[0]},\n,{WATER[1]}\n")
    expect(page.locator(".columns :checked")).to_have_value("English")
    page.evaluate("localStorage['tonle.target'] = 'en'")  # as another tab would
    page.select_option("#source", "auto")
    expect(page.locator("#target")).to_have_value("km")
    page.select_option("#target", "en")
    expect(page.locator(".columns :checked")).to_have_value("Khmer")


def test_a_glossary_is_uploaded_seen_kept_while_its_list_fails_and_deleted(visit, server):
    page = visit(server, failing="404|ERR_FAILED")
    choose(page, "terms.csv", "en,km\nthe museum,សារមន្ទីរ\nthe museum,ផ្ទះ\n", "#glossary-file")
    expect(page.locator("#glossaries")).to_contain_text("Row 2 was kept")
    page.get_by_label("Terms glossary terms.csv").click()
    expect(page.locator("#glossaries .entries p[lang]")).to_have_text(["the museum", "សារមន្ទីរ"])
    page.route("**/v1/glossaries", lambda route: route.abort())
    page.reload()
    translate(page, "Where is the museum?", re.compile("សារមន្ទីរ"))
    choose(page, "way.txt", "Where is the museum?")
    assert "សារមន្ទីរ" in download(page, "way.txt")[1]
    page.unroute_all()
    server.http.delete(f"/v1/glossaries/{page.input_value('#glossary')}").raise_for_status()
    translate(page, *WATER)
    expect(page.locator("#glossary-notes")).to_contain_text("“terms.csv” has been deleted")
    choose(page, "german.csv", "English,German\nbank,Ufer\n", "#glossary-file")
    expect(page.locator("#glossaries")).to_contain_text("English to German")
    expect(page.locator("#glossary option")).to_have_text(["None"])
    page.get_by_label("Delete glossary german.csv").click()
    expect(page.locator("#glossaries > li")).to_have_count(0)


def test_a_lost_reply_a_reload_and_a_repeat_make_one_job(visit, server):
    page = visit(server, failing="ERR_FAILED")

    def lose_reply(route):
        server.http.post(route.request.url, content=route.request.post_data_buffer, headers=route.request.headers)
        route.abort()

    page.route("**/v1/jobs", lose_reply)
    choose(page, "once.txt", WATER[0])
    expect(page.locator("#uploads")).to_contain_text("keeps trying")
    page.reload()
    expect(page.locator("#uploads")).to_contain_text("keeps trying")
    page.unroute_all(behavior="wait")
    page.reload()
    expect(job(page, "once.txt")).to_contain_text("Done")
    expect(page.locator("#uploads form")).to_have_count(0)
    choose(page, "once.txt", WATER[0])
    expect(job(page, "once.txt")).to_contain_text("sent this file already")
    assert [each["filename"] for each in server.http.get("/v1/jobs").json()["jobs"]].count("once.txt") == 1


def test_a_file_gets_its_encoding_without_being_chosen_again_and_a_changed_one_is_named(visit, server, tmp_path):
    page = visit(server, failing="400|422|ERR_")
    choose(page, "coded.csv", "id,text\n1,Łódź\n".encode("cp1250"))
    page.locator("#uploads").get_by_label("Encoding").select_option("windows-1250")
    expect(page.locator(".columns")).to_contain_text("Łódź")
    page.get_by_role("button", name="Remove").click()
    (tmp_path / "gone.json").write_text("{}")
    page.set_input_files("#files", tmp_path / "gone.json")
    (tmp_path / "gone.json").unlink()
    page.get_by_role("button", name="Translate", exact=True).click()
    expect(page.locator("#uploads")).to_contain_text("changed, moved or deleted")


def test_older_jobs_are_reached_and_no_progress_is_claimed_while_the_server_is_away(visit, server):
    common = {"source": "en", "target": "km", "columns": [], "warnings": [], "status": "running"}
    progress = {"done": 0, "total": 0, "seconds_left": 71, "page": 3, "pages": 8}
    jobs = [common | {"id": f"{id:08}", "filename": f"{id}.pdf", "progress": progress} for id in range(30, 0, -1)]

    def page_of_jobs(route):
        query = dict(parse_qsl(urlsplit(route.request.url).query))
        older = [each for each in jobs if each["id"] < query.get("before", "z")]
        route.fulfill(json={"jobs": older[: int(query["limit"])]}) if jobs else route.abort()

    page = visit(server, failing="ERR_FAILED", routes=[(re.compile(r"/v1/jobs\?"), page_of_jobs)])
    page.get_by_role("button", name="Show older documents").click()
    expect(page.locator("#jobs > li")).to_have_count(30)
    last = page.locator("#jobs > li").last
    expect(last).to_contain_text("Reading the scan · page 3 of 8 · about 71 s left")
    jobs.clear()
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(last).to_contain_text("Progress unknown · English to Khmer")


def test_on_a_phone_markup_stays_text_and_nothing_scrolls_sideways(visit, server):
    page, arabic = visit(server, viewport={"width": 360, "height": 740}, failing="422"), f"مرحبا بالعالم {MARKUP}"
    name = f"{MARKUP}{'w' * 80}"
    choose(page, f"{name}.csv", f"en,km\na,{MARKUP}\na,ក\n", "#glossary-file")
    expect(page.locator("#glossaries .notes")).to_contain_text(MARKUP)
    choose(page, f"{name}.txt", LOVE[0])
    expect(job(page, MARKUP)).to_contain_text("Done")
    choose(page, f"{name}.csv", "")
    translate(page, f"{arabic}\nhttps://a.example/{'w' * 200}", re.compile(re.escape(MARKUP)))
    expect(page.locator("#warnings")).to_contain_text("no loaded model translates Arabic")
    expect(page.locator("#translation")).to_have_css("direction", "rtl")
    page.fill("#text", f"{arabic}\n" + f"{LOVE[0]}\n" * 60)
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator("#translation")).to_contain_text(LOVE[1])
    for selector in ("#warnings", "#copy"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)
    assert page.locator("main img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_it_asks_for_a_key_and_explains_a_broken_model_and_a_lost_connection(visit, standin, tmp_path):
    key = tonle("keys", "add", "--data", tmp_path, check=True).stdout.strip()
    models = "--model", standin, "--model", tmp_path / "missing"
    with Server(*models, "--data", tmp_path, "--max-alternatives", 0) as server:
        page = visit(server, failing="400|401|503|ERR_INTERNET")
        page.get_by_role("button", name="Not now").click()
        page.set_input_files("#files", {"name": "a.txt", "mimeType": "text/plain", "buffer": LOVE[0].encode()})
        page.get_by_role("button", name="API key").click()
        for typed, reason in (("wrong", "Enter a key"), (key, "is wrong")):
            expect(page.get_by_role("dialog")).to_contain_text(reason)
            page.fill("#key", typed)
            page.keyboard.press("Enter")
        expect(page.locator("#notices")).to_contain_text(re.compile("missing is unavailable.*not a path that exists"))
        expect(job(page, "a.txt")).to_contain_text("Done")
        page.reload()
        assert download(page, "a.txt") == ("a.km.txt", LOVE[1])
        translate(page, *LOVE)
        page.context.set_offline(True)
        translate(page, WATER[0], "")
        expect(page.locator("#notices")).to_contain_text("cannot be reached")
        page.context.set_offline(False)
        expect(page.locator("#translation")).to_have_text(WATER[1])
        expect(page.locator("#notices")).not_to_contain_text("cannot be reached")


def test_a_loading_or_busy_server_is_explained_and_tried_again(visit, server):
    page = visit(server, failing="429|503")
    page.route("**/health/ready", lambda route: route.fulfill(status=503, json={"detail": "Still loading."}))
    page.route("**/v1/translate", lambda route: route.fulfill(status=429, json={"detail": "Try again shortly."}))
    page.reload()
    expect(page.locator("#notices")).to_have_text("The server cannot translate now. Still loading.")
    page.fill("#text", LOVE[0])
    expect(page.locator("#warnings")).to_have_text("The server is busy. Try again shortly. This page keeps trying.")
    page.unroute_all()
    expect(page.locator("#translation")).to_have_text(LOVE[1])
    expect(page.locator("#notices")).to_be_hidden()


def test_the_reference_shows_every_route_with_its_fields_and_a_working_example(visit, server):
    page = visit(server, "/docs", viewport={"width": 360, "height": 740})
    paths = server.http.get("/docs/openapi.json").json()["paths"]
    expect(page.locator("summary code")).to_have_text([path for path in paths for _ in paths[path]])
    route = page.locator("details", has=page.get_by_text("/v1/translate", exact=True))
    route.locator("summary").click()
    for part in ("top_p", "default 0.95", "For mode=sample", '"greedy"', "translations[].warnings", "429"):
        expect(route).to_contain_text(part)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    command = route.locator("pre").inner_text() + " --noproxy '*'"
    assert LOVE[1].encode() in subprocess.run(command, shell=True, capture_output=True, check=True).stdout
