"""The review of a job, and its memory, through HTTP."""

import os
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter

import deepl
import polib
import pytest
from lxml import etree

from benchmarks import samples
from tests.harness.processes import Server, add_key, wait_for
from tests.standin.pairs import FIXED, lines
from tonle.memory.entry import Entry
from tonle.storage.keys import Keys
from tonle.storage.memories.store import Memories

(LOVE, LOVE_KM), (WATER, WATER_KM), (SCHOOL, SCHOOL_KM), *_ = FIXED
UNKNOWN = "Interest rates fell again."
PAGE = f"<p>{LOVE} {UNKNOWN}</p><p>{WATER}</p><p>The <b>children</b> go to school.</p><p>{LOVE}</p>"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def server(standin, data):
    key = add_key(data)
    with Server("--model", standin, "--data", data) as server:
        server.key = key
        server.http.headers["Authorization"] = f"Bearer {key}"
        yield server


@pytest.fixture
def memory(server, data):
    key = Keys(data).find(server.key)
    memories = Memories(data, key.id)
    memory = memories.open(memories.create("", "en", "km").id)
    memory.save([Entry([WATER], ["ខ្ញុំញ៉ាំទឹកជារៀងរាល់ថ្ងៃ។"])])
    return memory


class Review:
    def __init__(self, server, name="a.html", content=PAGE, **fields):
        self.server = server
        content = content.encode() if isinstance(content, str) else content
        self.id = server.upload(name, content, "km", **fields).raise_for_status().json()["id"]
        self.url = f"/v1/jobs/{self.id}/segments"
        server.finished(self.id)

    def page(self, **query):
        return self.server.http.get(self.url, params=query).raise_for_status().json()

    def ids(self, **query):
        return [segment["id"] for segment in self.page(**query)["segments"]]

    def correct(self, id, text, headers=None, **fields):
        return self.server.http.patch(f"{self.url}/{id}", json={"text": text, **fields}, headers=headers)

    def result(self):
        return self.server.result(self.id).decode()


def test_segments_are_listed_filtered_and_ordered(server, memory):
    review = Review(server, memory=memory.id)
    love, unknown, water, school, _ = review.page()["segments"]
    assert love.items() >= {"id": 1, "source": LOVE, "text": LOVE_KM, "origin": "model", "identical": 1}.items()
    assert (
        unknown.items() >= {"text": UNKNOWN, "origin": "kept", "confidence": 0, "warning_codes": ["invented"]}.items()
    )
    assert (water["origin"], water["confidence"]) == ("memory", 1)
    assert (school["source"], school["markers"]) == ("The <1>children</1> go to school.", ["<1>", "</1>"])
    assert review.ids(order="confidence")[0] == 2
    assert review.ids(warning="any") == review.ids(warning="invented") == review.ids(below=0.5) == [2]
    assert review.ids(warning="copied") == []
    assert review.ids(origin="memory") == [3]
    assert review.ids(search="CAMBODIA") == review.ids(search="ខ្ញុំ\u200bស្រលាញ់") == [1, 5]
    assert review.ids(search="the children") == [4]
    assert review.ids(start=3, limit=2) == [3, 4]


def test_a_segment_names_the_placeholders_of_its_source(server):
    (segment,) = Review(server, "a.txt", "Hello {name}, you have %d of 100%% now.").page()["segments"]
    assert segment["placeholders"] == ["{name}", "%d"]


def test_pages_hold_each_segment_once_and_corrections_reach_every_chunk(server):
    english, khmer = lines(200)
    review = Review(server, "a.txt", english, mode="greedy")
    for order, key in ("document", itemgetter("id")), ("confidence", itemgetter("confidence", "id")):
        pages = [review.page(order=order, limit=70)]
        while pages[-1]["next"]:
            pages.append(review.page(order=order, limit=70, after=pages[-1]["next"]))
        segments = [segment for page in pages for segment in page["segments"]]
        assert segments == sorted(segments, key=key)
        assert sorted(segment["id"] for segment in segments) == list(range(1, 201))
        assert pages[0]["total"] == 200
    wanted = review.result().splitlines()
    assert wanted[0] == khmer.decode().splitlines()[0]
    for id in (1, 65, 200):
        wanted[id - 1] = review.correct(id, f"កែ {id}").json()["text"]
    assert review.result().splitlines() == wanted


