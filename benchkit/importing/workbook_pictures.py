"""Pictures in an .xlsx file: those that float over a cell, and those placed in one.

Read from the XML, since openpyxl drops the second kind, and any format that it cannot open.
"""

import posixpath
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

from benchkit.importing.table import Picture

Placed = dict[tuple[int, int], list[Picture]]  # by row and column, both from 1

_REL = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"


def read(book: ZipFile) -> dict[str, Placed]:
    if not any("/media/" in name for name in book.namelist()):
        return {}
    parts = _links(book, "xl/workbook.xml")
    in_cells = _cell_pictures(book)
    found: dict[str, Placed] = {}
    for sheet in _xml(book, "xl/workbook.xml").iterfind(".//{*}sheet"):
        part = parts[sheet.attrib[f"{_REL}id"]]
        placed = found.setdefault(sheet.attrib["name"], {})
        for row, column, media in [*_floating(book, part), *_in_cells(book, part, in_cells)]:
            picture = Picture(posixpath.basename(media), book.read(media))
            placed.setdefault((row, column), []).append(picture)
    return found


def _floating(book: ZipFile, sheet: str) -> Iterator[tuple[int, int, str]]:
    for drawing in _links(book, sheet).values():
        if not re.search(r"/drawings/[^/]+\.xml$", drawing):
            continue
        media = _links(book, drawing)
        found = []
        for anchor in _xml(book, drawing):
            row, column, left = (
                int(anchor.findtext(f"{{*}}from/{{*}}{name}") or 0)
                for name in ("row", "col", "colOff")
            )
            for blip in anchor.iterfind(".//{*}blip"):
                if target := media.get(blip.get(f"{_REL}embed", "")):
                    found.append((row + 1, column + 1, left, target))
        yield from ((r, c, target) for r, c, _, target in sorted(found, key=lambda f: f[:3]))


def _in_cells(book: ZipFile, sheet: str, media: list[str]) -> Iterator[tuple[int, int, str]]:
    from openpyxl.utils import coordinate_to_tuple

    for cell in _xml(book, sheet).iterfind(".//{*}c[@vm]") if media else ():
        if target := media[int(cell.attrib["vm"]) - 1]:
            row, column = coordinate_to_tuple(cell.attrib["r"])
            yield row, column, target


def _cell_pictures(book: ZipFile) -> list[str]:
    """The picture of each value that a cell can point to: four lists, each indexing the next."""
    if "xl/richData/richValueRel.xml" not in book.namelist():
        return []
    links = _links(book, "xl/richData/richValueRel.xml")
    media = [
        links.get(rel.attrib[f"{_REL}id"], "") for rel in _xml(book, "xl/richData/richValueRel.xml")
    ]
    shapes = [[k.get("n") for k in s] for s in _xml(book, "xl/richData/rdrichvaluestructure.xml")]
    values = []
    for value in _xml(book, "xl/richData/rdrichvalue.xml"):
        fields = dict(zip(shapes[int(value.attrib["s"])], value.iterfind("{*}v"), strict=False))
        index = fields.get("_rvRel:LocalImageIdentifier")
        values.append("" if index is None else media[int(index.text or 0)])
    metadata = _xml(book, "xl/metadata.xml")
    blocks = [int(block.attrib["i"]) for block in metadata.iterfind(".//{*}rvb")]
    cells = metadata.iterfind("{*}valueMetadata/{*}bk/{*}rc")
    return [values[blocks[int(cell.attrib["v"])]] for cell in cells]


def _links(book: ZipFile, part: str) -> dict[str, str]:
    folder, name = posixpath.split(part)
    rels = f"{folder}/_rels/{name}.rels"
    return {
        link.attrib["Id"]: posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip(
            "/"
        )
        for link in (_xml(book, rels) if rels in book.namelist() else ())
        if link.get("TargetMode") != "External"
    }


def _xml(book: ZipFile, part: str) -> ElementTree.Element:
    return ElementTree.fromstring(book.read(part))
