from pathlib import Path

import pytest

from tonle.client.files.planning import plan
from tonle.documents.sandbox.pages import write_with_anchors

STRINGS = '<resources><string name="a">Open</string></resources>'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Writes files into in/, each with a sentence unless its content is given."""
    monkeypatch.chdir(tmp_path)

    def write(names, contents=None):
        for name, content in (dict.fromkeys(names.split(), "The cat sleeps here.") | (contents or {})).items():
            Path("in", name).parent.mkdir(parents=True, exist_ok=True)
            Path("in", name).write_text(content)
        return Path("in")

    return write


def places(planned, is_copied):
    return {str(each.destination.relative_to(each.root)) for each in planned if each.is_copied == is_copied}


def test_a_site_is_whole_and_only_its_prose_is_translated(folder, caplog):
    prose = "README.md notes.txt about.html docs/index.md docs/use.md docs/themes/use2.md docs/it/index.md"
    rest = "package.json mkdocs.yml requirements.txt LICENSE.md .nojekyll .env.example docs/.pages docs/a.png"
    rest += " docs/robots.txt docs/a.doc data/a.csv data/a.json tests/a.md themes/a/b.md docs/fr/use.md docs/use.ja.md"
    left_out = ".git/config .env .env.local node_modules/a/README.md env/pyvenv.cfg env/a.txt"
    planned = plan([folder(f"{prose} {rest} {left_out}", {"404.html": "---\nlayout: a\n---\n"})], None, "km")
    assert places(planned, is_copied=False) == set(prose.split())
    assert places(planned, is_copied=True) == {*rest.split(), "404.html"}
    report = caplog.text
    assert all(name in report for name in ("docs/a.doc", "data/a.csv", "404.html", ".env.local", "node_modules"))


def test_a_plain_folder_keeps_its_paths(folder):
    names = "a.txt tests/a.docx data/a.csv a.xml locales/en.json locales/fr.json templates/a.html"
    planned = plan([folder(f"{names} a.png robots.txt")], None, "km")
    assert places(planned, is_copied=False) == set(names.split())


def test_links_lead_neither_out_nor_in_a_circle(folder, tmp_path):
    root = folder("a/b.md c/d.md .env ../secret.md")
    links = {"a/up": "..", "a/c": "../c", "c/a": "../a", "out.md": "../secret.md", "e.txt": ".env", "self": "self"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    planned = plan([root], None, "km")
    assert places(planned, False) | places(planned, True) == {"a/b.md", "c/d.md", "a/c/d.md", "c/a/b.md"}


def test_an_app_gains_the_target_and_keeps_its_other_languages(folder):
    resources = {f"res/{name}/strings.xml": STRINGS for name in ("values", "values-de", "values-fr")}
    rest = "AndroidManifest.xml res/layout/a.xml res/values/colors.xml locales/en/a.json locales/fr/a.json po/a.pot"
    planned = plan([folder(rest, resources)], None, "de")
    assert places(planned, is_copied=False) == {"res/values-de/strings.xml", "locales/de/a.json", "po/de.po"}
    assert places(planned, is_copied=True) == {*rest.split(), "res/values/strings.xml", "res/values-fr/strings.xml"}
    [android] = [each for each in planned if each.previous]
    assert (android.file.parent.name, android.previous.parent.name) == ("values", "values-de")


def test_the_source_language_chooses_among_an_apps_files(folder):
    root = folder("package.json locales/en.json locales/fr.json")
    assert [each.file.name for each in plan([root], None, "de", "fr") if not each.is_copied] == ["fr.json"]


def test_an_android_string_is_not_defined_twice(folder):
    root = folder("a.md", {"res/values/strings.xml": STRINGS, "res/values-de/all.xml": STRINGS})
    assert places(plan([root], None, "de"), is_copied=False) == {"a.md"}


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("res/values/strings.xml", "de", "res/values-de/strings.xml"),
        ("res/values-en-rGB-night/a.xml", "zh-Hant", "res/values-b+zh+Hant-night/a.xml"),
        ("Base.lproj/Main.strings", "km", "km.lproj/Main.strings"),
        ("app_en.arb", "de", "app_de.arb"),
        ("messages.properties", "de", "messages_de.properties"),
        ("messages_en_US.properties", "de", "messages_de.properties"),
        ("Resources.en.resx", "de", "Resources.de.resx"),
        ("locales/devise.en.yml", "de", "locales/devise.de.yml"),
        ("en.yml", "de", "de.yml"),
        ("strings.xml", "de", "strings.de.xml"),
        ("en.json", "de", "en.de.json"),
    ],
)
def test_a_lone_message_file_goes_where_its_project_looks(folder, name, target, expected):
    [planned] = plan([folder("", {name: STRINGS}) / name], None, target)
    assert planned.destination == Path("in", expected)


@pytest.mark.parametrize(
    ("configuration", "pages", "expected"),
    [
        ("a.png", "docs", '# Top\n## Use\n## <a id="use-1"></a>Use\n'),
        ("hugo.toml", "content", "# Top {#top}\n## Use {#use}\n## Use {#use-1}\n"),
        ("website/docusaurus.config.ts", "docs", "# Top\n## Use \\{#use}\n## Use \\{#use-1}\n"),
        ("mkdocs.yml", "docs", '# <a id="top"></a>Top\n## <a id="use"></a>Use\n## <a id="use_1"></a>Use\n'),
    ],
)
def test_pages_get_the_ids_of_their_generator(folder, tmp_path, configuration, pages, expected):
    page = "# Top\n## Use\n## Use\n"
    root = folder(configuration, {f"{pages}/a.md": page, f"{pages}/b.md": "[a](a.md#use-1)", "README.md": page})
    copies = {file: tmp_path / file.stem / file.name for file in root.rglob("*.md")}
    write_with_anchors(copies, [])
    assert {file.name: copy.read_text() for file, copy in copies.items() if copy.exists()} == {"a.md": expected}
