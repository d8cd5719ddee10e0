"""Markup in plain text. The examples are model-written."""

import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from tests.tonle.pipeline.fakes import Fake, vandal
from tonle.text.units.passes import has_inner_syntax, with_inner_syntax
from tonle.text.units.unit import Tag, merge, text_of

SIGNS = {"open": "⟨", "close": "⟩", "object": "@", "anchor": "^", "break": "¦"}


def seen(text):
    """What the pipeline is given, with a sign for each tag."""
    units = []
    assert with_inner_syntax(lambda unit, where: units.append(unit) or unit)([text], "") == [text]
    assert has_inner_syntax(text) or units == [[text]]
    return "".join(part if isinstance(part, str) else SIGNS[part.kind] for part in units[0])


def written(text, *translation):
    return text_of(with_inner_syntax(lambda unit, where: list(translation))([text], ""))


PAIRS = r"""
**…** *…* ***…*** __…__ _…_ ~~…~~ ~…~ ||…|| '''…''' <0>…</0> <0>…</> <b>…</b> <link>…</link> <color=#f00>…</color>
[b]…[/b] [B]…[/b] [url=https://example.org]…[/url] [red]…[/] […](https://example.org/a_(b)) ![…](a.png) […][1]
<https://example.org|…> [[Page|…]] {b}…{/b} {{#link}}…{{/link}} %{link_start}…%{link_end} \textbf{…} \emph{…}
"""


@pytest.mark.parametrize(
    "pair",
    [
        *PAIRS.split(),
        '<a href="/a?b>c">…</a>',
        "[bold red]…[/bold red]",
        r"{\bf …}",
        "&lt;b&gt;…&lt;/b&gt;",
        "`… <a.html>`_",
    ],
)
def test_a_pair_moves_with_its_words(pair):
    text = f"Open the {pair.replace('…', 'blue')} door."
    assert seen(text) == "Open the ⟨blue⟩ door."
    translation = ["La porte ", Tag("open", 0), "bleue", Tag("close", 0), "."]
    assert written(text, *translation) == f"La porte {pair.replace('…', 'bleue')}."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Read [the *new* rules](a.md)** now", "⟨Read ⟨the ⟨new⟩ rules⟩⟩ now"),
        ("It is **very *old*** news", "It is ⟨very ⟨old⟩⟩ news"),
        ("It is ***very* old** news", "It is ⟨⟨very⟩ old⟩ news"),
        ("បើក**ទ្វារ**នេះ", "បើក⟨ទ្វារ⟩នេះ"),
        ("**Note:**Go home", "⟨Note:⟩Go home"),
        ("He wrote <call me back> here", "He wrote ⟨call me back⟩ here"),
        ("<b>One <i>two</b> three</i>", "⟨One <i>two⟩ three</i>"),
        ("<p>One</p><p>Two<br>Three</p>", "¦One¦¦Two¦Three¦"),
        ("<name>Dara</name><city>Kampot</city>", "⟨Dara⟩¦⟨Kampot⟩"),
        ("[quote=Sam]Yes[/quote][list][*]One[*]Two[/list]", "¦Yes¦¦¦One¦Two¦"),
        ("Type [code]go home[/code] or <kbd>Home</kbd> at <0></0>", "Type @ or @ at @"),
        ('Ask <span translate="no">Blue Bank</span> now', "Ask @ now"),
        ("It is true<sup>1</sup> for 5 m<sup>2</sup>", "It is true^ for 5 m@"),
        ("Wrap it in <b> and </b> today", "Wrap it in @ and @ today"),
        ("| red apple | pear |\n|---|---|", "¦ red apple ¦ pear ¦\n¦---¦---¦"),
        ("no cars | one car", "no cars ¦ one car"),
        (r"It is open.\nthe end\r\n\tNext", "It is open.¦the end¦Next"),
        (r"Use \n to end it", "Use @ to end it"),
        (r"Let $a$ be $x^2 + 1$, \(b \cdot c\) or \[d\] now", "Let @ be @, @ or @ now"),
        (r"Take $5 \text{ red apples } + x$ now", "Take @ now"),
        ("So\n$$\na = b\n$$\nand \\begin{cases}a \\\\ b\\end{cases} too", "So\n¦\nand @ too"),
        (r"\begin{itemize}\item One \item Two\end{itemize}", "¦¦ One ¦ Two¦"),
        ("So: \\[\nx = y + 1\n\\]", "So: @"),
        ("Boil H$_2$O if $x + yi$ is real", "Boil H@O if @ is real"),
        ("$x = 5$ holds", "@ holds"),
        (r"It is $5.\nThe tip is $ 2", "It is $5.¦The tip is $ 2"),
        ("We know that a = 2(b + c) here", "We know that @ here"),
        ("She sold <<48/2=24>>24 clips", "She sold @ clips"),
        ("Use SELECT name FROM users WHERE age > 18 for adults", "Use @ for adults"),
        ("Run this: pip install numpy", "Run this: ¦"),
        ("Like this: ```\ngo home\n``` It is **easy**.\n```\nstop\n```", "Like this: ¦ It is ⟨easy⟩.\n¦"),
    ],
)
def test_markup_becomes_tags(text, expected):
    assert seen(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 for adults and $2 for children, or US$9 and 10$ in all.",
        "He paid $20+$2=$22, and then $5-$10 more.",
        "This one is rated $$ and that one is rated $$$ today.",
        "Set $HOME/$USER first.",
        "Prices* and taxes* vary, as 2 * 3 * 4 and a*b*c do.",
        "Delete *.txt and *.py, but pass *args and **kwargs.",
        "A *star\nand another* star.",
        "Call __init__ for __appName__ with my_own_name.",
        "Name: ______ Age: ______",
        "It takes ~5 or ~6 days.",
        "Children <5 years and adults >60 years, if a < b and c > d.",
        "Press <Enter> or use the <br> tag.",
        'He [the mayor] said "[i]f so" [sic] of rows[i].',
        "From {periodStart} to {periodEnd}, he said {this is important}.",
        r"See \[the note\] in C:\new\table or docs\readme.txt, and use \times or \newpage here.",
        "Use a | b for either.",
        "Keep `**this**` and https://example.org/_a_/b as they are.",
    ],
)
def test_what_only_looks_like_markup_is_left_in_the_text(text):
    assert seen(text) == text


