"""Where PsychoPy has laid out each word of a text. Positions are the window's pixels, with y up."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from gazed.errors import GazedError


class Box(NamedTuple):
    """A label and the upright box that it names."""

    label: str
    left: float
    right: float
    bottom: float
    top: float


class _Line(NamedTuple):
    letters: str
    edges: list[tuple[float, float]]  # the two sides of each letter
    ends_y: tuple[float, float]  # of the font's descenders and ascenders


def word_boxes(text: Any, pattern: str, margin_pix: float) -> list[Box]:
    """A box for each word, in reading order. Each holds the space before its word, and lines meet halfway.

    Args:
        text: A `TextStim` or a `TextBox2`.
        pattern: The regular expression that matches one word.
        margin_pix: Added around the outside of the text.

    Raises:
        GazedError: It is another kind of stimulus, or is turned.
    """
    if hasattr(text, "_lineNs"):
        laid_out = _text_box_lines(text)
    elif hasattr(text, "_pygletTextObj"):
        laid_out = _text_stim_lines(text)
    else:
        raise GazedError(f"words can be found in a TextStim or a TextBox2, not in a {type(text).__name__}")
    if text.ori % 360:
        raise GazedError(f"interest areas are upright, so the text must be too, and not at ori={text.ori:g}")
    right_to_left = text.languageStyle.lower() in ("rtl", "arabic")
    lines = [words for line in laid_out if (words := _words(line, pattern, right_to_left, margin_pix))]
    if not lines:
        return []
    upwards = sorted(lines, key=lambda words: words[0].bottom)
    floors = [upwards[0][0].bottom - margin_pix]
    floors += [(below[0].top + above[0].bottom) / 2 for below, above in pairwise(upwards)]
    floors.append(upwards[-1][0].top + margin_pix)
    for words, (bottom, top) in zip(upwards, pairwise(floors), strict=True):
        words[:] = [word._replace(bottom=bottom, top=top) for word in words]
    return [word for words in lines for word in words]


def _words(line: _Line, pattern: str, right_to_left: bool, margin_pix: float) -> list[Box]:
    # PsychoPy has already reversed right-to-left text, since it lays all text out from the left.
    order = slice(None, None, -1 if right_to_left else 1)
    letters, edges = line.letters[order], line.edges[order]
    matches = [match for match in re.finditer(pattern, letters) if match[0].strip()]
    if not matches:
        return []
    sides = [[x for edge in edges[match.start() : match.end()] for x in edge] for match in matches]
    rightwards = sum(edges[0]) <= sum(edges[-1])
    first, last, outwards = (min, max, margin_pix) if rightwards else (max, min, -margin_pix)
    cuts = [first(sides[0]) - outwards, *map(last, sides)]
    cuts[-1] += outwards
    # Arabic letters were replaced by their joined forms, which NFKC undoes.
    labels = [unicodedata.normalize("NFKC", match[0]) if right_to_left else match[0] for match in matches]
    return [
        Box(label, min(ends), max(ends), min(line.ends_y), max(line.ends_y))
        for label, ends in zip(labels, pairwise(cuts), strict=True)
    ]


def _text_stim_lines(text: Any) -> Iterator[_Line]:
    if text._needSetText:  # otherwise the layout is brought up to date only by the next draw
        text.setText(log=False)
    label = text._pygletTextObj
    if not label.text:
        return
    lines = label._get_lines()
    across, up = (-1 if text.flipHoriz else 1), (-1 if text.flipVert else 1)
    x_pix, y_pix = text.posPix
    for line in lines:
        pen, baseline, edges = label._get_left() + line.x, label._get_top(lines) + line.y, []
        for kern, glyph in (each for box in line.boxes for each in box.glyphs):
            pen += kern
            left, _, right, _ = glyph.vertices
            sides = pen + min(left, 0), pen + max(right, glyph.advance)
            edges.append((x_pix + across * sides[0], x_pix + across * sides[1]))
            pen += glyph.advance
        ends_y = y_pix + up * (baseline + line.descent), y_pix + up * (baseline + line.ascent)
        yield _Line(label.text[line.start : line.start + len(edges)], edges, ends_y)


def _text_box_lines(text: Any) -> Iterator[_Line]:
    letters, font = list(text._text), text.glFont
    for hyphen in text._renderChars:  # added where a word is longer than a line
        letters.insert(hyphen["i"], "-")
    # Each letter's corners: top left, bottom left, bottom right, top right.
    corners = text.verticesPix.reshape(-1, 4, 2).tolist()
    for _, places in groupby(range(len(letters)), key=lambda place: text._lineNs[place]):
        own = list(places)
        inked = [place for place in own if not letters[place].isspace() and font[letters[place]].size[1]]
        if inked:
            glyph, ((_, top), (_, bottom), *_) = font[letters[inked[0]]], corners[inked[0]]
            scale = (top - bottom) / glyph.size[1]  # negative if the text is flipped
            baseline = top - scale * glyph.offset[1]
            yield _Line(
                "".join(letters[place] for place in own),
                [(corners[place][1][0], corners[place][3][0]) for place in own],
                (baseline + scale * font.descender, baseline + scale * font.ascender),
            )
