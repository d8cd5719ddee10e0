import re

import pytest

from tests.tonle.documents.catalogues.rewriting import mark, translated
from tonle.errors import Unreadable

NEW = '<target state="needs-review-translation" state-qualifier="mt-suggestion">'


def one(*units, language="de"):
    body = "".join(f'<trans-unit id="{number}">{unit}</trans-unit>' for number, unit in enumerate(units))
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        f'<file original="a" source-language="en" target-language="{language}"><body>{body}</body></file></xliff>'
    )


def two(segment):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">'
        f'<file id="a"><unit id="1">{segment}</unit></file></xliff>'
    )


@pytest.mark.parametrize(
    ("source", "kinds"),
    [
        ('Open <g id="1">a <x id="2"/> file</g>.', "open object close"),
        ('<bpt id="1">[b]</bpt>Open<ept id="1">[/b]</ept> <it id="2" pos="close">i</it>', "open close anchor"),
        ('<x id="START_LINK_1"/>Open<x id="CLOSE_LINK"/> <mrk mtype="protected">it</mrk>', "open close object"),
    ],
)
def test_inline_codes_are_tags_and_come_back_intact(tmp_path, source, kinds):
    units = []
    result = translated(
        tmp_path, "a.xlf", one(f"<source>{source}</source>"), change=lambda u: units.append(u) or mark(u)
    )
    assert [part.kind for part in units[0] if not isinstance(part, str)] == kinds.split()
    assert f"<source>{source}</source>{NEW}{mark([source])[0]}</target>" in result


def test_version_two_is_marked_for_review_and_codes_may_move(tmp_path):
    source = '<source>Open <pc id="1">it</pc><ph id="2"/></source>'
    result = translated(tmp_path, "a.xlf", two(f"<segment>{source}</segment>"), change=lambda u: [u[4], *u[1:4], "auf"])
    assert 'trgLang="de"' in result
    assert f'subState="tonle:needs-review">{source}<target><ph id="2"/><pc id="1">it</pc>auf</target>' in result


@pytest.mark.parametrize(
    ("language", "target", "kept"),
    [
        ("de-CH", "<target>Auf</target>", True),
        ("fr", "<target>Ouvrir</target>", False),
        ("de", '<target state="new">Open</target>', False),
        ("de", '<target state="final">Open</target>', True),
    ],
)
def test_only_translations_into_the_target_are_kept(tmp_path, language, target, kept):
    result = translated(tmp_path, "a.xlf", one(f"<source>Open</source>{target}<note>Open</note>", language=language))
    assert f"</source>{target if kept else NEW + 'OPEN</target>'}<note>Open</note>" in result


def test_only_the_empty_segments_of_a_segmented_target_are_filled(tmp_path):
    marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'.format
    unit = (
        f"<source>Open file</source><seg-source>{marks('Open', 'file')}</seg-source><target>{marks('Auf', '')}</target>"
    )
    assert NEW + marks("Auf", "FILE") in translated(tmp_path, "a.xlf", one(unit))


def test_what_must_not_be_translated_gets_no_target(tmp_path):
    assert "<target" not in translated(
        tmp_path, "a.xlf", one("<source>Open</source>").replace(" id=", ' translate="no" id=')
    )


def test_a_changed_source_is_translated_and_no_previous_work_is_lost(tmp_path):
    pairs = [("Open", "Auf"), ("A page", "Seite"), ("Shut", "Zu")]
    previous = one(*(f"<source>{source}</source><target>{target}</target>" for source, target in pairs))
    result = translated(tmp_path, "a.xlf", one("<source>Open</source>", "<source>A file</source>"), previous=previous)
    for expected in ["<target>Auf<", NEW + "A FILE<", "Its translation: Seite<", "<target>Zu<"]:
        assert expected in result


@pytest.mark.parametrize(
    ("previous", "cause"),
    [(one(language="fr"), "is in fr"), (two(""), "another version"), ("{}", "not well-formed XML")],
)
def test_the_wrong_previous_file_is_refused(tmp_path, previous, cause):
    with pytest.raises(Unreadable, match=cause):
        translated(tmp_path, "a.xlf", one(), previous=previous)


def test_entities_are_refused(tmp_path):
    with pytest.raises(Unreadable, match="entities"):
        translated(tmp_path, "a.xlf", '<!DOCTYPE xliff [<!ENTITY a "b">]>' + one("<source>&a;</source>"))


@pytest.mark.parametrize("id", ["a|==|plural.{}", "/a:dict/n:dict/{}:dict/:string"])
@pytest.mark.parametrize(("target", "one", "lacks_forms"), [("de", "One FILE", False), ("ru", "%d FILES", True)])
def test_xcodes_form_for_one_shows_the_count_where_it_is_also_for_21(tmp_path, id, target, one, lacks_forms):
    forms = {"one": "One file", "other": "%d files"}
    body = "".join(f'<trans-unit id="{id.format(key)}"><source>{forms[key]}</source></trans-unit>' for key in forms)
    header = '<header><tool tool-id="com.apple.dt.xcode"/></header>'
    file = f'<xliff version="1.2"><file source-language="en">{header}<body>{body}</body></file></xliff>'
    warnings = []
    result = translated(tmp_path, "a.xliff", file, target, warnings=warnings)
    assert re.findall(">([^<]*)</target>", result) == [one, "%d FILES"]
    assert bool(warnings) == lacks_forms
