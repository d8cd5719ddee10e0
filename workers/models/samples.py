"""Model-written sentences in English and Khmer, with which a converted model is checked."""

from typing import NamedTuple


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