def test_a_correction_is_text_in_the_next_download_and_nothing_is_translated_again(server):
    review = Review(server)
    assert server.job(review.id)["warning_codes"] == ["invented"]
    translated = server.metric("tonle_sentences_total")
    corrected = review.correct(2, "<script>a & b</script>").json()
    assert corrected.items() >= {"origin": "edited", "original": UNKNOWN, "warnings": [], "changed": 1}.items()
    assert "&lt;script&gt;a &amp; b&lt;/script&gt;</p>" in review.result()
    review.correct(4, "នៅសាលា<1>មានក្មេង</1>។").raise_for_status()
    assert "&lt;script&gt;" in review.result()
    assert "<p>នៅសាលា<b>មានក្មេង</b>។</p>" in review.result()
    assert server.job(review.id).items() >= {"warnings": [], "doubtful": 0}.items()
    assert server.metric("tonle_sentences_total") == translated

    refusal = review.correct(4, "គ្មានស្លាក។")
    assert (refusal.status_code, "lost the tags" in refusal.json()["detail"]) == (400, True)
    assert review.correct(99, "ក").status_code == review.correct(10**30, "ក").status_code == 404
    assert server.http.get(review.url, params={"after": "x"}).status_code == 400


def test_of_reviewers_who_read_the_same_text_only_one_saves(server):
    review = Review(server)
    etag = server.http.get(f"{review.url}/1").headers["ETag"]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda text: review.correct(1, text, {"If-Match": etag}), "កខគឃ"))
    (saved,) = [reply for reply in replies if reply.status_code != 412]
    text = saved.json()["text"]
    assert review.page()["segments"][0]["text"] == text
    assert review.correct(1, text, {"If-Match": etag}).is_success  # as after a lost reply
    assert review.correct(1, "ង", {"If-Match": review.page()["segments"][0]["etag"]}).is_success


def test_a_correction_can_reach_identical_sentences_but_not_those_that_someone_has_corrected(server):
    review = Review(server, "a.txt", f"{LOVE}\n{WATER}\n{LOVE}\n{LOVE}\n")
    review.correct(4, "ខ")
    assert review.correct(1, "គ", identical=True).json()["changed"] == 2
    assert review.correct(3, "ក", identical=True).json()["changed"] == 2
    assert review.result() == f"ក\n{WATER_KM}\nក\nខ\n"


def test_a_correction_is_saved_to_the_jobs_memory_and_offered_for_near_sentences(server, memory):
    review = Review(server, memory=memory.id)
    assert review.correct(4, "នៅសាលា<1>មានក្មេង</1>។").json()["memory_error"] is None
    tagged = "The <i>children</i> go to school."
    assert server.translate([SCHOOL, tagged], "km", memory=memory.id) == ["នៅសាលាមានក្មេង។", "នៅសាលា<i>មានក្មេង</i>។"]
    assert server.translate([SCHOOL], "km") == [SCHOOL_KM]

    near = Review(server, "a.txt", "The children do not go to school.", memory=memory.id)
    assert near.ids(origin="memory") == []
    best = server.http.get(f"{near.url}/1/matches").json()["matches"][0]
    assert best["text"] == "នៅសាលា<1>មានក្មេង</1>។"
    assert SCHOOL_KM in [
        text.replace("<1>", "").replace("</1>", "")
        for text in server.http.get(f"{review.url}/4/alternatives").json()["alternatives"]
    ]

    Memories(memory.folder.parents[2], memory.folder.parent.name).delete(memory.id)
    assert "There is no memory" in review.correct(1, "ក").json()["memory_error"]
    assert "<p>ក" in review.result()


def test_deepls_client_uses_a_memory(server, memory):
    client = deepl.DeepLClient(server.key, server_url=server.url)
    options = {"target_lang": "KM", "translation_memory": memory.id}
    assert client.translate_text(WATER, **options).text == "ខ្ញុំញ៉ាំទឹកជារៀងរាល់ថ្ងៃ។"
    document = client.translate_document_upload(WATER, filename="a.txt", **options)
    wait_for(lambda: client.translate_document_get_status(document).done)  # the client's own wait sleeps for 5 s
    assert client.translate_document_download(document).content.decode() == "ខ្ញុំញ៉ាំទឹកជារៀងរាល់ថ្ងៃ។"


def test_memories_and_segments_are_for_their_own_key_and_direction(server, data, memory):
    review = Review(server)
    assert server.post(LOVE_KM, "en", memory=memory.id).status_code == 400
    assert server.upload("a.txt", b"a", "en", memory=memory.id).status_code == 400
    other = {"Authorization": f"Bearer {add_key(data)}"}
    request = {"text": WATER, "target": "km", "memory": memory.id}
    assert server.http.post("/v1/translate", json=request, headers=other).status_code == 404
    assert server.http.get(review.url, headers=other).status_code == review.correct(1, "ក", other).status_code == 404


