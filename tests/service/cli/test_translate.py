import json
import os
import signal
import subprocess

import pytest

from tests.harness.processes import TONLE, free_port, tonle, wait_for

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
    assert (run.returncode, "1 of 4 files" in run.stderr, "copied as they are: 1" in run.stderr) == (1, True, True)
    for name, template in files.items():
        assert (tmp_path / "in.km" / name).read_text().endswith(template.format(LOVE[1]))
    assert sorted(path.name for path in (tmp_path / "in.km").iterdir()) == [".tonle", "a.txt", "photo.png", "sub"]


def test_one_file_with_a_glossary(translate, tmp_path):
    (tmp_path / "a.txt").write_text("rice")
    (tmp_path / "a.html").write_text("rice")
    (tmp_path / "terms.csv").write_text("en,km\nrice,បាយ\n")
    assert translate("a.txt", "--glossary", "terms.csv").stdout == "បាយ"
    translate("a.html", "--glossary", "/dev/stdin", input="en,km\nrice,បាយ\n")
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
    assert (run.returncode, "Check the URL" in run.stderr) == (1, True)


def test_standard_input_is_not_overwritten_either(translate, tmp_path):
    (tmp_path / "a.txt").write_text(LOVE[0])
    with (tmp_path / "a.txt").open() as file:
        assert "never overwritten" in translate("-o", "a.txt", stdin=file).stderr


def test_a_pipe_given_by_name_is_text(translate):
    read, write = os.pipe()
    with open(write, "w") as pipe:
        pipe.write(LOVE[0])
    with open(read):
        assert translate(f"/dev/fd/{read}", pass_fds=[read]).stdout == LOVE[1]


def test_names_that_are_long_or_not_utf8(translate, tmp_path):
    (tmp_path / "in").mkdir()
    names = ["ក" * 83 + ".txt", os.fsdecode(b"caf\xe9.txt")]
    for name in names:
        (tmp_path / "in" / name).write_text(LOVE[0])
    translate("in")
    assert [(tmp_path / "in.km" / name).read_text() for name in names] == [LOVE[1]] * 2


def test_an_existing_message_file_keeps_its_translations_link_and_mode(translate, tmp_path):
    (tmp_path / "en.json").write_text(json.dumps({"a": LOVE[0], "b": LOVE[0]}))
    (real := tmp_path / "real.json").write_text('{"a": "Mine"}')
    real.chmod(0o600)
    (tmp_path / "km.json").symlink_to(real)
    assert "keeping the translations in km.json" in translate("en.json", "-o", "km.json").stderr
    assert (json.loads(real.read_text()), real.stat().st_mode & 0o777) == ({"a": "Mine", "b": LOVE[1]}, 0o600)


def test_an_empty_previous_file_has_no_translations(translate, tmp_path):
    (tmp_path / "en.json").write_text(json.dumps([LOVE[0]]))
    (tmp_path / "km.json").touch()
    assert json.loads(translate("en.json", "--previous", "km.json", "-o", "-").stdout) == [LOVE[1]]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(("inputs", "sign"), [([], "*/*/input.txt"), (["a.txt"], "*/jobs/*/attempts/*.plan")])
@pytest.mark.slow
def test_one_signal_stops_it_and_leaves_nothing(standin, tmp_path, number, inputs, sign):
    (tmp_path / "a.txt").write_text(f"{LOVE[0]}\n" * 50_000)
    command = [TONLE, "translate", *inputs, "--to", "km", "--model", standin, "--no-cache", "-o", "b.txt"]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdin=subprocess.PIPE) as process:
        wait_for(lambda: list(tmp_path.glob(sign)))
        process.send_signal(number)
        assert process.wait(60) == 130
    assert os.listdir(tmp_path) == ["a.txt"]


def test_typed_text_ends_at_the_first_ctrl_d(translate):
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", 0) as keys, open(terminal) as stdin:
        keys.write(f"{LOVE[0]}\n\x04".encode())
        assert translate(stdin=stdin).stdout == f"{LOVE[1]}\n"
