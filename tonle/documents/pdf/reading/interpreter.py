"""Follows the operators of a page and of its form XObjects, and notes what they draw."""

import copy
import math
from collections.abc import Callable
from typing import Any, Protocol

import pikepdf

from tonle.documents.pdf.geometry import IDENTITY, Box, apply, box_around, box_of, matrix_of, multiply, rotation, union
from tonle.documents.pdf.model import Glyph, Page, Shape
from tonle.documents.pdf.reading import paths, text
from tonle.documents.pdf.reading.colours import BLACK, colour_in, colour_of_pattern, on_white
from tonle.documents.pdf.reading.content import Content, Mark, Subpath, dictionary_at
from tonle.documents.pdf.reading.fonts import Font

# What an operator with the wrong operands raises. Viewers skip such an operator.
BAD_OBJECT = (ValueError, TypeError, IndexError, KeyError, AttributeError, ArithmeticError, pikepdf.PdfError)

# These are judgements.
_DEEPEST_FORM = 24
_MOST_OPERATORS = 3_000_000  # on a page, counting each use of a form
_SMALLEST_TEXT = 1.5  # points. Nobody can read less
_FARTHEST = 1e7  # points from the origin

_UNIT_SQUARE = Box(0.0, 0.0, 1.0, 1.0)
_FILLING = {"f", "F", "f*", "B", "B*", "b", "b*"}
_STROKING = {"S", "s", "B", "B*", "b", "b*"}
_NUMBERS_OF_STATE = {
    "Tc": "character_spacing",
    "Tw": "word_spacing",
    "TL": "leading",
    "Ts": "rise",
    "w": "line_width",
}


class TooComplex(Exception):
    """A page has more operators than can be followed in reasonable time."""


class SharedObjects(Protocol):
    """What the pages of a file have in common."""

    def font(self, dictionary: Any) -> Font: ...

    def instructions(self, form: Any) -> list[Any]: ...

    def is_switched_off(self, layer: Any) -> bool: ...


class Canvas:
    """What has been drawn on a page so far."""

    def __init__(self, page: Page, shared: SharedObjects) -> None:
        self.page = page
        self.shared = shared
        self.covers: list[tuple[Box, int]] = []  # opaque areas, each with the number of glyphs drawn before it
        self.open_forms: list[tuple[int, int]] = []
        self.operators = 0


