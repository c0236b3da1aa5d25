"""paper.docx: the paper's text, tables, figures and references, ready to edit."""

import re
from pathlib import Path

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Cm, Emu, Pt, RGBColor
from docx.text.paragraph import Paragraph

from hstat.presentation.text.described_run import DescribedRun
from hstat.presentation.text.paper import PaperFigure, paper
from hstat.presentation.text.tables import PrintedColumn, PrintedTable
from hstat.presentation.widths import text_width

_PAGE, _MARGIN = (Cm(21), Cm(29.7)), Cm(2.3)
_TEXT_WIDTH, _TALLEST_FIGURE = _PAGE[0] - 2 * _MARGIN, Cm(20)
# Widths in a table, in points. They suit the fonts that stand in where Times New Roman is missing.
_DIGIT, _CHINESE, _CELL_MARGIN, _USUAL_MARGIN = 5.8, 9, 3, 5.4
_OTHER_WIDTHS = dict.fromkeys("., ", 2.9) | dict.fromkeys("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", 4.3) | {"×": 7.6, "<": 7.6}
_CELL_STYLE = "Table Text"
# A style's size in points, and its font for Chinese.
_STYLES = {
    "Normal": (11, "SimSun"),
    "Title": (16, "SimHei"),
    "Heading 1": (13, "SimHei"),
    "Caption": (9.5, "SimSun"),
    _CELL_STYLE: (9, "SimSun"),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_paper(run: DescribedRun, path: Path) -> None:
    text, document = paper(run), _blank(run.language)
    title = _printable(run.say("paper.title", target=run.target))
    document.core_properties.title = title[:255]
    document.add_heading(title, 0)
    for heading, paragraphs in (("methods", text.methods), ("results", text.results)):
        document.add_heading(run.say(f"paper.{heading}"))
        for paragraph in paragraphs:
            layout = document.add_paragraph(_printable(paragraph)).paragraph_format
            if run.language == "zh":
                layout.first_line_indent = Pt(22)
    document.add_heading(run.say("paper.references"))
    for entry in text.references:
        layout = document.add_paragraph(entry).paragraph_format
        layout.left_indent, layout.first_line_indent = Cm(0.8), Cm(-0.8)
    document.add_heading(run.say("paper.tables")).paragraph_format.page_break_before = True
    for table in text.tables:
        _add_table(document, table)
        _add_cautions(document, table, run)
    document.add_heading(run.say("paper.figures")).paragraph_format.page_break_before = True
    for figure in text.figures:
        _add_figure(document, figure, run.results.files.folder)
    document.save(str(path))


def _blank(language: str) -> Document:
    """An A4 document in black serif type, whose look a user changes through its styles."""
    document = docx.Document()
    document.core_properties.author, document.core_properties.comments = "hstat", ""
    (section,) = document.sections
    section.page_width, section.page_height = _PAGE
    section.left_margin = section.right_margin = _MARGIN
    styles = document.styles
    styles.add_style(_CELL_STYLE, styles["Normal"].type).base_style = styles["Normal"]
    for name, (size, chinese_font) in _STYLES.items():
        font = styles[name].font
        font.size, font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        # The template's theme fonts would win over a font's name.
        fonts = styles[name].element.rPr.get_or_add_rFonts()
        fonts.attrib.clear()
        font.name = "Times New Roman"
        fonts.set(qn("w:eastAsia"), chinese_font)
        if language == "zh":
            # Then Word sets quotation marks in the Chinese font too.
            fonts.set(qn("w:hint"), "eastAsia")
    _append(styles["Normal"].element.rPr, "lang", val="en-GB", eastAsia="zh-CN")
    styles["Caption"].font.bold = False
    cells = styles[_CELL_STYLE].paragraph_format
    cells.space_before, cells.space_after, cells.line_spacing = Pt(2), Pt(2), 1
    cells.left_indent = cells.right_indent = Pt(_CELL_MARGIN - _USUAL_MARGIN)
    return document


def _add_caption(document: Document, label: str, caption: str) -> Paragraph:
    paragraph = document.add_paragraph(style="Caption")
    paragraph.add_run(label).bold = True
    paragraph.add_run(f"  {_printable(caption)}")
    return paragraph


def _add_table(document: Document, table: PrintedTable) -> None:
    """With three rules, as journals print tables, and a header that repeats on every page."""
    layout = _add_caption(document, table.label, table.caption).paragraph_format
    layout.keep_with_next, layout.space_before, layout.space_after = True, Pt(16), Pt(4)
    columns = [column for column in table.columns if column.name != "cautions"]
    grid = document.add_table(table.length + 1, len(columns))
    grid.autofit = False
    widths = _widths(columns)
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = width
    style = document.styles[_CELL_STYLE]
    # A short table stays on one page, with its note.
    kept_rows = table.length + (columns != table.columns) if table.length <= 25 else 0
    for at, row in enumerate(grid.rows):
        settings = row._tr.get_or_add_trPr()
        _append(settings, "cantSplit")
        if at == 0:
            _append(settings, "tblHeader")
        rules = {0: {"top": 12, "bottom": 6}, table.length: {"bottom": 12}}.get(at, {})
        for cell, column, width in zip(row.cells, columns, widths, strict=True):
            cell.width = width
            (paragraph,) = cell.paragraphs
            paragraph.style = style
            paragraph.add_run(_printable(column.texts[at - 1] if at else column.header))
            paragraph.paragraph_format.keep_with_next = at < kept_rows
            if column.is_numeric:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                # Into the cell's margin, before a number would break.
                paragraph.paragraph_format.left_indent = Pt(-5)
            if rules:
                borders = _append(cell._tc.get_or_add_tcPr(), "tcBorders")
                for side, eighths in rules.items():
                    _append(borders, side, val="single", sz=str(eighths))


def _add_cautions(document: Document, table: PrintedTable, run: DescribedRun) -> None:
    """As a note under the table, which has no room for a column of words."""
    texts = {column.name: column.texts for column in table.columns}
    if "cautions" in texts:
        notes = [
            run.say("table.pairs.caution", pair=pair, cautions=cautions)
            for pair, cautions in zip(texts["pair"], texts["cautions"], strict=True)
            if cautions
        ]
        document.add_paragraph(_printable(run.paragraph(notes)), _CELL_STYLE)


def _widths(columns: list[PrintedColumn]) -> list[Emu]:
    """Numbers get the room that they need. Text columns share most of what is left."""
    least, wanted = [], []
    for column in columns:
        longest = max(map(_points, column.texts))
        word = min(max(map(_points, column.header.split())), 8 * _DIGIT)
        needed = max(word, longest if column.is_numeric else min(longest, 9 * _DIGIT))
        least.append(Pt(needed + 2 * _CELL_MARGIN + 1))
        # A header wraps once, but names would wrap in every row.
        header = (_points(column.header) - needed) / 2
        wanted.append(max(min(longest, 50 * _DIGIT) - needed, header, _DIGIT / 2))
    spare = _TEXT_WIDTH - sum(least)
    shares = wanted if spare > 0 else least
    return [
        Emu(int(width + spare * share / sum(shares)))
        for width, share in zip(least, shares, strict=True)
    ]


def _points(text: str) -> float:
    return sum(
        _CHINESE if text_width(letter) > 1 else _OTHER_WIDTHS.get(letter, _DIGIT) for letter in text
    )


def _add_figure(document: Document, figure: PaperFigure, folder: Path) -> None:
    """At the size that it was drawn for, unless the page is smaller."""
    paragraph = document.add_paragraph()
    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    paragraph.paragraph_format.keep_with_next = True
    picture = paragraph.add_run().add_picture(str(folder / figure.file))
    scale = min(1, _TEXT_WIDTH / picture.width, _TALLEST_FIGURE / picture.height)
    picture.width, picture.height = (
        Emu(int(picture.width * scale)),
        Emu(int(picture.height * scale)),
    )
    _add_caption(document, figure.label, figure.caption)


def _append(parent: BaseOxmlElement, tag: str, **attributes: str) -> BaseOxmlElement:
    """For the settings that python-docx has no property for."""
    child = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})
    parent.append(child)
    return child


def _printable(text: str) -> str:
    """A Word file cannot hold control characters."""
    return _NOT_XML.sub("\ufffd", text)
