"""Check that numbers keep their value in a translation, and repair those that clearly did not."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

from tonle.text.edits import Edit, Span
from tonle.text.numbers.digits import convert_digits, has_native_digits, latin_digits
from tonle.text.numbers.readings import NUMBER, Number, read_numbers, separators, split_quantity
from tonle.text.numbers.words import is_known, named_months, spelled_numbers

_DIGIT = re.compile(r"\d")
_SWAP = str.maketrans(".,", ",.")
_MINUS = re.compile(r"[-−–](?<![^\s(\[=:~≈\u1780-\u17d3].)(?<![\d%°]\s.)[$€£¥]?(?=\d)")
_DASH_BEFORE = re.compile(r"[-−–—‑] ?[$€£¥]? ?$")
_MINUS_WORD = re.compile(r"minus|moins|menos|n[eé]gativ|below|unter null|sous zéro|sub zero|ដក|អវិជ្ជមាន|ក្រោមសូន្យ", re.I)
_BREAK = re.compile(r"\s?[.,]\s?|\s")
# A translator may convert these, and the source's number before the new unit would be false.
_CONVERTIBLE = re.compile(r"[ -]?(?:mile|mph|f[eo]+t|ft|inch|yard|pound|lb|ounce|gallon|acre|°|degree|[ap]\.?m\b)")

Pair = tuple[Number, Number]


def find_numbers(text: str) -> list[Span]:
    return [match.span() for match in NUMBER.finditer(text)]


def repair_numbers(source: str, translation: str, source_language: str, target_language: str) -> list[Edit] | None:
    """Edits that give the translation the source's numbers: none if it has them, None if the repair is not clear."""
    if not _DIGIT.search(source):
        return []
    source, output = latin_digits(source), latin_digits(translation)
    signed = _MINUS.search(source) or _MINUS.search(output)
    written, copied = NUMBER.findall(source), sorted(NUMBER.findall(output))
    if not signed and (copied == sorted(written) or copied == sorted(text.translate(_SWAP) for text in written)):
        return []

    wanted, found = read_numbers(source, source_language), read_numbers(output, target_language)
    pairs, missing, spare = _match(wanted, found)
    if wrong := _garbled(missing, spare, found, output):
        # A piece of a broken number may have been taken for another number.
        mended = {number for number, _ in wrong}
        taken = {position for _, other in wrong for position in range(other.start, other.end)}
        wanted = [number for number in wanted if number not in mended]
        pairs, missing, spare = _match(wanted, [other for other in found if other.start not in taken])
    if missing:
        _, missing, spare = _match(_in_parts(missing), _in_parts(spare))
        missing = _not_in_words(missing, output, target_language)
    if not is_known(target_language):  # small numbers may be spelled out, unless another took their place
        missing = [number for number in missing if spare or number.values.isdisjoint(range(13))]
    if missing:
        spare = _not_in_words(spare, source, source_language)
        if len(missing) != 1 or len(spare) != 1 or missing[0] not in wanted or spare[0] not in found:
            return None
        if not _is_slip(missing[0], spare[0]) or _CONVERTIBLE.match(source, missing[0].end):
            return None
        wrong.append((missing[0], spare[0]))

    edits = _lost_signs(pairs + wrong, source, output) if signed else []
    if edits is None:
        return None
    for number, other in wrong:
        native = has_native_digits(translation[other.start : other.end], target_language)
        text = _write(number.text, source_language, target_language)
        edits.append(Edit(other.start, other.end, convert_digits(text, target_language, native)))
    return sorted(edits)


def _match(wanted: list[Number], found: list[Number]) -> tuple[list[Pair], list[Number], list[Number]]:
    """Pair numbers off, first those written alike and then those of one value. Also give the rest of each side."""
    partners: dict[Number, Number] = {}
    spare = dict.fromkeys(found)
    keys: Callable[[Number], Iterable[Hashable]]
    for keys in (lambda number: [number.text] if number.text else [], lambda number: number.values):
        waiting = defaultdict(list)
        for other in reversed(spare):
            for key in keys(other):
                waiting[key].append(other)
        for number in wanted:
            for key in keys(number):
                while number not in partners and waiting[key]:
                    if (other := waiting[key].pop()) in spare:
                        partners[number] = other
                        del spare[other]
    return list(partners.items()), [number for number in wanted if number not in partners], list(spare)


