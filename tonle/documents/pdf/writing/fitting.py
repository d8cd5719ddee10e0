"""Chooses the size of each translation on a page, so that all fit and those that had one size still seem to."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from tonle.documents.pdf.geometry import Box, multiply
from tonle.documents.pdf.layout.surroundings import Boxes, core
from tonle.documents.pdf.model import DESCENT, Block, Page
from tonle.documents.pdf.typesetting.lines import Layout
from tonle.documents.pdf.typesetting.model import Frame
from tonle.documents.pdf.typesetting.typesetter import Typesetter
from tonle.documents.pdf.units import Paragraph

# These are judgements.
_SMALLER_SHARE = 0.2  # of the lines of one kind, which may be smaller than the rest
_SCALE_STEP = 0.025  # by which a paragraph may stay larger than others of its kind, without standing out
_LEAST_SHARED_SCALE = 0.8  # no paragraph shrinks further only to match others
_TIGHT_SCALE = 0.76  # rather than shrink below this, a paragraph takes the space that parts it from its neighbours
_SQUEEZES = ((0.85, 1.0), (1.0, 0.85))  # of the width or the height, for letters that would otherwise be cut off
_CLEARANCE = 0.3  # points


class Space:
    """What each paragraph of a page takes up: its frame, until it is known how much of that its translation fills."""

    def __init__(self, blocks: list[Block]) -> None:
        by_angle: defaultdict[int, list[Block]] = defaultdict(list)
        for block in blocks:
            if block.frame:
                by_angle[block.look.angle].append(block)
        self._taken = {angle: Boxes(map(_frame_box, each)) for angle, each in by_angle.items()}
        self._indexes = {block: index for each in by_angle.values() for index, block in enumerate(each)}

    def fill(self, block: Block, top: float, bottom: float) -> None:
        """Note where a translation starts and ends, as distances below its frame's top."""
        box = _frame_box(block)
        self._taken[block.look.angle][self._indexes[block]] = box._replace(bottom=box.top - bottom, top=box.top - top)

    def grow(self, block: Block) -> None:
        """Make a block's frame as tall as its neighbours now allow."""
        assert block.frame and block.room
        frame = block.frame
        box = _frame_box(block)
        taken = self._taken[block.look.angle]
        taken[self._indexes[block]] = box
        bottom, top = taken.room_around(core(box, block.look.size), block.room.grown(_CLEARANCE))
        above = max(top - _CLEARANCE - box.top, 0.0)
        below = max(box.bottom - bottom - _CLEARANCE, 0.0)
        block.frame = replace(
            frame,
            matrix=multiply((1.0, 0.0, 0.0, 1.0, 0.0, above), frame.matrix),
            height=above + frame.height + below,
            first_baseline=above + frame.first_baseline,
        )
        taken[self._indexes[block]] = _frame_box(block)


def _frame_box(block: Block) -> Box:
    assert block.frame and block.room
    top = block.lines[0].baseline + block.frame.first_baseline
    return block.room._replace(bottom=top - block.frame.height, top=top)


def fit_paragraphs(
    paragraphs: list[Paragraph], spaces: Mapping[Page, Space], typesetter: Typesetter
) -> dict[Paragraph, Layout]:
    """The layout of each paragraph. One that is short of room gets what its neighbours leave of theirs."""
    layouts = {paragraph: typesetter.fit(paragraph.spans, frames_of(paragraph)) for paragraph in paragraphs}
    scales = _shared_scales(layouts)
    for paragraph, layout in layouts.items():
        scale = scales[_kind(paragraph)]
        if layout.scale > scale:
            layouts[paragraph] = typesetter.fit(paragraph.spans, frames_of(paragraph), scale)
        _note_filled(paragraph, layouts[paragraph], spaces)
    tight = [paragraph for paragraph, layout in layouts.items() if layout.rest or layout.scale < _TIGHT_SCALE]
    for paragraph in sorted(tight, key=lambda paragraph: not layouts[paragraph].rest):
        for block in paragraph.blocks:
            spaces[block.page].grow(block)
        layout = typesetter.fit(paragraph.spans, frames_of(paragraph), _LEAST_SHARED_SCALE)
        _note_filled(paragraph, layout, spaces)
        squeezed = _fit_squeezed(paragraph, typesetter) if layout.rest else None
        layouts[paragraph] = squeezed or layout
    return layouts


def _fit_squeezed(paragraph: Paragraph, typesetter: Typesetter) -> Layout | None:
    """Give a paragraph frames that make its letters narrower, or else flatter, if it then fits."""
    for across, up in _SQUEEZES:
        frames = [_squeezed(frame, across, up) for frame in frames_of(paragraph)]
        layout = typesetter.fit(paragraph.spans, frames, _LEAST_SHARED_SCALE)
        if not layout.rest:
            for block, frame in zip(paragraph.blocks, frames, strict=True):
                block.frame = frame
            return layout
    return None


def _squeezed(frame: Frame, across: float, up: float) -> Frame:
    return replace(
        frame,
        matrix=multiply((across, 0.0, 0.0, up, 0.0, 0.0), frame.matrix),
        width=frame.width / across,
        indent=frame.indent / across,
        height=frame.height / up,
        first_baseline=frame.first_baseline / up,
    )


def frames_of(paragraph: Paragraph) -> list[Frame]:
    return [block.frame for block in paragraph.blocks if block.frame]


def _note_filled(paragraph: Paragraph, layout: Layout, spaces: Mapping[Page, Space]) -> None:
    if layout.rest:
        return
    for block, lines in zip(paragraph.blocks, layout.lines, strict=True):
        if lines:
            descent = max(lines[-1].descent, DESCENT * block.look.size * layout.scale)  # there may be an underline
            spaces[block.page].fill(block, lines[0].baseline - lines[0].ascent, lines[-1].baseline + descent)


def _kind(paragraph: Paragraph) -> object:
    look = paragraph.blocks[0].look
    return round(look.size), look.bold, look.angle


def _shared_scales(layouts: dict[Paragraph, Layout]) -> dict[object, float]:
    """The largest scale for each kind of paragraph."""
    by_kind: defaultdict[object, list[float]] = defaultdict(list)
    for paragraph, layout in layouts.items():
        line_count = sum(len(block.lines) for block in paragraph.blocks)
        by_kind[_kind(paragraph)] += [layout.scale] * line_count
    usual = {kind: sorted(scales)[int(_SMALLER_SHARE * len(scales))] for kind, scales in by_kind.items()}
    return {kind: max(scale + _SCALE_STEP, _LEAST_SHARED_SCALE) for kind, scale in usual.items()}
