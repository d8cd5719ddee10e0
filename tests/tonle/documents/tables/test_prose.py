import pytest

from tonle.documents.tables.prose import is_prose


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("x", ["The bus is late.", "N/A", "Thanks!"]),
        ("x", ["sore throat", "fever", "dry cough"]),
        ("x", ["ខ្ញុំចូលចិត្តអានសៀវភៅនៅពេលយប់", "សូមអរគុណ។"]),
        ("x", ["今天的天气非常好", "谢谢。"]),
        ("x", ["<p>Soft cotton shirt</p>"]),
        ("Title", ["Annual Report", "Getting Started"]),
        ("companyDescription", ["Bakery", "Garage"]),
        ("ការពិពណ៌នា", ["អាវ", "ខោ"]),
        ("status", ["The parcel left our depot this morning."]),
    ],
)
def test_prose_is_recognised(header, values):
    assert is_prose(header, values)


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("x", ["Sok Dara", "Ludwig van Beethoven", "Jeanne d'Arc"]),
        ("x", ["សុខ ដារា", "ចាន់ សុភាព"]),
        ("x", ["ខេត្តបន្ទាយមានជ័យ", "ផ្ទះលេខ ១២ ផ្លូវ ២៧១ រាជធានីភ្នំពេញ"]),
        ("x", ["Acme Inc.", "Smith and Sons Ltd."]),
        ("x", ["12 rue de la Paix, Paris", "4 Main St."]),
        ("x", ["a@example.com, b@example.com", "https://example.com/a?b"]),
        ("x", ["3 March 2024", "5 kg", "12 janvier 2024"]),
        ("x", ["in progress", "on hold"] * 10),
        ("x", ['{"a": "b c"}']),
        ("text", ["1", "A-17"]),
        ("title", ["Mr", "Dr."]),
        ("review_author", ["sok dara"]),
        ("name_en", ["Green tea"]),
        ("text", []),
    ],
)
def test_other_values_are_not_prose(header, values):
    assert not is_prose(header, values)
