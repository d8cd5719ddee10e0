"""The Python API on a real server, and through a proxy of the test's own that misbehaves."""

import asyncio
import itertools
import time
from contextlib import asynccontextmanager

import numpy
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from aiohttp import ClientSession, web

import tonle
from benchmarks import samples
from tests.standin.pairs import pairs
from tonle.client import texts
from tonle.errors import BadRequest, Busy, NotFound, Unreadable

ENGLISH, KHMER = map(list, zip(*pairs()[:40], strict=True))


@pytest.fixture(scope="module")
def translator(server):
    with tonle.Translator(url=server.url) as translator:
        yield translator


@pytest.fixture
def small_requests(monkeypatch):
    monkeypatch.setattr(texts, "_MOST_TEXTS", 3)


@asynccontextmanager
async def through_proxy(server, interfere, **settings):
    """`interfere` is given a request and a function that forwards it."""

    async def handle(request):
        async def forward():
            headers = {name: value for name, value in request.headers.items() if name != "Host"}
            url = server.url + request.path
            async with session.request(request.method, url, headers=headers, data=await request.read()) as reply:
                return web.Response(status=reply.status, body=await reply.read())

        return await interfere(request, forward)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handle)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    url = f"127.0.0.1:{runner.addresses[0][1]}"
    async with ClientSession() as session, tonle.AsyncTranslator(url=url, **settings) as translator:
        yield translator
    await runner.cleanup()


def test_a_text_gives_a_result_and_a_list_gives_a_list(translator, small_requests):
    one = translator.translate(ENGLISH[0], target="km", segments=True)
    assert (str(one), one.source, one.warnings, one.segments[0].source) == (KHMER[0], "en", [], ENGLISH[0])
    assert 0 < one.confidence <= 1
    assert [each.text for each in translator.translate([*ENGLISH, ""], target="km")] == [*KHMER, ""]
    assert translator.translate([], target="km") == []


def test_numpys_strings_and_numbers_are_taken(translator):
    results = translator.translate(numpy.array(ENGLISH[:2]), "km", beam_size=numpy.int64(2))
    assert [each.text for each in results] == KHMER[:2]


def test_a_closed_translator_says_so(server):
    with tonle.Translator(url=server.url) as translator:
        results = translator.stream(ENGLISH, "km")
    with pytest.raises(tonle.TonleError, match="closed"):
        next(results)


def test_an_endless_iterable_is_streamed_in_order_and_read_only_a_little_ahead(translator, small_requests):
    counter = itertools.count()
    results = translator.translate((ENGLISH[number % 40] for number in counter), target="km")
    assert [each.text for each in itertools.islice(results, 50)] == [*KHMER, *KHMER[:10]]
    assert next(counter) <= 50 + 5 * 3


async def test_the_blocking_api_works_inside_an_event_loop_and_on_its_own_results(translator):
    there = (each.text for each in translator.stream(ENGLISH[:2], "km"))
    assert [each.text for each in translator.stream(there, "en")] == ENGLISH[:2]


async def test_the_async_api_takes_an_async_iterable(server, small_requests):
    async def source():
        for text in ENGLISH:
            yield text

    async with tonle.AsyncTranslator(url=server.url) as translator:
        assert [each.text async for each in translator.stream(source(), "km", progress=True)] == KHMER
        assert (await translator.translate(ENGLISH[0], "km")).text == KHMER[0]


@pytest.mark.parametrize(
    ("text", "options", "error", "words"),
    [
        ([ENGLISH[0], None], {}, TypeError, "number 1 is NoneType"),
        (float("nan"), {}, TypeError, "not float"),
        ({"a": "b"}, {}, TypeError, "not dict"),
        ("\ud83d", {}, BadRequest, "surrogate"),
        ("a", {"bean_size": 2}, BadRequest, "bean_size"),
        ("a", {"glossary": "0" * 24}, NotFound, "glossary"),
    ],
)
def test_errors_have_types(translator, text, options, error, words):
    with pytest.raises(error, match=words):
        translator.translate(text, target="km", **options)


def test_a_glossary_is_terms_a_file_or_a_stored_one(translator, tmp_path):
    (tmp_path / "terms.csv").write_text("en,km\nrice,បាយ\n")
    stored = [translator.add_glossary(terms, target="km") for terms in ({"rice": "បាយ"}, tmp_path / "terms.csv")]
    for glossary in ({"rice": "បាយ"}, tmp_path / "terms.csv", f"{tmp_path}/terms.csv", *stored, stored[0].id):
        assert translator.translate("rice", target="km", glossary=glossary).text == "បាយ"
    assert stored[0].id in [each.id for each in translator.glossaries()]
    for glossary in stored:
        translator.delete_glossary(glossary)
    assert stored[0].id not in [each.id for each in translator.glossaries()]


