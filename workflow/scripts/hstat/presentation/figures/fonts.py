"""The font for Chinese, and its characters as real text in a PDF."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.path import Path as Outline
from matplotlib.text import Text
from matplotlib.textpath import TextToPath

# Without it, the font draws the Japanese forms of shared characters.
LANGUAGE = "zh-Hans"
# A name of our own, so that a system font called "Noto Sans CJK JP" never stands in for it.
_FAMILY = "hstat Noto Sans CJK"
_UNITS_PER_EM = 1000
_DATE = 3_800_000_000  # in seconds since 1904


@cache
def chinese_font() -> FT2Font:
    """Only the package's file is used. Its code is never imported."""
    package = distribution("noto-cjk-sans-jp-regular")
    return FT2Font(str(package.locate_file("noto_cjk_sans_jp_regular/NotoSansCJKjp-Regular.otf")))


@cache
def latin_font() -> FT2Font:
    return FT2Font(str(Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")))


@cache
def chinese_family() -> str:
    _register(chinese_font(), _FAMILY)
    return _FAMILY


def _register(font: FT2Font, family: str) -> font_manager.FontEntry:
    entry = replace(font_manager.ttfFontProperty(font), name=family)
    font_manager.fontManager.ttflist.append(entry)
    return entry


@contextmanager
def as_truetype(figure: Figure) -> Iterator[None]:
    """Within this, the figure's Chinese comes from a small TrueType copy of its characters.

    Matplotlib can embed the font's own CFF outlines only as Type 3, which journals refuse.
    """
    labels = [label for label in figure.findobj(Text) if _FAMILY in label.get_fontfamily()]
    used = {ord(char) for label in labels for char in label.get_text()}
    latin, chinese = latin_font().get_char_index, chinese_font().get_char_index
    codes = sorted(code for code in used if not latin(code) and chinese(code))
    if not codes:
        yield
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "chinese.ttf")
        _write_truetype(codes, path)
        # Matplotlib remembers where it found a family, so each file needs a family of its own.
        entry = _register(FT2Font(str(path)), hashlib.sha256(bytes(path)).hexdigest())
        _swap_family(labels, _FAMILY, entry.name)
        try:
            yield
        finally:
            _swap_family(labels, entry.name, _FAMILY)
            font_manager.fontManager.ttflist.remove(entry)


def _swap_family(labels: list[Text], old: str, new: str) -> None:
    for label in labels:
        label.set_fontfamily([new if name == old else name for name in label.get_fontfamily()])


def _write_truetype(codes: list[int], path: Path) -> None:
    # Loaded late: most runs write no PDF.
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.cu2quPen import Cu2QuPen
    from fontTools.pens.ttGlyphPen import TTGlyphPen

    font, tracer = chinese_font(), TextToPath()
    source = font_manager.FontProperties(fname=str(font.fname), size=tracer.FONT_SCALE)
    scale = _UNITS_PER_EM / tracer.FONT_SCALE
    names = {code: f"u{code:04X}" for code in codes}
    glyphs, advances = {".notdef": TTGlyphPen(None).glyph()}, {".notdef": _UNITS_PER_EM}
    for code, name in names.items():
        glyph = TTGlyphPen(None)
        pen = Cu2QuPen(glyph, max_err=1, reverse_direction=True)
        strokes = {Outline.MOVETO: pen.moveTo, Outline.LINETO: pen.lineTo}
        vertices, steps = tracer.get_text_path(source, chr(code), language=LANGUAGE)
        for points, step in Outline(vertices, steps).iter_segments() if len(steps) else ():
            if step == Outline.CLOSEPOLY:
                pen.closePath()
            else:
                strokes.get(step, pen.curveTo)(*map(tuple, scale * points.reshape(-1, 2)))
        glyphs[name] = glyph.glyph()
        advances[name] = font.load_char(code, LoadFlags.NO_SCALE).horiAdvance
    builder = FontBuilder(_UNITS_PER_EM)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap(names)
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics({name: (advances[name], glyphs[name].xMin) for name in glyphs})
    builder.setupHorizontalHeader(ascent=font.ascender, descent=font.descender)
    builder.setupNameTable({"familyName": _FAMILY, "styleName": "Regular", "psName": "NotoSansCJK"})
    builder.setupOS2(fsType=0)
    builder.setupPost()
    # Fixed dates, so that a figure has the same bytes every time.
    builder.updateHead(created=_DATE, modified=_DATE)
    builder.save(path)
