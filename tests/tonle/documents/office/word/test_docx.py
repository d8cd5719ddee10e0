import io
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from tonle.documents.document import Document
from tonle.documents.office.word.docx import rewrite
from tonle.errors import Unreadable

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
A = "http://schemas.openxmlformats.org/drawingml/2006/main"
OFFICE = "application/vnd.openxmlformats-officedocument."
SIGNS = {"open": "<", "close": ">", "object": "@", "anchor": "^", "break": "|"}


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*content):
    return f"<w:p>{''.join(content)}</w:p>"


def step(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def begin(instruction):
    return f"{step('begin')}<w:r><w:instrText>{instruction}</w:instrText></w:r>{step('separate')}"


def field(instruction, shown):
    return begin(instruction) + shown + step("end")


def upper(unit):
    return [part.upper() if isinstance(part, str) else part for part in unit]


class Result:
    def __init__(self, path, body, change=upper, target="de", namespace=W, main="document.main", **others):
        parts = {f"wordprocessingml.{main}": f"<w:body>{body}</w:body>"}
        parts |= {("drawingml." if kind == "chart" else "wordprocessingml.") + kind: x for kind, x in others.items()}
        with zipfile.ZipFile(path, "w") as file:
            types = (
                f'<Override PartName="/{n}.xml" ContentType="{OFFICE}{kind}+xml"/>' for n, kind in enumerate(parts)
            )
            file.writestr("[Content_Types].xml", f"<Types>{''.join(types)}</Types>")
            for number, xml in enumerate(parts.values()):
                file.writestr(f"{number}.xml", f"<w:x xmlns:w='{namespace}' xmlns:a='{A}' xmlns:o='urn:o'>{xml}</w:x>")
        self.units, out, document = [], io.BytesIO(), Document(path, "a.docx", target)

        def translate(unit, where):
            self.units.append("".join(part if isinstance(part, str) else SIGNS[part.kind] for part in unit))
            return change(unit)

        rewrite(document, out, translate)
        self.before, self.after = (
            [zipfile.ZipFile(file).read(f"{n}.xml").decode() for n in range(len(parts))] for file in (path, out)
        )
        self.xml, self.root, self.warnings = self.after[0], etree.fromstring(self.after[0].encode()), document.warnings

    def texts(self, path="//w:t"):
        return [each.text for each in self.root.xpath(path, namespaces={"w": W})]


@pytest.fixture(scope="module")
def word(tmp_path_factory):
    path = tmp_path_factory.mktemp("docx") / "upload"
    return lambda *arguments, **options: Result(path, *arguments, **options)


@pytest.mark.parametrize("namespace", [W, "http://purl.oclc.org/ooxml/wordprocessingml/main"])
def test_runs_that_look_alike_merge(word, namespace):
    body = p(run("The ri"), '<w:proofErr w:type="spellStart"/>', run("ver", '<w:noProof/><w:lang w:val="fr"/>'))
    result = word(body, namespace=namespace)
    assert result.units == ["The river"]
    assert '<w:lang w:val="de-DE"/></w:rPr><w:t xml:space="preserve">THE RIVER<' in result.xml


def test_formatting_follows_its_words(word):
    result = word(p(run("red", "<w:b/>"), run(" boats sail")), lambda unit: ["Es segeln ", unit[0], "rote", unit[2]])
    assert result.units == ["<red> boats sail"]
    assert result.texts() == ["Es segeln ", "rote"]
    assert result.texts("//w:r[w:rPr/w:b]/w:t") == ["rote"]


def test_the_plainest_common_formatting_is_untagged(word):
    assert word(p(run("Read "), run("this now", "<w:u/>"))).units == ["Read <this now>"]
    assert word(p(run("A "), run("long underlined text", "<w:u/>"))).units == ["<A >long underlined text"]


@pytest.mark.parametrize(
    ("content", "unit"),
    [
        (f"<w:hyperlink>{run('b', '<w:u/>')}</w:hyperlink>", "<b>"),
        (f"<w:ins>{run('b')}</w:ins><w:del><w:r><w:delText>old</w:delText></w:r></w:del>", "<b>^"),
        (f"<w:sdt><w:sdtPr/><w:sdtContent><w:smartTag>{run('b')}</w:smartTag></w:sdtContent></w:sdt>", "<<b>>"),
        (field("HYPERLINK x", run("b", "<w:u/>")), "<b>"),
        (f'<w:fldSimple w:instr="HYPERLINK x">{run("b")}</w:fldSimple>', "<b>"),
        (f'<w:fldSimple w:instr="PAGE">{run("iv")}</w:fldSimple>', "@"),
        (field("IF", field("HYPERLINK x", run("kept"))), "@"),
        ("<w:r><w:t>b</w:t><w:tab/><w:footnoteReference/><w:sym/></w:r>", "b|^@"),
        ("<w:r><w:drawing><o:anchor/></w:drawing><w:drawing><o:inline/></w:drawing></w:r><o:oMath/>", "^@@"),
        (run("secret", "<w:vanish/>") + run("j", '<w:rFonts w:ascii="Wingdings"/>'), "^@"),
    ],
)
def test_markup_is_part_of_the_sentence_and_survives(word, content, unit):
    result = word(p(run("aa "), content, run(" cc")))
    assert result.units == [f"aa {unit} cc"]
    before, after = (re.findall(r"</?[wo]:(?!(?:r|rPr|t|lang)\b)\w+", xml[0]) for xml in (result.before, result.after))
    assert after == before
    text = "".join(etree.fromstring(result.before[0]).itertext())
    assert "".join(result.root.itertext()) == re.sub("aa|b|cc", lambda match: match[0].upper(), text)


def test_a_table_of_contents_is_translated_and_other_long_fields_are_reported(word):
    entry = f"<w:hyperlink>{run('Fish')}<w:r><w:tab/></w:r>{field('PAGEREF a', run('ii'))}</w:hyperlink>"
    contents = p(begin("TOC"), entry) + p(entry) + p(step("end"))
    result = word(contents + p(begin("BIBLIOGRAPHY"), run("One")) + p(run("Two")) + p(step("end"), run("After")))
    assert result.texts() == ["FISH", "ii", "FISH", "ii", "One", "Two", "AFTER"]
    assert result.texts("//w:instrText") == ["TOC", "PAGEREF a", "PAGEREF a", "BIBLIOGRAPHY"]
    assert ["BIBLIOGRAPHY" in warning for warning in result.warnings] == [True]


def test_a_range_never_ends_before_it_starts(word):
    body = p(run("a"), '<w:bookmarkStart w:id="1" w:name="n"/>', run("b"), '<w:bookmarkEnd w:id="1"/>', run("c"))
    assert re.findall(r"Start|End|(?<=>)[abc]", word(body, lambda unit: unit[::-1]).xml) == [
        "c",
        "Start",
        "b",
        "End",
        "a",
    ]


def test_text_is_found_wherever_it_is(word):
    box = f"<w:txbxContent>{p(run('box'))}</w:txbxContent>"
    shape = f"<o:Choice><o:anchor><o:docPr descr='alt'/>{box}</o:anchor></o:Choice><o:Fallback>{box}</o:Fallback>"
    body = p(
        run("body"),
        f"<w:r><o:AlternateContent>{shape}</o:AlternateContent></w:r><w:moveFrom>{run('moved')}</w:moveFrom>",
    )
    chart = "<a:p><a:r><a:t>title</a:t></a:r><a:endParaRPr/></a:p><o:strCache><o:v>series</o:v></o:strCache>"
    result = word(body, chart=chart, **{kind: p(run(kind)) for kind in ("header", "footnotes", "comments", "settings")})
    assert result.texts() == ["BODY", "BOX", "BOX", "MOVED"]
    assert 'descr="ALT"' in result.xml
    assert '<a:rPr lang="de-DE"/><a:t>TITLE</a:t></a:r><a:endParaRPr/></a:p><o:strCache><o:v>SERIES' in result.after[1]
    assert result.units[-3:] == ["header", "footnotes", "comments"]
    assert result.after[-1] == result.before[-1]


def test_a_bound_control_keeps_its_translation(word):
    result = word(f"<w:sdt><w:sdtPr><w:dataBinding/></w:sdtPr><w:sdtContent>{p(run('Title'))}</w:sdtContent></w:sdt>")
    assert "dataBinding" not in result.xml
    assert "unlinked" in result.warnings[0]


def test_khmer_is_as_large_and_bold_as_its_styles_say(word):
    styles = (
        '<w:docDefaults><w:rPrDefault><w:rPr><w:sz w:val="22"/></w:rPr></w:rPrDefault></w:docDefaults>'
        '<w:style w:styleId="Base"><w:basedOn w:val="Head"/><w:rPr><w:b/></w:rPr></w:style>'
        '<w:style w:styleId="Head"><w:basedOn w:val="Base"/><w:rPr><w:sz w:val="40"/></w:rPr></w:style>'
    )
    heading = p('<w:pPr><w:pStyle w:val="Head"/></w:pPr>', run("a", '<w:rFonts w:cstheme="x"/><w:i/><w:u/>'))
    result = word(heading + p(run("b")), lambda unit: ["ទន្លេ"], "km", styles=styles)
    font, language = '<w:rFonts w:cs="Khmer UI"/>', '<w:cs/><w:lang w:bidi="km-KH"/>'
    assert re.findall("<w:rPr>(.*?)</w:rPr>", result.xml) == [
        f'{font}<w:bCs w:val="1"/><w:i/><w:iCs w:val="1"/><w:szCs w:val="40"/><w:u/>{language}',
        f'{font}<w:szCs w:val="22"/>{language}',
    ]


def test_right_to_left_spares_latin_words(word):
    result = word(p("<w:pPr><w:keepNext/><w:jc/></w:pPr>", run("a")), lambda unit: ["نهر Tonle Sap كبير"], "ar")
    assert '<w:keepNext/><w:bidi w:val="1"/><w:jc/>' in result.xml
    assert result.texts("//w:r[not(w:rPr/w:rtl)]/w:t") == ["Tonle Sap"]


def test_another_kind_of_file_is_refused(word):
    with pytest.raises(Unreadable, match="not a Word document"):
        word("", main="other")


LEAVES = [run("ab "), run("cd", "<w:b/>"), run(" "), "<w:r><w:br/></w:r>", begin("TOC"), step("end")]
CONTENT = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.tuples(
        st.sampled_from(["{}", "<w:ins>{}</w:ins>", field("HYPERLINK x", "{}"), field("REF x", "{}")]),
        st.lists(inner, max_size=4),
    ).map(lambda pair: pair[0].format("".join(pair[1]))),
    max_leaves=12,
)


