"""Each program's XLIFF comes back as that program writes it."""

import pytest

from tests.tonle.documents.catalogues.rewriting import backwards, translated
from tests.tonle.documents.catalogues.test_xliff import NEW, one
from tests.tonle.documents.rewriting import shout

DRAFT = 'conf="Draft" origin="mt" origin-system="Tonle"'


def trados(*sentences, language="de-DE", unit_id="u", info="", header="<note>A note</note>"):
    """Each sentence is a source, a target and the attributes of its status."""
    marks = [
        " ".join(f'<mrk mtype="seg" mid="{mid}">{sentence[side]}</mrk>' for mid, sentence in enumerate(sentences, 1))
        for side in (0, 1)
    ]
    statuses = "".join(f'<sdl:seg id="{mid}" {sentence[2]}/>' for mid, sentence in enumerate(sentences, 1))
    return (
        '<xliff xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" xmlns="urn:oasis:names:tc:xliff:document:1.2" '
        f'version="1.2" sdl:version="1.0">{info}<file original="a" source-language="en-US" '
        f'target-language="{language}"><header>{header}</header><body><trans-unit id="{unit_id}"><source>All</source>'
        f"<seg-source>{marks[0]}</seg-source><target>{marks[1]}</target><sdl:seg-defs>{statuses}</sdl:seg-defs>"
        "</trans-unit></body></file></xliff>"
    )


def with_namespace(declaration, *units):
    text = one().replace("<xliff ", f"<xliff {declaration} ")
    return text.replace("<body>", "<body>" + "".join(f"<trans-unit {unit}</trans-unit>" for unit in units))


def test_trados_gets_drafts_and_keeps_what_is_locked_or_done(tmp_path):
    done = [("Shut", "", 'locked="true"'), ("Go", "Los", 'conf="Draft" origin="tm"'), ("Ok", "Ok", 'conf="Translated"')]
    source = trados(("Open", "", 'percent="0"'), ("Wait", "Wait", 'origin="source"'), *done)
    warnings = []
    result = translated(tmp_path, "a.sdlxliff", source, change=shout, warnings=warnings)
    expected = trados(
        ("Open", "OPEN", DRAFT), ("Wait", "WAIT", 'origin="mt" conf="Draft" origin-system="Tonle"'), *done
    )
    assert expected.replace('mid="3"></mrk>', 'mid="3"/>') in result
    assert "Locked segments" in warnings[0]


def test_another_languages_approval_does_not_pass_to_a_draft(tmp_path):
    source = trados(("Open", "Ouvrir", 'conf="ApprovedSignOff" origin="tm" percent="100"'), language="fr-FR")
    assert trados(("Open", "OPEN", DRAFT)) in translated(tmp_path, "a.sdlxliff", source, change=shout)


def test_a_unit_that_trados_has_not_divided_becomes_a_sentence(tmp_path):
    source = trados(("Go", "", "")).replace("</body>", '<trans-unit id="v"><source>Open</source></trans-unit></body>')
    expected = f'<target><mrk mtype="seg" mid="2">OPEN</mrk></target><sdl:seg-defs><sdl:seg id="2" {DRAFT}/>'
    assert expected in translated(tmp_path, "a.sdlxliff", source, change=shout)


def test_a_large_original_and_a_control_character_come_back(tmp_path):
    original = f'<internal-file form="base64">{"QUJD" * 2_600_000}\r\nQQ==</internal-file>'
    source = "\ufeff" + trados(("co&#x1E;op", "", ""), header=original)
    result = translated(tmp_path, "a.sdlxliff", source, change=shout)
    assert result.startswith("\ufeff<?xml")
    assert result.count(original) == 1
    assert ">CO&#x1E;OP<" in result