@pytest.mark.parametrize(
    ("text", "read", "translation", "expected"),
    [
        (r"Don\'t go", "Don't go", "N'y va pas", r"N\'y va pas"),
        (r"Say 'don\'t go'", "Say 'don't go'", "Dis 'n'y va pas'", r"Dis 'n\'y va pas'"),
        (r"Tap \"Save\" now", 'Tap "Save" now', "Tapez « Garder » ici", r"Tapez \"Garder\" ici"),
        (r"The caf\u00e9 is shut", "The café is shut", "Das Café ist zu", r"Das Caf\u00e9 ist zu"),
        ("It&#39;s here", "It's here", "C'est ici", "C&#39;est ici"),
        ("I don`t and can`t", "I don't and can't", "Je n'ose, can't", "Je n'ose, can`t"),
    ],
)
def test_an_escape_is_read_as_its_character_and_written_again(text, read, translation, expected):
    assert seen(text) == read
    assert written(text, translation) == expected


def test_escaped_quotes_among_plain_ones_stay_escaped():
    assert seen(r'Say "he said \"go\" twice"') == 'Say "he said @go@ twice"'


def test_emphasis_that_is_left_with_no_words_is_dropped():
    assert written("a **b**", "c", Tag("open", 0), Tag("close", 0)) == "c"


@pytest.mark.parametrize(
    "span",
    [
        ":material-arrow-right:",
        ":+1:",
        r"\section",
        r"\cite[p. 5]{key}",
        r"\u2022",
        "<@U123>",
        "<1/>",
        "x^2",
        'log("good morning")',
        "\x1b[31m",
    ],
)
def test_a_code_in_a_sentence_comes_back_whole(span):
    assert Fake(str.upper)(f"Use the {span} sign here.").text == f"USE THE {span} SIGN HERE."


@pytest.mark.parametrize("text", ["if x<y then go, but if z>w stop", "use `this' and `that' today"])
def test_words_between_two_signs_reach_the_model(text):
    assert not {"then", "and"} & set(Fake(str.upper)(text).text.split())


PIECES = ["**", "*", "_", "<b>", "</b>", "[i]", "[/]", "[", "](a)", "$", "\\n", "\n", " ", "word", "x = 1;", "```", "|"]
PIECES += ["<code>", "</code>", "\\emph{", "}", "\\'", "2", "nd", "<a b", ">", "'"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@seed(0)
@settings(max_examples=200)
@example("", "", "", r"```\'```\'")
@example("", "", "", "Run: x = 1;\ry = 2;")
@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_markup_nests_with_the_tags_of_a_format_and_is_all_written_back(first, second, third, fourth):
    unit = merge([first, Tag("open", 0), second, Tag("object", 1), third, Tag("close", 0), fourth])

    def add_word(source, where):
        tags = [part for part in source if isinstance(part, Tag)]
        assert len(set(tags)) == len(tags)
        open_ids = []
        for tag in tags:
            if tag.kind == "open":
                open_ids.append(tag.id)
            elif tag.kind == "close":
                assert open_ids.pop() == tag.id
        assert not open_ids
        return merge([*source, " more"])

    assert with_inner_syntax(add_word)(unit, "") == merge([*unit, " more"])


@seed(0)
@given(TEXTS, st.integers(0, 99))
def test_a_pair_survives_any_model(text, chance):
    result = Fake(vandal(chance))(f"Open the <7>blue</7> door.\n{text}").text
    assert result.count("<7>") == result.count("</7>") == 1
    assert result.index("<7>") < result.index("</7>")


def test_pairs_that_nest_without_end_are_translated():
    text = "<b>a " * 2000 + "</b> b" * 2000
    assert Fake(str.upper)(text).text.count("</b>") == 2000