def _in_parts(numbers: list[Number]) -> list[Number]:
    return [part for number in numbers for part in number.parts or [number]]


def _garbled(missing: list[Number], spare: list[Number], found: list[Number], output: str) -> list[Pair]:
    """Numbers that have the right digits and the wrong separators: 1,204,50 or 47. 7 or 477."""
    waiting = defaultdict(list)
    for number in reversed(missing):
        if not number.parts or number.text.replace(" ", "").isdigit():
            waiting[number.digits, number.power].append(number)
    pairs: list[Pair] = []
    unmatched = set(spare)
    for index, first in enumerate(found if waiting else []):
        if pairs and first.start < pairs[-1][1].end:
            continue
        digits, end, suspect = "", first.start, False
        for other in found[index : index + 6]:
            if other is not first and not _BREAK.fullmatch(output, end, other.start):
                break
            digits, end, suspect = digits + other.digits, other.end, suspect or other in unmatched
            if suspect and (numbers := waiting.get((digits, other.power))):
                pairs.append((numbers.pop(), Number(first.start, end, digits)))
                break
    return pairs


def _not_in_words(numbers: list[Number], text: str, language: str) -> list[Number]:
    """Those that the text neither spells out nor names as a month."""
    if not numbers:
        return []
    words: Counter[Hashable] = Counter(spelled_numbers(text, language).elements())
    months: Counter[Hashable] = Counter()
    if any(number.dated for number in numbers):
        months.update(named_months(text, language).elements())
    rest = []
    for number in numbers:
        places = [(seen, value) for seen in ([months, words] if number.dated else [words]) for value in number.values]
        for seen, value in places:
            if seen[value]:
                seen[value] -= 1
                break
        else:
            rest.append(number)
    return rest


def _is_slip(number: Number, other: Number) -> bool:
    """Whether one digit was changed, added or lost, or two were swapped. A lone digit resembles every other."""
    right, wrong = number.digits, other.digits
    if number.power != other.power or len(right) == 1 or (other.text.isdigit() and not number.text.isdigit()):
        return False
    same = next((i for i, digit in enumerate(right) if digit != wrong[i : i + 1]), len(right))
    right, wrong = right[same:], wrong[same:]
    return right[1:] in (wrong[1:], wrong) or wrong in (wrong[:1] + right, right[1::-1] + right[2:])


def _lost_signs(pairs: list[Pair], source: str, output: str) -> list[Edit] | None:
    """Put back minus signs. None if one was added, since it may stand for a word such as "loss"."""

    def dashed(text: str, number: Number) -> bool:
        return bool(_DASH_BEFORE.search(text, max(0, number.start - 4), number.start))

    negative, negated = ({match.end() for match in _MINUS.finditer(text)} for text in (source, output))
    # Counted by value, because -5 and 5 may have changed places.
    lost = [(a, b) for a, b in pairs if a.start in negative and not dashed(output, b)]
    gained = Counter(a.text for a, b in pairs if b.start in negated and not dashed(source, a))
    edits = []
    for number, other in lost:
        gained[number.text] -= 1
        if gained[number.text] < 0:
            start = other.start - output.endswith(tuple("$€£¥"), 0, other.start)
            edits.append(Edit(start, start, "-"))
    if +gained and not _MINUS_WORD.search(source):
        return None
    return [] if _MINUS_WORD.search(output) else edits


def _write(text: str, source_language: str, target_language: str) -> str:
    """The source's digits with the target language's separators."""
    if not (quantity := split_quantity(text, source_language)):
        return text
    (groups, fraction), (comma, point) = quantity, separators(target_language)
    return comma.join(groups) + (point + fraction if fraction else "")
