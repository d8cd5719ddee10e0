import pytest

from tonle.text.masking.protection import find_protected


def protected(text):
    return [span.text for span in find_protected(text, 0, len(text))]


SPANS = r"""
https://en.wikipedia.org/wiki/Tonle_(lake) www.example.org/a?b=1#c example.org/docs ftp://host/file
https://km.wikipedia.org/wiki/កម្ពុជា a.b+c@mail.example.org mailto:a@example.org ~/.config/app ./run.sh /etc/hosts
src/app/main.py \\server\share\a.txt report.pdf main.c os.path.join MAX_SIZE __init__ getUserName iPhone
NullPointerException print(x) rows[0] H1N1 COVID-19 SARS-CoV-2 v1.2 2.10.x 192.168.0.1 2027-01-02 0x1F
123e4567-e89b-12d3-a456-426614174000 @someone #topic $HOME $t(key) --dry-run -v %s %d %5.2f %1$s %(name)s %@ %% %1
%PATH% %{count} {0} {} {name} {a.b:>8} {{name}} {{{raw}}} ${name} #{name} </s> <2km> <br/> &amp; <= ->
[[code]] :name :thumbs_up: DEBUG=true
🇰🇭 👍🏽 1️⃣ ™ m² ½
"""
WITH_SPACES = [
    r"C:\Program Files\App\run.exe",
    "{{ user name }}",
    "{% if a %}",
    "{ $name }",
    "{n, number}",
    "`a b`",
    "+855 23 555 0147",
]


@pytest.mark.parametrize("span", SPANS.split() + WITH_SPACES)
def test_a_span_is_found_whole_wherever_it_stands(span):
    for text in (span, f"Use {span} now.", f"It is {span}.", f"(see {span}), then", f"សូមប្រើ {span} ឥឡូវ។"):
        assert protected(text) == [span], text


def test_khmer_that_touches_an_address_is_not_part_of_it():
    assert protected("មើលhttps://example.org/aឥឡូវ និងa@example.orgផង") == ["https://example.org/a", "a@example.org"]


@pytest.mark.parametrize(
    "text",
    [
        "The U.S. and/or McDonald, e.g. at 7.30pm on 3/4, sold 50% of 1.000.000 file(s) for $1,204.50.",
        "A 20-year-old in the mid-1990s came 5th in 10km - at 30°C - with 10 000 000 fans.",
        "If a < b and c > d, add {a short remark} and go home.then sleep",
    ],
)
def test_ordinary_prose_is_left_for_the_model(text):
    assert protected(text) == []
