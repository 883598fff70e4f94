"""A picture sheet: rows of spectrograms, each with its call's contour drawn on it."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from orca_plugin.audio.reading import Audio
from orca_plugin.audio.spectrogram import TOP_HZ, spectrogram
from orca_plugin.contours.shapes import dots

SHOWN_S = 2.0
_BEFORE_S = 0.2
_WIDTH, _HEIGHT, _GAP, _TITLE = 200, 170, 4, 24  # in pixels
_ROWS_IN_A_COLUMN = 12
_VOICE_COLOURS = "#ff5a3c", "#ffd23c"
_KEY = f"{SHOWN_S:g} s by {TOP_HZ / 1000:g} kHz each. Red: pulse rate. Yellow: second voice."


class Row(NamedTuple):
    title: str
    tiles: Sequence[Image.Image]


def tile(audio: Audio, channel: int, start_s: float, shape: np.void) -> Image.Image:
    """The call that starts at this time and has this shape."""
    first_s = start_s - _BEFORE_S
    shown = spectrogram(audio, first_s, first_s + SHOWN_S, channel, columns=_WIDTH)
    height = max(1, round(_HEIGHT * shown.top_hz / TOP_HZ))
    picture = Image.new("RGB", (_WIDTH, _HEIGHT), "#444")
    picture.paste(Image.fromarray(shown.pixels).resize((_WIDTH, height)), (0, _HEIGHT - height))
    draw = ImageDraw.Draw(picture)
    for voice, seconds, hz in dots(shape):
        place = (_BEFORE_S + seconds) / SHOWN_S * _WIDTH, _HEIGHT * (1 - hz / TOP_HZ)
        draw.circle(place, 1.3, _VOICE_COLOURS[voice])
    return picture


def sheet(rows: Sequence[Row]) -> bytes:
    """A PNG. Many rows are set in two columns."""
    columns = 1 if len(rows) <= _ROWS_IN_A_COLUMN else 2
    across = max(3, *(len(row.tiles) for row in rows)) * (_WIDTH + _GAP) + 4 * _GAP
    down = _TITLE + _HEIGHT + _GAP
    size = columns * across, _TITLE + -(-len(rows) // columns) * down + _GAP
    page = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(15)
    draw.text((2 * _GAP, _GAP), _KEY, "#555", font)
    for number, row in enumerate(rows):
        left, top = number % columns * across + 2 * _GAP, _TITLE + number // columns * down
        draw.text((left, top + _GAP), row.title, "black", font)
        for place, picture in enumerate(row.tiles):
            page.paste(picture, (left + place * (_WIDTH + _GAP), top + _TITLE))
    buffer = io.BytesIO()
    page.save(buffer, "PNG")
    return buffer.getvalue()
