"""How often the number check fires on human translations, and how many corruptions of their numbers it catches."""

import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import click

from tonle.text.edits import Edit, splice
from tonle.text.numbers.check import find_numbers, repair_numbers
from tonle.text.numbers.digits import latin_digits

# Each scale word, and the one that a corruption puts in its place.
WRONG_SCALES = {
    "en": {"million": "billion", "billion": "million", "thousand": "million"},
    "de": {"Millionen": "Milliarden", "Milliarden": "Billionen", "Mio": "Mrd"},
    "fr": {"million": "milliard", "milliard": "billion", "milliers": "millions"},
    "ro": {"milioane": "miliarde", "miliarde": "milioane"},
    "km": {"ពាន់លាន": "លាន", "លាន": "ពាន់លាន", "ម៉ឺន": "សែន", "សែន": "ម៉ឺន"},
}


def slips(number: str, chance: random.Random) -> dict[str, str]:
    place = chance.choice([index for index, character in enumerate(number) if character.isdigit()])
    other = chance.choice([digit for digit in "123456789" if digit != number[place]])
    kinds = {"changed": number[:place] + other + number[place + 1 :], "lengthened": other + number, "dropped": ""}
    if number.isdigit() and len(number) > 1 and number[0] != "0":
        kinds["shortened"] = number[:-1]
    if re.search("[.,]", number):
        kinds["split"] = re.sub("([.,])", r"\1 ", number, count=1)
    return kinds


def corruptions(source: str, reference: str, language: str, chance: random.Random) -> Iterator[tuple[str, list[Edit]]]:
    """Each kind of corruption, with the edits that make it."""
    # Only numbers whose digits the source has: the others stand for words.
    digits = {re.sub(r"\D", "", latin_digits(source[start:end])) for start, end in find_numbers(source)}
    numbers = [Edit(start, end, reference[start:end]) for start, end in find_numbers(reference)]
    numbers = [number for number in numbers if re.sub(r"\D", "", number.text) in digits]
    for start, end, number in numbers:
        for kind, text in slips(number, chance).items():
            yield kind, [Edit(start, end, text)]

    different = [(one, other) for one, other in combinations(numbers, 2) if one.text != other.text]
    if different:
        one, other = chance.choice(different)
        yield "swapped", [one._replace(text=other.text), other._replace(text=one.text)]

    if spaces := [match.start() for match in re.finditer(r"(?<!\d) (?!\d)", reference)]:
        place = chance.choice(spaces)
        yield "added", [Edit(place, place, f" {chance.randrange(2, 10 ** chance.randint(1, 4))}")]

    wrong_scales = WRONG_SCALES.get(language, {})
    if wrong_scales:
        after_digits = r"(?:(?<=\d)|(?<=\d ))" if language == "km" else r"\b"  # in Khmer they are also in names
        for match in re.finditer(rf"{after_digits}({'|'.join(wrong_scales)})(?=s?(?![a-zä]))", reference):
            yield "scale", [Edit(match.start(), match.end(), wrong_scales[match[0]])]


def lines(path: Path) -> list[str]:
    return path.read_text("utf-8").replace("\u200b", "").removesuffix("\n").split("\n")


@click.command(help=__doc__)
@click.argument("sources", type=click.Path(exists=True, path_type=Path))
@click.argument("references", type=click.Path(exists=True, path_type=Path))
@click.option("--from", "source_language", required=True)
@click.option("--to", "target_language", required=True)
@click.option("--show", is_flag=True, help="Print the lines on which the check fires.")
def main(sources: Path, references: Path, source_language: str, target_language: str, show: bool) -> None:
    languages = source_language, target_language
    pairs = list(zip(lines(sources), lines(references), strict=True))
    results = [repair_numbers(*pair, *languages) for pair in pairs]
    start = time.process_time()
    for pair in pairs:
        repair_numbers(*pair, *languages)
    seconds = time.process_time() - start

    chance, tried, caught = random.Random(0), Counter[str](), Counter[str]()
    for (source, reference), result in zip(pairs, results, strict=True):
        if result != []:
            if show:
                print(source, reference, result, "", sep="\n")
            continue
        reference = latin_digits(reference)
        for kind, edits in corruptions(source, reference, target_language, chance):
            tried[kind] += 1
            caught[kind] += repair_numbers(source, splice(reference, edits), *languages) != []

    refused = results.count(None)
    edited = len([result for result in results if result])
    print(f"Of {len(pairs)} references, refuses {refused / len(pairs):.2%} and edits {edited / len(pairs):.2%}")
    print("Catches", ", ".join(f"{kind} {caught[kind] / tried[kind]:.1%} of {tried[kind]}" for kind in sorted(tried)))
    print(f"Takes {seconds / len(pairs) * 1e6:.0f} µs for a line")


if __name__ == "__main__":
    main()
