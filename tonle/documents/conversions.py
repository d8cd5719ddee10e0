"""`output_format`: a result may be of another type than its file. Only a PDF can be, as a Word file."""

from pathlib import PurePath
from typing import Final, Literal

from tonle.documents.formats import format_of
from tonle.errors import BadRequest

DOCX: Final = "docx"


def is_pdf(name: str) -> bool:
    found = format_of(name)
    return found is not None and found.is_pdf


def conversion_for(name: str, output_format: str) -> Literal["docx"] | None:
    """What a file is converted to, or None if it is asked for in its own format. Raises if that cannot be done."""
    wanted = output_format.lower().removeprefix(".")
    if not wanted or format_of(f"a.{wanted}") == format_of(name):
        return None
    if wanted == DOCX and is_pdf(name):
        return DOCX
    raise BadRequest(
        f"output_format must be the file's own, or docx for a PDF. {name} cannot be given as {output_format[:20]}. "
        "Leave it out."
    )


def converted_name(name: str, output_format: str | None) -> str:
    """report.pdf becomes report.docx."""
    return f"{PurePath(name).stem}.{output_format}" if output_format else name
