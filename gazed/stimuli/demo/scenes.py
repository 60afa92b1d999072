"""Generated scenes, so that the demo needs no files."""

import random
import textwrap

from PIL import Image, ImageDraw, ImageFont

PAPER = "#f4f2ed"
_INKS = ("#3d405b", "#6d8a74", "#a98b4f", "#7b6d8d")
_PASSAGE = (
    "The eyes move three or four times a second, and each jump is over in less time than a monitor takes to "
    "show two frames. A display that follows the newest sample is thus still on its way when the eye has "
    "landed, and for a moment the reader sees what should have been hidden. The start of a jump tells much "
    "about its end, so the display can be sent ahead to wait there. "
)


def search_array(width: int, height: int) -> Image.Image:
    """A T among Ls.

    Args:
        width: In pixels.
        height: In pixels.
    """
    chance = random.Random(1)
    image = Image.new("RGB", (width, height), PAPER)
    pen = ImageDraw.Draw(image)
    cell, arm, stroke = height // 14, height // 70, max(height // 360, 1)
    cells = [
        (x, y) for x in range(cell, width - cell // 2, cell) for y in range(cell, height - cell // 2, cell)
    ]
    target = chance.choice(cells)
    for place in cells:
        x, y = (middle + chance.randint(-arm, arm) for middle in place)
        stem_x = x if place == target else x + chance.choice((-arm, arm))
        bar_y = y + chance.choice((-arm, arm))
        ink = chance.choice(_INKS)
        pen.rectangle((x - arm - stroke, bar_y - stroke, x + arm + stroke, bar_y + stroke), ink)
        pen.rectangle((stem_x - stroke, y - arm, stem_x + stroke, y + arm), ink)
    return image


def page(width: int, height: int) -> Image.Image:
    """A page of text.

    Args:
        width: In pixels.
        height: In pixels.
    """
    image = Image.new("RGB", (width, height), PAPER)
    size = height // 28
    text = "\n".join(textwrap.wrap(_PASSAGE * 4, int(1.95 * width / size))[:15])
    ImageDraw.Draw(image).text((size, size), text, _INKS[0], ImageFont.load_default(size), spacing=size * 0.8)
    return image


def blank(width: int, height: int) -> Image.Image:
    """Plain paper.

    Args:
        width: In pixels.
        height: In pixels.
    """
    return Image.new("RGB", (width, height), PAPER)
