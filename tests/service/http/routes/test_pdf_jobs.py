"""What a PDF's job has besides those of other files: OCR, and a Word file as its result."""

import io
import os
import shutil
import zipfile

import deepl
import psutil
import pytest

import tonle
from tests.harness.jobs import skip_wait
from tests.harness.processes import SANDBOX, Server, has_ended, wait_for
from tests.tonle.documents.pdf.pages import ENGLISH, picture_of, scan_of, typeset

WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
PDF = typeset(ENGLISH)[0]
# Stands before Tesseract on the path, and holds up each reading after the first while the file `hold` is there.
GATE = """#!/bin/sh
[ "$1" = stdin ] && mkdir {folder}/first 2>/dev/null || [ "$1" != stdin ] || [ ! -e {folder}/hold ] || exec sleep 300
[ "$1" = stdin ] && echo >> {folder}/readings
exec {tesseract} "$@"
"""


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    (folder / "tesseract").write_text(GATE.format(folder=folder, tesseract=shutil.which("tesseract")))
    (folder / "tesseract").chmod(0o755)
    return folder


@pytest.fixture(scope="module")
def server(standin, gate):
    with Server("--model", standin, env={"PATH": f"{gate}{os.pathsep}{os.environ['PATH']}"}) as server:
        yield server


def is_word_file(data):
    return "word/document.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()


def test_deepl_gives_a_word_file_with_its_name_and_type(server):
    client = deepl.Translator("any", server_url=server.url)
    handle = client.translate_document_upload(PDF, filename="a.pdf", target_lang="KM", output_format="docx")
    assert server.finished(handle.document_id)["output_format"] == "docx"
    reply = client.translate_document_download(handle)
    assert reply.headers["content-type"] == WORD
    assert "a.km.docx" in reply.headers["content-disposition"]
    assert is_word_file(reply.content)


def test_a_result_that_is_named_docx_is_one(server, tmp_path):
    (tmp_path / "a.pdf").write_bytes(PDF)
    with tonle.Translator(url=server.url) as translator:
        assert is_word_file(translator.translate_file(tmp_path / "a.pdf", "km", tmp_path / "b.docx").path.read_bytes())


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
def test_a_scan_shows_its_progress_and_resumes_without_reading_a_page_again(server, gate):
    (gate / "hold").touch()
    page = picture_of(PDF).crop((0, 100, 1200, 176))  # one line, which is quick to read
    id = server.upload("a.pdf", scan_of(page, page), "km", source="en").json()["id"]
    job = wait_for(lambda: (job := server.job(id))["ocr_pages"] and job)
    assert (job["status"], job["progress"]["pages"], len(job["ocr_pages"])) == ("running", 2, 1)

    (sandbox,) = server.children(SANDBOX)
    (held,) = wait_for(lambda: [child for child in sandbox.children() if is_sleeping(child)])
    (gate / "hold").unlink()
    sandbox.kill()
    wait_for(lambda: has_ended(held))
    skip_wait(server.folder / "data", id, 1)

    job = server.finished(id)
    assert (job["status"], job["ocr_pages"]) == ("done", [1, 2])
    assert "read_by_ocr" in job["warning_codes"]
    assert (gate / "readings").read_text() == "\n\n"


def is_sleeping(process):
    try:
        return process.name() == "sleep"
    except psutil.NoSuchProcess:
        return False
