"""A colour of any of PDF's spaces as grey, RGB or CMYK, which is how new text is drawn."""

from typing import Any

import pikepdf

from tonle.documents.pdf.typesetting.model import Colour

BLACK: Colour = (0.0,)
_WHITE_ENOUGH = 0.97  # A judgement.


def colour_in(space: Any, values: list[float]) -> Colour:
    """The colour that these numbers name. `space` is None for a device's space."""
    family = space[0] if isinstance(space, pikepdf.Array) else None
    if family in ("/Separation", "/DeviceN"):
        return _tint(space[2], space[3], max(values))
    if family == "/Indexed":
        table = space[3].read_bytes() if isinstance(space[3], pikepdf.Stream) else bytes(space[3])
        length = len(table) // (int(space[2]) + 1)
        start = int(values[0]) * length
        return colour_in(space[1], [byte / 255 for byte in table[start : start + length]])
    if family == "/Lab":
        values = [values[0] / 100]
    if len(values) not in (1, 3, 4):
        return BLACK
    return tuple(min(max(value, 0.0), 1.0) for value in values)


def _tint(alternate: Any, function: Any, tint: float) -> Colour:
    """A spot colour, from the two ends of its function. One that is a program is taken for grey."""
    if function.get("/FunctionType") == 2:
        none = [float(value) for value in function.get("/C0", [0])]
        full = [float(value) for value in function.get("/C1", [1])]
    elif function.get("/FunctionType") == 0 and function.get("/BitsPerSample") == 8:
        length = len(function.Range) // 2
        samples = function.read_bytes()[: int(function.Size[0]) * length]
        none = [byte / 255 for byte in samples[:length]]
        full = [byte / 255 for byte in samples[-length:]]
    else:
        return colour_in(None, [1 - tint])
    return colour_in(alternate, [low + tint * (high - low) for low, high in zip(none, full, strict=True)])


def colour_of_pattern(pattern: Any) -> Colour:
    """The colour that a gradient starts with. Any other pattern is taken for black."""
    shading = pattern.get("/Shading", {})
    function = shading.get("/Function")
    if isinstance(function, pikepdf.Dictionary) and "/Functions" in function:
        function = function.Functions[0]
    if isinstance(function, pikepdf.Dictionary) and "/C0" in function:
        return colour_in(shading.ColorSpace, [float(value) for value in function.C0])
    return BLACK


def on_white(colour: Colour | None, opacity: float) -> Colour | None:
    """How a transparent colour looks on paper."""
    if colour is None or opacity >= 1:
        return colour
    paper = 0.0 if len(colour) == 4 else 1.0
    return tuple(paper + opacity * (value - paper) for value in colour)


def lightness(colour: Colour) -> float:
    """From 0 for black or a full colour, to 1 for white."""
    return 1 - max(colour) if len(colour) == 4 else min(colour)


def is_white(colour: Colour | None) -> bool:
    return colour is not None and lightness(colour) > _WHITE_ENOUGH