def test_a_correction_renews_the_time_for_which_its_job_is_kept(server, data):
    review = Review(server)
    six_days_ago = time.time() - 6 * 86400
    os.utime(data / "jobs" / review.id / "end", (six_days_ago, six_days_ago))
    before = server.job(review.id)["expires_at"]
    review.correct(1, "ក")
    assert server.job(review.id)["expires_at"][:10] > before[:10]


def test_a_job_that_has_no_result_cannot_be_reviewed(server, data):
    review = Review(server, "a.json", "{")
    assert server.http.get(review.url).status_code == 409
    wait_for(lambda: not (data / "jobs" / review.id / "upload").exists())


def test_what_people_have_written_is_not_marked_for_review_in_a_catalogue(server, memory):
    plural = "{count, plural, other {" + WATER + "}}"
    entries = "".join(f'msgid "{text}"\nmsgstr ""\n\n' for text in (LOVE, plural, SCHOOL))
    review = Review(server, "a.pot", entries, memory=memory.id)
    review.correct(1, 'ខ្ញុំ "ក" \\')
    catalogue = polib.pofile(review.result())
    assert [entry.fuzzy for entry in catalogue] == [False, False, True]
    assert catalogue[0].msgstr == 'ខ្ញុំ "ក" \\'


@pytest.mark.parametrize(("sample", "state"), [("xliff", 'state="translated"'), ("xcstrings", ': "translated"')])
def test_a_corrected_message_is_marked_as_translated(server, tmp_path, sample, state):
    path = samples.write(sample, tmp_path, [LOVE, WATER])
    review = Review(server, path.name, path.read_bytes())
    before = review.result().count(state)
    review.correct(1, review.page()["segments"][0]["text"]).raise_for_status()
    assert review.result().count(state) == before + 1


def test_a_message_in_a_zip_gains_no_placeholder(server, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(samples.write("xml_android", tmp_path, [LOVE]), "res/values/strings.xml")
    review = Review(server, "a.zip", (tmp_path / "a.zip").read_bytes())
    assert "added the placeholder" in review.correct(1, "ក %s").text


def test_xliff_goes_to_a_translator_and_comes_back(server, memory):
    page = PAGE + f"<p>{SCHOOL[:-1]} <i>today. I love</i> Cambodia \x1b[1m &lt;1&gt; <img src=a>now.</p>"
    review = Review(server, content=page, memory=memory.id)
    url = f"/v1/jobs/{review.id}/xliff"
    download = server.http.get(url)
    assert download.headers["Content-Disposition"] == 'attachment; filename="a.html.km.xlf"'

    def send(content, **fields):
        return server.http.post(url, files={"file": ("a.xlf", content)}, data=fields)

    assert send(download.content).json().items() >= {"corrected": 0, "unchanged": 7, "refused": 0}.items()

    root = etree.fromstring(download.content)
    love, unknown, water, school, again, _, last = root.iter("{*}target")
    assert [element.tag[-2:] for element in last] == ["ex", "}x", "}x"]
    love.text = "ក"
    unknown.text = "=1 <b>"
    water.getparent().set("approved", "yes")
    etree.strip_tags(school, "{*}g")
    last.text = "ចុង"
    review.correct(1, "ខ")
    review.correct(5, "គ")
    edited = etree.tostring(root, encoding="UTF-16")
    report = send(edited).json()
    assert report.items() >= {"corrected": 3, "unchanged": 2, "refused": 2}.items()
    assert "has been corrected since" in report["warnings"][0]
    assert "lost the tags" in report["warnings"][1]
    assert review.ids(origin="edited") == [1, 2, 3, 5, 7]
    assert "<p>ខ =1 &lt;b&gt;</p>" in review.result()
    assert "ចុង</i>" in review.result()
    assert again.text == LOVE_KM and "<p>គ</p>" in review.result()
    assert server.translate([UNKNOWN], "km", memory=memory.id) == ["=1 <b>"]

    assert send(edited, overwrite=True).json()["corrected"] == 1
    assert "<p>ក =1" in review.result()
    assert "<p>គ</p>" in review.result()

    other = Review(server, "a.txt", SCHOOL)
    refusal = server.http.post(f"/v1/jobs/{other.id}/xliff", files={"file": ("a.xlf", edited)})
    assert (refusal.status_code, "not one of this job's" in refusal.json()["detail"]) == (422, True)
    assert send(b"<html>").status_code == 422
