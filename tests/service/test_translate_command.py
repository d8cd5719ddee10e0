import pytest

from harness.processes import free_port, tonle

LOVE = ("I love Cambodia.", "ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។")


@pytest.fixture(params=["here", "on a server"])
def translate(request, standin, server, tmp_path):
    where = ["--model", standin] if request.param == "here" else ["--url", server.url]
    return lambda *arguments, **options: tonle("translate", "--to", "km", *where, *arguments, cwd=tmp_path, **options)


def test_a_folder_is_mirrored_and_one_bad_file_stops_no_other(translate, tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    files = {"a.txt": "{}\n", "sub/b.html": "<p>{}</p>", "sub/c.csv": "id,text\n7,{}\n"}
    for name, template in files.items():
        (tmp_path / "in" / name).write_text(template.format(LOVE[0]))
    (tmp_path / "in/bad.docx").write_text("not a Word file")
    (tmp_path / "in/photo.png").write_text("")
    run = translate("in", "--columns", "text")
    assert (run.returncode, "1 of 4 files" in run.stderr, "Skipped" in run.stderr) == (1, True, True)
    for name, template in files.items():
        assert (tmp_path / "in.km" / name).read_text().endswith(template.format(LOVE[1]))
    assert sorted(path.name for path in (tmp_path / "in.km").iterdir()) == ["a.txt", "sub"]


def test_one_file_with_a_glossary(translate, tmp_path):
    (tmp_path / "a.txt").write_text("rice")
    (tmp_path / "a.html").write_text("rice")
    (tmp_path / "terms.csv").write_text("en,km\nrice,បាយ\n")
    assert translate("a.txt", "--glossary", "terms.csv").stdout == "បាយ"
    translate("a.html", "--glossary", "terms.csv")
    assert (tmp_path / "a.km.html").read_text().endswith("បាយ")
    assert (tmp_path / "a.html").read_text() == "rice"


@pytest.mark.parametrize(
    "arguments", [["a.txt", "-o", "a.txt"], ["a.txt", "-o", "link"], ["a.txt", "-o", "."], [".", "-o", "."]]
)
def test_an_input_is_never_overwritten(translate, tmp_path, arguments):
    (tmp_path / "a.txt").write_text(LOVE[0])
    (tmp_path / "link").symlink_to("a.txt")
    assert "never overwritten" in translate(*arguments).stderr
    assert (tmp_path / "a.txt").read_text() == LOVE[0]


def test_a_server_that_is_not_there_is_a_clear_error():
    run = tonle("translate", "--to", "km", "--url", f"http://127.0.0.1:{free_port()}", input=LOVE[0])
    assert (run.returncode, "Check --url" in run.stderr) == (1, True)
