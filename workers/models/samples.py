"""Model-written sentences in English and Khmer, with which a converted model is checked and calibrated."""

from difflib import SequenceMatcher
from typing import NamedTuple

_FAIR_SIMILARITY = 0.5  # A judgement: Netra's real weights have not been run


class PlainSample(NamedTuple):
    text: str
    keyword: str  # a word that any fair translation into this language has


PLAIN = [
    {"en": PlainSample("I love Cambodia.", "cambodia"), "km": PlainSample("ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។", "កម្ពុជា")},
    {"en": PlainSample("I drink water every day.", "water"), "km": PlainSample("ខ្ញុំផឹកទឹករាល់ថ្ងៃ។", "ទឹក")},
    {"en": PlainSample("The children go to school.", "school"), "km": PlainSample("ក្មេងៗទៅសាលារៀន។", "សាលា")},
    {"en": PlainSample("My mother is at the market.", "market"), "km": PlainSample("ម្តាយរបស់ខ្ញុំនៅផ្សារ។", "ផ្សារ")},
    {"en": PlainSample("This book is new.", "book"), "km": PlainSample("សៀវភៅនេះថ្មី។", "សៀវភៅ")},
    {"en": PlainSample("The dog is in the house.", "dog"), "km": PlainSample("ឆ្កែនៅក្នុងផ្ទះ។", "ឆ្កែ")},
]

# With names, acronyms, units and masks, which a translation may write in the other script.
_WITH_NAMES = [
    ("She sent the photo on Facebook yesterday.", "នាងបានផ្ញើរូបថតតាម Facebook កាលពីម្សិលមិញ។"),
    ("My brother works for Toyota in Phnom Penh.", "បងប្រុសរបស់ខ្ញុំធ្វើការឱ្យ Toyota នៅភ្នំពេញ។"),
    ("The World Health Organization published a new report.", "អង្គការសុខភាពពិភពលោកបានចេញផ្សាយរបាយការណ៍ថ្មី។"),
    ("UNESCO protects the temples of Angkor.", "អង្គការ UNESCO ការពារប្រាសាទអង្គរ។"),
    ("Mr. McAllister met Ms. Okonkwo in Geneva.", "លោក McAllister បានជួបអ្នកស្រី Okonkwo នៅទីក្រុងហ្សឺណែវ។"),
    ("Open Microsoft Word and save the file as a PDF.", "បើក Microsoft Word ហើយរក្សាទុកឯកសារជា PDF។"),
    ("The bag weighs 25 kilograms and costs 40 US dollars.", "ថង់នេះមានទម្ងន់ 25 គីឡូក្រាម ហើយមានតម្លៃ 40 ដុល្លារអាមេរិក។"),
    ("Manchester United won the match in 2019.", "ក្រុម Manchester United បានឈ្នះការប្រកួតនៅឆ្នាំ 2019។"),
    ("Please connect your Samsung phone to the Wi-Fi.", "សូមភ្ជាប់ទូរស័ព្ទ Samsung របស់អ្នកទៅ Wi-Fi។"),
    ("We read the poems of Shakespeare at university.", "យើងអានកំណាព្យរបស់ Shakespeare នៅសាកលវិទ្យាល័យ។"),
    ("The doctor gave him paracetamol and vitamin C.", "គ្រូពេទ្យបានឱ្យថ្នាំ paracetamol និងវីតាមីន C ដល់គាត់។"),
    ("The Mekong flows from Laos through Kratie to Vietnam.", "ទន្លេមេគង្គហូរពីប្រទេសឡាវ កាត់ខេត្តក្រចេះ ទៅប្រទេសវៀតណាម។"),
    ("Send X1 to X2 before Friday.", "ផ្ញើ X1 ទៅ X2 មុនថ្ងៃសុក្រ។"),
    ("Do you watch the news on YouTube or on television?", "តើអ្នកមើលព័ត៌មាននៅលើ YouTube ឬនៅលើទូរទស្សន៍?"),
]

ALL = [{language: text for language, (text, _) in sample.items()} for sample in PLAIN]
ALL += [{"en": english, "km": khmer} for english, khmer in _WITH_NAMES]