def test_previous_work_follows_its_words_into_a_file_made_anew(tmp_path):
    comments = '<sdl:doc-info><sdl:cmt-defs><sdl:cmt-def id="c">Check</sdl:cmt-def></sdl:cmt-defs></sdl:doc-info>'
    target = '<mrk mtype="x-sdl-comment" sdl:cid="c"><g id="{}">Auf</g></mrk><x id="locked{}" xid="lockTU_{}"/>'.format
    source = '<g id="{}">Open</g><x id="locked{}" xid="lockTU_{}"/>'.format
    kept = (source(1, 1, "a"), target(1, 2, "b"), 'conf="Translated"')
    previous = trados(kept, ("Gone", "Weg -- fort", ""), unit_id="old", info=comments)
    new = trados(("Wait", "", ""), (source(7, 5, "c"), "", ""))
    result = translated(tmp_path, "a.sdlxliff", new, previous=previous, change=shout)
    expected = trados(("Wait", "WAIT", DRAFT), (source(7, 5, "c"), target(7, 5, "c"), kept[2]), info=comments)
    assert expected in result
    assert "Gone\n\tWeg - - fort" in result
    assert translated(tmp_path, "a.sdlxliff", new, previous=result, change=shout) == result


def test_memoq_is_told_what_a_machine_translated(tmp_path):
    codes = '<ph id="1">{}</ph> to <ph id="2">{}</ph>'
    locked = 'id="2" mq:status="NotStarted" mq:locked="locked"><source>Shut</source><target/>'
    unit = f'id="1" mq:status="NotStarted"><source mq:segpart="1">{codes}</source><target/>'
    result = translated(tmp_path, "a.mqxliff", with_namespace('xmlns:mq="MQXliff"', unit, locked), change=reversed)
    assert 'mq:status="MachineTranslated"' in result
    assert '<target><ph id="2">{}</ph> to <ph id="1">{}</ph></target>' in result
    assert locked in result


def test_the_codes_in_phrases_text_are_tags(tmp_path):
    unit = 'id="1" m:confirmed="0"><source>{b&gt;Open&lt;b} {1} it&lt;i}{j}</source><target/>'
    source = with_namespace('xmlns:m="http://www.memsource.com/mxlf/2.0"', unit)
    result = translated(tmp_path, "a.mxliff", source, change=shout)
    assert "<target>{b&gt;OPEN&lt;b} {1} IT&lt;i}{j}</target>" in result
    assert 'm:trans-origin="mt"' in result


def test_wpmls_copies_are_translated_and_stay_cdata(tmp_path):
    html = "<![CDATA[<p>Open</p>\n  <!-- wp:more -->]]>"
    units = [f"<source>{html}</source><target>{html}</target>", "<source>Go</source><target>Los</target>"]
    source = one(*units).replace('original="a"', f'original="12-{"ab" * 16}"')
    result = translated(tmp_path, "a.xliff", source, change=shout)
    assert NEW + html.replace("Open", "OPEN") in result
    assert units[1] in result


@pytest.mark.parametrize(("other", "expected"), [("Go", NEW + "OPEN"), ("Los", "<target>Open")])
def test_copies_are_translated_only_if_every_target_is_one(tmp_path, other, expected):
    source = one("<source>Open</source><target>Open</target>", f"<source>Go</source><target>{other}</target>")
    assert expected in translated(tmp_path, "a.xlf", source, change=shout)


@pytest.mark.parametrize("declared", [' target-language="en"', ""])
def test_symfonys_keys_are_translated_from_their_english_targets(tmp_path, declared):
    unit = "<source>cart.size</source><target>{0} No fruit|]0,Inf[ %count% for %name%</target>"
    source = one(unit).replace(' target-language="de"', declared)
    result = translated(tmp_path, "messages.en.xlf", source, change=shout)
    assert f"<source>cart.size</source>{NEW}{{0}} NO FRUIT|]0,Inf[ %count% FOR %name%</target>" in result


def test_xcodes_arguments_are_numbered_when_they_move(tmp_path):
    source = one("<source>%@ has %d</source>").replace(
        "<body>", '<header><tool tool-id="com.apple.dt.xcode"/></header><body>'
    )
    assert "%2$d has %1$@</target>" in translated(tmp_path, "a.xliff", source, change=backwards)


def test_the_first_version_gets_its_own_state_and_the_previous_files_targets(tmp_path):
    source = one("<source>Go</source>", "<source>Open</source>").replace('version="1.2"', 'version="1.0"')
    source = source.replace(' xmlns="urn:oasis:names:tc:xliff:document:1.2"', "").replace("<body>", "<body>\r\n")
    result = translated(tmp_path, "a.xlf", source, previous=one("<source>Go</source><target>Los</target>"))
    assert '<target state="needs-review">OPEN</target>' in result
    assert "<target>Los</target>" in result
    assert "<body>\r\n" in result