def test_a_glossary_may_be_a_workbook_and_a_faulty_one_is_named(translator, tmp_path):
    book = openpyxl.Workbook()
    for row in ["Our terms"], ["Khmer", "English"], ["បាយ", "rice"]:
        book.active.append(row)
    book.save(tmp_path / "terms.xlsx")
    assert translator.translate("rice", target="km", glossary=tmp_path / "terms.xlsx").text == "បាយ"
    (tmp_path / "cut.xlsx").write_bytes(b"PK")
    for name in "cut.xlsx", "missing.csv":
        with pytest.raises(BadRequest, match=name):
            translator.translate("rice", target="km", glossary=tmp_path / name)


def test_files(translator, tmp_path):
    (tmp_path / "a.txt").write_text(ENGLISH[0])
    (tmp_path / "bad.docx").write_text("not a Word file")
    result = translator.translate_file(str(tmp_path / "a.txt"), target="km")
    assert (result.path, result.path.read_text(), result.source) == (tmp_path / "a.km.txt", KHMER[0], "en")
    with pytest.raises(Unreadable):
        translator.translate_file(tmp_path / "bad.docx", target="km", out=tmp_path / "b.docx")
    results = translator.translate_files([tmp_path / "bad.docx", tmp_path / "a.txt"], "km", tmp_path / "out")
    assert [each.status for each in results] == ["failed", "translated"]


def test_among_several_files_a_workbook_without_the_columns_is_translated_whole(translator, tmp_path):
    (tmp_path / "a.csv").write_text(f"text,other\n{ENGLISH[0]},{ENGLISH[1]}\n")
    workbook = samples.write("xlsx", tmp_path, ENGLISH[:3])
    table, report = translator.translate_files([tmp_path / "a.csv", workbook], "km", columns=["text"])
    assert (table.columns, report.status, report.sentences >= 3) == (["text"], "translated", True)


def test_parquet_gets_each_rows_confidence(translator, tmp_path):
    pq.write_table(pa.table({"text": [ENGLISH[0], None]}), tmp_path / "a.parquet")
    result = translator.translate_file(tmp_path / "a.parquet", "km", confidence=True)
    alone = translator.translate(ENGLISH[0], "km")
    assert pq.read_table(result.path).to_pydict() == {
        "text": [alone.text, None],
        "confidence": [pytest.approx(alone.confidence, abs=0.01), None],
    }


async def test_retry_after_is_honoured_within_the_callers_patience(server):
    times = []

    async def refuse_once(request, forward):
        times.append(time.monotonic())
        if len(times) == 2:
            return await forward()
        seconds = "1" if len(times) == 1 else "3600"
        return web.json_response({"detail": "Too many."}, status=429, headers={"Retry-After": seconds})

    async with through_proxy(server, refuse_once) as translator:
        assert (await translator.translate(ENGLISH[0], "km")).text == KHMER[0]
        assert times[1] - times[0] >= 1  # a lower bound, which a slow machine cannot break
        with pytest.raises(Busy) as refusal:
            await translator.translate(ENGLISH[0], "km")
    assert (refusal.value.retry_after, len(times)) == (3600, 3)


async def test_a_file_does_not_wait_for_tomorrows_quota(server, tmp_path):
    async def refuse(request, forward):
        return web.json_response({"detail": "Over the quota."}, status=429, headers={"Retry-After": "3600"})

    (tmp_path / "a.txt").write_text(ENGLISH[0])
    async with through_proxy(server, refuse) as translator:
        with pytest.raises(Busy, match="quota"):
            await translator.translate_file(tmp_path / "a.txt", "km")


async def test_a_request_that_is_too_large_for_a_server_is_halved(server):
    async def take_few(request, forward):
        is_few = len((await request.json())["text"]) <= 7
        return await forward() if is_few else web.json_response({"detail": "Too large."}, status=413)

    async with through_proxy(server, take_few) as translator:
        assert [each.text for each in await translator.translate(ENGLISH, "km")] == KHMER


async def test_a_lost_reply_starts_no_second_job_and_a_broken_download_resumes(server, tmp_path):
    job_replies = []
    downloads = itertools.count()

    async def break_each_once(request, forward):
        reply = await forward()
        if request.method == "POST":
            job_replies.append(reply.body)
            if len(job_replies) == 1:
                return web.Response(status=502)
        if request.path.endswith("/result") and next(downloads) == 0:
            half = web.StreamResponse(headers={"Content-Length": str(len(reply.body))})
            await half.prepare(request)
            await half.write(reply.body[:100])
            await asyncio.sleep(0.05)
            request.transport.close()
            return half
        return reply

    (tmp_path / "a.txt").write_text("\n".join(ENGLISH))
    async with through_proxy(server, break_each_once) as translator:
        result = await translator.translate_file(tmp_path / "a.txt", "km")
    assert result.path.read_text().splitlines() == KHMER
    assert (len(job_replies), len({reply[:40] for reply in job_replies}), next(downloads)) == (2, 1, 2)
