"""The (English, Khmer) pairs that the stand-in memorises, one sentence each.

The pairs are model-written and no native speaker has reviewed them: they are test data, not a corpus. They are
one-to-one even after lower-casing, so each direction has a single right answer. The Khmer has spaces only around
numbers and Latin words, so that it equals the model's output once the word breaks are removed.
"""

import hashlib
from itertools import cycle, islice, product
from string import Formatter

Pair = tuple[str, str]

FIXED = [
    ("I love Cambodia.", "ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។"),
    ("I drink water every day.", "ខ្ញុំផឹកទឹករាល់ថ្ងៃ។"),
    ("The children go to school.", "ក្មេងៗទៅសាលារៀន។"),
    ("My mother is at the market.", "ម្តាយរបស់ខ្ញុំនៅផ្សារ។"),
    ("This book is new.", "សៀវភៅនេះថ្មី។"),
    ("The dog is in the house.", "ឆ្កែនៅក្នុងផ្ទះ។"),
]


def _copied(*words: str) -> list[Pair]:
    return [(word, word) for word in words]


PHRASES = {
    "who": [
        ("my father", "ឪពុករបស់ខ្ញុំ"),
        ("my older sister", "បងស្រីរបស់ខ្ញុំ"),
        ("my younger brother", "ប្អូនប្រុសរបស់ខ្ញុំ"),
        ("our teacher", "លោកគ្រូរបស់ពួកយើង"),
        ("our neighbours", "អ្នកជិតខាងរបស់ពួកយើង"),
        ("your friend", "មិត្តរបស់អ្នក"),
        ("the doctor", "លោកគ្រូពេទ្យ"),
        ("the farmers", "បងប្អូនប្រជាកសិករ"),
        ("those new students", "សិស្សថ្មីទាំងនោះ"),
        ("the village chief", "លោកប្រធានភូមិ"),
        ("the foreign tourists", "ភ្ញៀវទេសចរមកពីបរទេស"),
        ("the factory workers", "កម្មករនៅតាមរោងចក្រ"),
    ],
    "act": [
        ("buy fresh vegetables at the market", "ទៅទិញបន្លែស្រស់ៗនៅឯផ្សារ"),
        ("read a book in the library", "អានសៀវភៅមួយក្បាលនៅក្នុងបណ្ណាល័យ"),
        ("visit an ancient temple", "ទៅទស្សនាប្រាសាទបុរាណមួយកន្លែង"),
        ("cook food for the family", "ធ្វើម្ហូបអាហារសម្រាប់ក្រុមគ្រួសារ"),
        ("plant mango trees behind the house", "ដាំដើមស្វាយនៅខាងក្រោយផ្ទះ"),
        ("take the bus to Phnom Penh", "ធ្វើដំណើរតាមឡានក្រុងទៅរាជធានីភ្នំពេញ"),
        ("write a letter to the director", "សរសេរសំបុត្រមួយច្បាប់ជូនលោកនាយក"),
        ("repair that old bicycle", "ជួសជុលកង់ចាស់មួយគ្រឿងនោះ"),
        ("learn English at school", "ទៅរៀនភាសាអង់គ្លេសនៅឯសាលា"),
        ("play football with the children", "លេងបាល់ទាត់ជាមួយក្មេងៗ"),
        ("clean the meeting room", "បោសសម្អាតបន្ទប់ប្រជុំ"),
        ("catch fish in the river", "ចុះទៅចាប់ត្រីនៅក្នុងទន្លេ"),
        ("drink coffee near the bridge", "ទៅផឹកកាហ្វេនៅជិតស្ពាន"),
        ("send those documents to the bank", "ផ្ញើឯកសារទាំងនោះទៅឱ្យធនាគារ"),
    ],
    "when": [
        ("tomorrow morning", "នៅពេលព្រឹកថ្ងៃស្អែក"),
        ("this evening", "នៅពេលល្ងាចថ្ងៃនេះ"),
        ("next week", "នៅសប្តាហ៍ក្រោយ"),
        ("on Sunday", "នៅថ្ងៃអាទិត្យ"),
        ("after lunch", "បន្ទាប់ពីញ៉ាំបាយថ្ងៃត្រង់រួច"),
        ("at the end of this month", "នៅចុងខែនេះ"),
        ("before the rainy season", "មុនពេលចូលដល់រដូវវស្សា"),
    ],
    "fact": [
        ("the weather is very hot", "អាកាសធាតុក្តៅខ្លាំងណាស់"),
        ("the road to the city is flooded", "ផ្លូវទៅទីក្រុងត្រូវទឹកលិច"),
        ("the price of petrol is rising", "តម្លៃប្រេងសាំងកំពុងតែកើនឡើង"),
        ("everyone is very busy", "មនុស្សគ្រប់គ្នាសុទ្ធតែរវល់ខ្លាំង"),
        ("there is not enough time", "មិនមានពេលវេលាគ្រប់គ្រាន់"),
        ("there are many people in the village", "មានមនុស្សជាច្រើននាក់នៅក្នុងភូមិ"),
        ("the wind is blowing hard", "ខ្យល់កំពុងតែបក់យ៉ាងខ្លាំង"),
    ],
    "name": _copied("Maria", "David", "Sophie", "John Smith", "Anna", "Peter"),
    "firm": _copied("Google", "Toyota", "Samsung", "UNESCO"),
    "count": _copied("12", "25", "300"),
    "year": _copied("2019", "2027", "2030"),
    "share": _copied("47.7", "3.5", "80"),
    "sum": _copied("100,000", "2,500", "700"),
}

