"""How often the number check fires on human translations, and how many corruptions of their numbers it catches."""

import random
import re
import time
from collections import Counter
from pathlib import Path

import click

from tonle.text.edits import Edit, splice
from tonle.text.numbers.check import find_numbers, repair_numbers
from tonle.text.numbers.digits import latin_digits


def corruptions(number: str, chance: random.Random) -> dict[str, str]:
    place = chance.choice([index for index, character in enumerate(number) if character.isdigit()])
    other = chance.choice([digit for digit in "123456789" if digit != number[place]])
    kinds = {"changed": number[:place] + other + number[place + 1 :], "added": other + number, "dropped": ""}
    if number.isdigit() and len(number) > 1 and number[0] != "0":
        kinds["shortened"] = number[:-1]
    if re.search("[.,]", number):
        kinds["split"] = re.sub("([.,])", r"\1 ", number, count=1)
    return kinds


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
    numbered = [pair for pair in pairs if find_numbers(pair[0])]
    start = time.process_time()
    results = [repair_numbers(*pair, *languages) for pair in numbered]
    seconds = time.process_time() - start

    chance, tried, caught = random.Random(0), Counter[str](), Counter[str]()
    for (source, reference), result in zip(numbered, results, strict=True):
        if result != []:
            if show:
                print(source, reference, result, "", sep="\n")
            continue
        # Only numbers whose digits the source has: the others stand for words, which are not checked.
        reference = latin_digits(reference)
        digits = {re.sub(r"\D", "", latin_digits(source[start:end])) for start, end in find_numbers(source)}
        for start, end in find_numbers(reference):
            if re.sub(r"\D", "", reference[start:end]) in digits:
                for kind, text in corruptions(reference[start:end], chance).items():
                    tried[kind] += 1
                    caught[kind] += (
                        repair_numbers(source, splice(reference, [Edit(start, end, text)]), *languages) != []
                    )

    fired, count = sum(result != [] for result in results), len(numbered) or 1
    print(f"Fires on {fired} references: {fired / len(pairs):.2%} of lines, {fired / count:.1%} of those with numbers")
    kinds = ", ".join(f"{kind} {caught[kind] / tried[kind]:.1%}" for kind in tried)
    print(f"Catches {caught.total() / (tried.total() or 1):.1%} of {tried.total()} corruptions: {kinds}")
    print(f"Takes {seconds / count * 1e6:.0f} µs for a line with numbers")


if __name__ == "__main__":
    main()
