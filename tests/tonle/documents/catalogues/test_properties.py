import pytest

from tests.tonle.documents.catalogues.rewriting import translated
from tests.tonle.documents.rewriting import rewritten
from tonle.errors import Unreadable

NAME = "messages.properties"


def french(unit):
    return [part.replace("the ", "l'") for part in unit]


def test_only_values_change(tmp_path):
    source = "# Open \\\r\na=Open\r\n! file\r\n b\\ \\=c : A \\\r\n  file\r\nd Open \\ud83d\\ude00\\n\r\ne=S\\\r\n o"
    result = "# Open \\\r\na=OPEN\r\n! file\r\n b\\ \\=c : A FILE\r\nd OPEN \\ud83d\\ude00\\n\r\ne=S\\\r\n o"
    assert translated(tmp_path, NAME, source) == result


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "utf-8-sig", "utf-16"])
def test_entries_are_written_in_ascii(tmp_path, encoding):
    result, _ = rewritten(tmp_path, NAME, "clé=The café is open\n".encode(encoding))
    assert result == "cl\\u00e9=THE CAF\\u00c9 IS OPEN\n"


@pytest.mark.parametrize(
    "output, written", [(" a", "\\ a"), ("=a", "\\=a"), ("a\\", "a\\\\"), ("a\nb", "a\\nb"), ("\\ក", "\\\\\\u1780")]
)
def test_the_models_signs_stay_text(tmp_path, output, written):
    assert translated(tmp_path, NAME, "a Open", change=lambda unit: [output]) == f"a {written}"


@pytest.mark.parametrize(
    "source, result",
    [
        ("Open the app", "Open l'app"),
        ("Open the app ${name}", "Open l'app ${name}"),
        ("Open the {0,number,#.#}", "Open l''{0,number,#.#}"),
        ("Don''t open the ''{0}''", "Don''t open l''''{0}''"),
        ("Put '{' in the {0}", "Put '{' in l''{0}"),
        ("Don't open the {0}", "Don\\u2019t open l\\u2019{0}"),
        ("{0,choice,1#the app|1<the {0}} or the end", "{0,choice,1#l\\u2019app|1<l\\u2019{0}} or l''end"),
    ],
)
def test_apostrophes_suit_message_format(tmp_path, source, result):
    assert translated(tmp_path, NAME, f"a={source}", change=french) == f"a={result}"


def test_a_file_that_doubles_every_apostrophe_goes_on_doing_so(tmp_path):
    assert translated(tmp_path, NAME, "a=Don''t\nb=the app", change=french) == "a=Don''t\nb=l''app"


def test_the_previous_file_fills_in(tmp_path):
    result = translated(
        tmp_path, NAME, "a = Open\nb\nc = A file\\", previous="old:Alt\r\n#x\r\nz=1\r\na=Öffnen\r\nb=B\r\nc="
    )
    assert result == "a = \\u00d6ffnen\nb=B\nc = A FILE\nold:Alt\n#x\nz=1"


@pytest.mark.parametrize("value", [r"C:\users", r"\ud83d", r"\u12"])
def test_an_error_names_its_line(tmp_path, value):
    with pytest.raises(Unreadable, match="line 2,"):
        translated(tmp_path, NAME, f"a=b\nc={value}")