# How many pairs to draw from each template.
TEMPLATES = [
    (60, "{who} will {act}.", "{who}នឹង{act}។"),
    (45, "{who} did not {act}.", "{who}មិនបាន{act}ទេ។"),
    (45, "Can {who} {act}?", "តើ{who}អាច{act}បានទេ?"),
    (30, "Please {act} {when}.", "សូម{act}{when}។"),
    (7, "{fact}.", "{fact}។"),
    (12, "{name} works at {firm}.", "{name} ធ្វើការនៅ {firm}។"),
    (12, "{who} bought {count} books.", "{who}បានទិញសៀវភៅ {count} ក្បាល។"),
    (3, "This phone costs {sum} dollars.", "ទូរស័ព្ទនេះមានតម្លៃ {sum} ដុល្លារ។"),
    (3, "The price of rice rose by {share} percent.", "តម្លៃអង្ករបានកើនឡើង {share} ភាគរយ។"),
    (8, "{who} will buy X1.", "{who}នឹងទិញ X1។"),
    (6, "Please send X1 to X2 {when}.", "សូមផ្ញើ X1 ទៅ X2 {when}។"),
    (6, "X1 will {act}.", "X1 នឹង{act}។"),
    (1, "X1 works at X2.", "X1 ធ្វើការនៅ X2។"),
    (1, "Where is X1?", "តើ X1 នៅឯណា?"),
    (80, "{who} will not {act} {when} because {fact}.", "{who}នឹងមិន{act}{when}នោះទេពីព្រោះ{fact}។"),
    (80, "Although {fact}, {who} will still {act} {when}.", "ទោះបីជា{fact}ក៏ដោយ{who}នឹងនៅតែ{act}{when}។"),
    (60, "If {fact}, can {who} still {act} {when}?", "ប្រសិនបើ{fact}តើ{who}នៅតែអាច{act}{when}បានទេ?"),
    (
        70,
        "We have heard that {who} would like to {act} {when}, but {fact}.",
        "ពួកយើងបានឮដំណឹងថា{who}ចង់{act}{when}ប៉ុន្តែ{fact}។",
    ),
    (
        40,
        "{name} from {firm} said that {who} will {act} {when}.",
        "{name} មកពី {firm} បាននិយាយថា{who}នឹង{act}{when}។",
    ),
    (
        30,
        "In {year}, {who} will spend {sum} dollars to build {count} houses for poor families.",
        "នៅឆ្នាំ {year} {who}នឹងចំណាយប្រាក់ {sum} ដុល្លារដើម្បីសាងសង់ផ្ទះ {count} ខ្នងសម្រាប់គ្រួសារក្រីក្រ។",
    ),
    (
        25,
        "According to a report by {firm}, about {share} percent of young people want to {act}.",
        "យោងតាមរបាយការណ៍របស់ {firm} យុវជនប្រហែល {share} ភាគរយចង់{act}។",
    ),
    (20, "X1 told X2 that {who} will {act} {when}.", "X1 បានប្រាប់ X2 ថា{who}នឹង{act}{when}។"),
]


def _fill(count: int, english: str, khmer: str) -> list[Pair]:
    slots = [slot for _, slot, _, _ in Formatter().parse(english) if slot]
    filled = []
    for phrases in product(*(PHRASES[slot] for slot in slots)):
        en = english.format_map({slot: phrase[0] for slot, phrase in zip(slots, phrases, strict=True)})
        km = khmer.format_map({slot: phrase[1] for slot, phrase in zip(slots, phrases, strict=True)})
        if len(en.split()) <= 26:
            filled.append((en[0].upper() + en[1:], km))
    # A hash shuffles alike on every Python version, and the committed weights depend on this choice.
    return sorted(filled, key=lambda pair: hashlib.sha256(pair[0].encode()).digest())[:count]


def pairs() -> list[Pair]:
    """Return every pair, always in the same order."""
    return FIXED + [pair for template in TEMPLATES for pair in _fill(*template)]


def lines(count: int) -> list[bytes]:
    """A text file of that many lines, and its translation."""
    return ["".join(f"{line}\n" for line in side).encode() for side in zip(*islice(cycle(pairs()), count), strict=True)]