@given(st.lists(CONTENT.map(p), max_size=3).map("".join))
def test_any_paragraphs_keep_their_text_formatting_and_structure(word, body):
    def letters(xml):
        return [
            (letter, each.getparent().find("{*}rPr/{*}b") is None, len(list(each.iterancestors())))
            for each in etree.fromstring(xml.encode()).iter("{*}t", "{*}br", "{*}fldChar", "{*}instrText")
            for letter in (each.text or "").lower() or [(each.tag, each.values())]
        ]

    same, changed = word(body, lambda unit: unit), word(body)
    assert same.after == same.before
    assert letters(changed.xml) == letters(changed.before[0])


def test_a_raised_number_is_not_read_as_part_of_its_word(tmp_path):
    raised = '<w:vertAlign w:val="superscript"/>'
    result = Result(
        tmp_path / "a", p(run("A fever"), run("12", raised), run(" of 10"), run("3", raised), run(" cells"))
    )
    assert result.units == ["A fever^ of 10@ cells"]


def test_the_words_of_a_lists_labels_are_translated_around_their_numbers(word):
    labels = ["Article %1.%2", "REQ-%1", "%1.", "o"]
    levels = "".join(f'<w:lvl><w:lvlText w:val="{label}"/></w:lvl>' for label in labels)
    result = word(p(), lambda unit: ["%3 ", *upper(unit)], numbering=f"<w:abstractNum>{levels}</w:abstractNum>")
    assert re.findall('lvlText w:val="(.*?)"', result.after[1]) == ["% 3 ARTICLE %1.%2", *labels[1:]]


def test_the_choices_of_a_drop_down_list_are_named(tmp_path):
    choices = '<w:sdtPr><w:dropDownList><w:listItem w:displayText="Married"/></w:dropDownList></w:sdtPr>'
    result = Result(tmp_path / "a.docx", p(f"<w:sdt>{choices}<w:sdtContent>{run('Married')}</w:sdtContent></w:sdt>"))
    assert "The choices of drop-down lists were not translated." in result.warnings