class Interpreter:
    """Reads one content stream."""

    def __init__(self, canvas: Canvas, content: Content, state: text.State, marks: tuple[Mark, ...] = ()) -> None:
        self._canvas = canvas
        self._page = canvas.page
        self._content = content
        self._state = state
        self._saved: list[text.State] = []
        self._marks = marks
        self._glyphs_at_marks: list[int] = []  # how many the page had at each mark that this stream has opened
        self._text_matrix = IDENTITY
        self._line_matrix = IDENTITY
        self._is_in_text = False
        self._outlines: list[paths.Outline] = []
        self._is_clipping = False
        self._fonts: dict[bytes, Font] = {}
        self._index = 0
        self._operator = ""

    def run(self) -> None:
        self._canvas.operators += len(self._content.instructions) + 1
        if self._canvas.operators > _MOST_OPERATORS:
            raise TooComplex
        for index, instruction in enumerate(self._content.instructions):
            self._operator = instruction.operator.unparse().decode("latin-1")
            if handler := _HANDLERS.get(self._operator):
                self._index = index
                try:
                    handler(self, instruction.operands)
                except BAD_OBJECT:
                    continue
        ends = [b"ET"] if self._is_in_text else []
        self._content.unclosed = ends + [b"EMC"] * len(self._glyphs_at_marks) + [b"Q"] * len(self._saved)

    def _resource(self, category: str, name: Any) -> Any:
        return self._content.resources[category][name]

    def _save(self, operands: Any) -> None:
        self._saved.append(self._state)
        self._state = copy.copy(self._state)

    def _restore(self, operands: Any) -> None:
        if self._saved:
            self._state = self._saved.pop()
        else:
            self._content.stray.add(self._index)

    def _transform(self, operands: Any) -> None:
        self._state.matrix = multiply(matrix_of(operands), self._state.matrix)

    def _set_number(self, operands: Any) -> None:
        setattr(self._state, _NUMBERS_OF_STATE[self._operator], float(operands[0]))

    def _set_stretch(self, operands: Any) -> None:
        self._state.stretch = float(operands[0]) / 100

    def _set_mode(self, operands: Any) -> None:
        self._state.mode = int(operands[0])

    def _set_parameters(self, operands: Any) -> None:
        parameters = self._resource("/ExtGState", operands[0])
        state = self._state
        state.opacity = float(parameters.get("/ca", state.opacity))
        state.line_width = float(parameters.get("/LW", state.line_width))
        if parameters.get("/BM", "/Normal") != "/Normal" or parameters.get("/SMask", "/None") != "/None":
            state.is_blended = True
        if "/Font" in parameters:
            state.font = self._canvas.shared.font(parameters.Font[0])
            state.size = float(parameters.Font[1])

    def _set_space(self, operands: Any) -> None:
        space = self._content.resources.get("/ColorSpace", {}).get(operands[0])
        if self._operator == "cs":
            self._state.fill_space = space
            self._state.fill = BLACK
        else:
            self._state.stroke_space = space
            self._state.stroke = BLACK

    def _set_colour(self, operands: Any) -> None:
        state = self._state
        is_fill = self._operator.islower()
        space = state.fill_space if is_fill else state.stroke_space
        if self._operator.lower() in ("g", "rg", "k"):
            space = None
        is_pattern = isinstance(operands[-1], pikepdf.Name)
        colour = None if is_pattern else colour_in(space, [float(operand) for operand in operands])
        if is_fill:
            state.fill = colour
            state.fill_space = space
        else:
            state.stroke = colour
            state.stroke_space = space
        if is_pattern:
            state.pattern_colour = colour_of_pattern(self._resource("/Pattern", operands[-1]))

    def _begin_or_end_text(self, operands: Any) -> None:
        self._is_in_text = self._operator == "BT"
        self._text_matrix = self._line_matrix = IDENTITY

    def _set_font(self, operands: Any) -> None:
        self._state.font = None
        self._state.size = float(operands[1])
        name = operands[0].unparse()
        if name not in self._fonts:
            self._fonts[name] = self._canvas.shared.font(self._content.resources.get("/Font", {}).get(operands[0]))
        self._state.font = self._fonts[name]

    def _set_text_matrix(self, operands: Any) -> None:
        self._text_matrix = self._line_matrix = matrix_of(operands)

    def _move(self, operands: Any) -> None:
        x, y = map(float, operands)
        if self._operator == "TD":
            self._state.leading = -y
        self._text_matrix = self._line_matrix = multiply((1.0, 0.0, 0.0, 1.0, x, y), self._line_matrix)

    def _next_line(self, operands: Any) -> None:
        self._move([0.0, -self._state.leading])

    def _show(self, operands: Any) -> None:
        state = self._state
        if self._operator == '"':
            state.word_spacing = float(operands[0])
            state.character_spacing = float(operands[1])
        if self._operator in ("'", '"'):
            self._next_line(())
        elements = operands[-1] if self._operator == "TJ" else [operands[-1]]
        glyphs, advance = text.show(elements, state, self._text_matrix, self._content, self._index, self._marks)
        self._text_matrix = multiply((1.0, 0.0, 0.0, 1.0, advance, 0.0), self._text_matrix)
        if glyphs:
            self._list_for(glyphs).extend(text.within_clip(glyphs, state.clip))

    def _list_for(self, glyphs: list[Glyph]) -> list[Glyph]:
        """Where an operator's glyphs belong: with those that are seen, hidden or fixed."""
        state = self._state
        first = glyphs[0]
        look = first.look
        box = union([first.box, glyphs[-1].box])
        if not all(abs(edge) < _FARTHEST for edge in box):
            return []
        is_invisible = state.mode == text.INVISIBLE or not look.opacity or look.size < _SMALLEST_TEXT
        if is_invisible or not box.transformed(rotation(look.angle)).meets(state.clip):
            return self._page.hidden
        if self._marks and self._is_switched_off():
            return self._page.hidden
        assert state.font
        _, _, _, height, _, _ = first.drawn[0].showing.matrix
        if state.mode > text.INVISIBLE or state.font.is_vertical or (height < 0 and not state.font.is_flipped):
            return self._page.fixed
        return self._page.glyphs

    def _is_switched_off(self) -> bool:
        return any(mark.tag == "/OC" and self._canvas.shared.is_switched_off(mark.properties) for mark in self._marks)

    def _begin_mark(self, operands: Any) -> None:
        properties = operands[1] if len(operands) > 1 else None
        if isinstance(properties, pikepdf.Name):
            properties = self._content.resources.get("/Properties", {}).get(properties)
        if not isinstance(properties, pikepdf.Dictionary):
            properties = None
        self._marks += (Mark(self._content, self._index, operands[0].unparse().decode("latin-1"), properties),)
        self._glyphs_at_marks.append(len(self._page.glyphs))

    def _end_mark(self, operands: Any) -> None:
        start = self._glyphs_at_marks.pop()
        properties = self._marks[-1].properties
        self._marks = self._marks[:-1]
        glyphs = self._page.glyphs
        if properties is not None and len(glyphs) > start and "/ActualText" in properties:
            glyphs[start:] = text.with_actual_text(glyphs[start:], str(properties.ActualText))

    def _add_to_path(self, operands: Any) -> None:
        numbers = [float(operand) for operand in operands]
        if self._operator == "re":
            x, y, width, height = numbers
            numbers = [x, y, x + width, y, x + width, y + height, x, y + height, x, y]
        if self._operator in ("m", "re"):
            self._outlines.append(paths.Outline(self._index, self._index))
        outline = self._outlines[-1]
        outline.stop = self._index + 1
        matrix = self._state.matrix
        outline.points += [apply(matrix, numbers[at], numbers[at + 1]) for at in range(0, len(numbers), 2)]
        if self._operator == "h":
            outline.points.append(outline.points[0])

    def _clip(self, operands: Any) -> None:
        self._is_clipping = True

    def _paint(self, operands: Any) -> None:
        outlines = [outline for outline in self._outlines if len(outline.points) > 1]
        is_clipping = self._is_clipping
        self._outlines = []
        self._is_clipping = False
        if not outlines:
            return
        state = self._state
        whole = range(outlines[0].start, self._index + 1)
        is_box = len(outlines) == 1 and outlines[0].is_rectangle()
        for outline in outlines:
            subpath = Subpath(self._content, outline.start, outline.stop, whole)
            if self._operator in ("s", "b", "b*"):
                outline.points.append(outline.points[0])
            if self._operator in _FILLING and state.opacity:
                colour = on_white(state.fill, state.opacity)
                self._add(paths.filled(outline, colour, subpath), is_opaque=is_box and colour is not None)
            if self._operator in _STROKING:
                width = state.line_width * math.hypot(*state.matrix[:2])
                self._add(paths.stroked(outline, state.stroke, width, subpath))
        if is_clipping:
            state.clip = state.clip.within(box_around(point for outline in outlines for point in outline.points))
            state.is_clip_a_box = state.is_clip_a_box and is_box

    def _add(self, shapes: list[Shape], is_opaque: bool = False) -> None:
        state = self._state
        for shape in shapes:
            box = shape.box.within(state.clip)
            if not (box.width >= 0 and box.height >= 0) or (self._marks and self._is_switched_off()):
                continue
            self._page.shapes.append(shape._replace(box=box))
            hides = is_opaque and state.is_clip_a_box and not state.is_blended and shape.kind != "rule"
            if hides and state.opacity * state.group_opacity == 1:
                self._canvas.covers.append((box, len(self._page.glyphs)))

    def _shade(self, operands: Any) -> None:
        self._add([Shape("picture", self._state.clip)])

    def _draw_inline_image(self, operands: Any) -> None:
        self._add([Shape("picture", _UNIT_SQUARE.transformed(self._state.matrix))])

    def _draw_object(self, operands: Any) -> None:
        drawn = self._resource("/XObject", operands[0])
        if drawn.get("/Subtype") == "/Form":
            self._draw_form(drawn)
            return
        is_opaque = not any(drawn.get(key) is not None for key in ("/SMask", "/Mask", "/ImageMask", "/SMaskInData"))
        is_opaque = is_opaque and not (self._state.matrix[0] and self._state.matrix[1])  # if slanted, it fills no box
        self._add([Shape("picture", _UNIT_SQUARE.transformed(self._state.matrix))], is_opaque)

    def _draw_form(self, form: Any) -> None:
        canvas = self._canvas
        if form.objgen in canvas.open_forms or len(canvas.open_forms) >= _DEEPEST_FORM:
            return
        state = copy.copy(self._state)
        state.matrix = multiply(matrix_of(form.get("/Matrix", IDENTITY)), state.matrix)
        if "/BBox" in form:
            state.clip = state.clip.within(box_of(form.BBox).transformed(state.matrix))
        if "/Group" in form:
            state.group_opacity *= state.opacity
            state.opacity = 1.0
        resources = dictionary_at(form, "/Resources") if "/Resources" in form else self._content.resources
        content = Content(canvas.shared.instructions(form), resources, form)
        self._content.forms[self._index] = content
        layer = (Mark(self._content, self._index, "/OC", form.OC),) if "/OC" in form else ()
        canvas.open_forms.append(form.objgen)
        Interpreter(canvas, content, state, self._marks + layer).run()
        canvas.open_forms.pop()