# Harder ones, as in news, notices, forms and chat, so that thresholds are not set on easy sentences alone.
_HARDER = [
    (
        "Officials said on Monday that the floods had forced thousands of families to leave their homes.",
        "មន្ត្រីបាននិយាយកាលពីថ្ងៃចន្ទថា ទឹកជំនន់បានបង្ខំឱ្យគ្រួសាររាប់ពាន់ចាកចេញពីផ្ទះរបស់ពួកគេ។",
    ),
    (
        "Critics argue that the new law will do little to bring down the cost of living.",
        "អ្នករិះគន់អះអាងថា ច្បាប់ថ្មីនេះនឹងមិនជួយកាត់បន្ថយថ្លៃរស់នៅបានច្រើនទេ។",
    ),
    (
        "The coach admitted that his players had run out of energy late in the game.",
        "គ្រូបង្វឹកបានសារភាពថា កីឡាកររបស់គាត់បានអស់កម្លាំងនៅចុងការប្រកួត។",
    ),
    (
        "Police are looking for a driver who fled after hitting a parked truck.",
        "ប៉ូលិសកំពុងស្វែងរកអ្នកបើកបរម្នាក់ដែលបានរត់គេចខ្លួន បន្ទាប់ពីបុករថយន្តដឹកទំនិញដែលចតទុក។",
    ),
    (
        "Exports of rice slowed sharply as buyers turned to cheaper suppliers.",
        "ការនាំចេញអង្ករបានធ្លាក់ចុះយ៉ាងខ្លាំង ដោយសារអ្នកទិញងាកទៅរកអ្នកផ្គត់ផ្គង់ដែលថោកជាង។",
    ),
    (
        "She told reporters that she had no plans to step down.",
        "លោកស្រីបានប្រាប់អ្នកយកព័ត៌មានថា លោកស្រីមិនមានគម្រោងចុះចេញពីតំណែងទេ។",
    ),
    (
        "If the fever lasts or the child stops drinking, go to the nearest health centre.",
        "ប្រសិនបើគ្រុនក្តៅនៅតែបន្ត ឬកុមារឈប់ផឹកទឹក សូមទៅមណ្ឌលសុខភាពដែលនៅជិតបំផុត។",
    ),
    (
        "The tenant shall keep the building in good repair at his own expense.",
        "អ្នកជួលត្រូវថែរក្សាអគារឱ្យស្ថិតក្នុងស្ថានភាពល្អ ដោយចំណាយផ្ទាល់ខ្លួន។",
    ),
    (
        "Applications that arrive after the deadline will be turned down.",
        "ពាក្យសុំដែលមកដល់ក្រោយកាលកំណត់ នឹងត្រូវបដិសេធ។",
    ),
    (
        "Does anyone in your household grow vegetables for sale?",
        "តើមាននរណាម្នាក់ក្នុងគ្រួសាររបស់អ្នកដាំបន្លែសម្រាប់លក់ដែរឬទេ?",
    ),
    ("Stir the soup gently and let it cool down.", "កូរស៊ុបថ្នមៗ ហើយទុកឱ្យវាត្រជាក់។"),
    ("The battery runs down too quickly.", "ថ្មឆាប់អស់ពេក។"),
    ("Your changes could not be saved.", "មិនអាចរក្សាទុកការផ្លាស់ប្តូររបស់អ្នកបានទេ។"),
    ("Show hidden folders", "បង្ហាញថតដែលបានលាក់"),
    ("Sorry, I am stuck in traffic and running late.", "សុំទោស ខ្ញុំជាប់ស្ទះចរាចរណ៍ ហើយនឹងមកយឺត។"),
    ("I am not sure what you mean by that.", "ខ្ញុំមិនច្បាស់ថាអ្នកចង់មានន័យដូចម្តេចទេ។"),
    ("We had to wait ages for the bus.", "យើងត្រូវរង់ចាំឡានក្រុងយូរណាស់។"),
    ("Let me know when you get there.", "ប្រាប់ខ្ញុំផង ពេលអ្នកទៅដល់។"),
]

FOR_CALIBRATION = ALL + [{"en": english, "km": khmer} for english, khmer in _HARDER]


def similarity(translation: str, reference: str) -> float:
    """From 0 to 1, by the characters that they share in order."""
    return SequenceMatcher(None, translation, reference).ratio()


def is_fair(translation: str, reference: str) -> bool:
    return similarity(translation, reference) >= _FAIR_SIMILARITY
