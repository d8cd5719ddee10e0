"""An XLSForm. Each question has a label, a hint and a list of two choices."""

from pathlib import Path

from benchmarks.samples._office import package
from benchmarks.samples.xlsx import workbook


def make(path: Path, sentences: list[str]) -> None:
    package(path, workbook(dict(sheets(sentences))))


def sheets(sentences: list[str]) -> dict[str, list[list[str]]]:
    survey = [["type", "name", "label::English (en)", "hint::English (en)", "relevant"]]
    choices = [["list_name", "name", "label::English (en)"]]
    for number in range(0, len(sentences), 4):
        label, hint, *options = [*sentences[number : number + 4], "1", "2", "3"][:4]
        relevant = f"${{q{number - 4}}} = 'c0'" if number else "true()"
        survey.append([f"select_one list{number}", f"q{number}", label, hint, relevant])
        choices += [[f"list{number}", f"c{index}", option] for index, option in enumerate(options)]
    return {"survey": survey, "choices": choices}