_HANDLERS_BY_OPERATORS: dict[str, Callable[[Interpreter, Any], None]] = {
    "q": Interpreter._save,
    "Q": Interpreter._restore,
    "cm": Interpreter._transform,
    "Tc Tw TL Ts w": Interpreter._set_number,
    "Tz": Interpreter._set_stretch,
    "Tr": Interpreter._set_mode,
    "gs": Interpreter._set_parameters,
    "cs CS": Interpreter._set_space,
    "g G rg RG k K sc SC scn SCN": Interpreter._set_colour,
    "BT ET": Interpreter._begin_or_end_text,
    "Tf": Interpreter._set_font,
    "Tm": Interpreter._set_text_matrix,
    "Td TD": Interpreter._move,
    "T*": Interpreter._next_line,
    "Tj TJ ' \"": Interpreter._show,
    "BMC BDC": Interpreter._begin_mark,
    "EMC": Interpreter._end_mark,
    "m l c v y h re": Interpreter._add_to_path,
    "W W*": Interpreter._clip,
    "S s f F f* B B* b b* n": Interpreter._paint,
    "sh": Interpreter._shade,
    "Do": Interpreter._draw_object,
}
_HANDLERS = {name: handler for names, handler in _HANDLERS_BY_OPERATORS.items() for name in names.split()}
_HANDLERS["INLINE IMAGE"] = Interpreter._draw_inline_image
