"""Reads formats through the libraries of the extra "office", and writes what they give as marked text."""

from collections.abc import Iterable
from typing import Any, Literal

import anydoc
import office_oxide

from indexer.extract.files import contents
from indexer.extract.files.contents import PART_LEVEL, Asides, LockedFileError, UnreadableFileError, text
from tse_common.markup import marks
from tse_common.markup.marks import HARD_BREAK, code_block


def with_anydoc(body: bytes, kind: anydoc.Format) -> str:
    try:
        # Unlike anydoc's other calls, this one can never send a file to its makers' service.
        document = anydoc.to_document(body, kind)
    except anydoc.EncryptedError as error:
        raise LockedFileError from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableFileError(f"expands too far ({error.limit})") from error
    return _blocks(document.blocks, {note.id: note for note in document.notes})


def _blocks(blocks: Iterable[anydoc.Block], notes: dict[str, anydoc.Note]) -> str:
    """A footnote follows the paragraph that first refers to it, and is then taken out of `notes`."""
    marked = []
    for block in blocks:
        if block.content is not None:
            marked.append(contents.paragraph(_inlines(block.content), block.level or 0))
            cited = (notes.pop(inline.note_id or "", None) for inline in block.content)
            marked += [_blocks(note.blocks, notes) for note in cited if note]
        elif listed := block.list:
            items = [_blocks(item.blocks, notes) for item in listed.items]
            marked.append(marks.listing(items, None if listed.marker == "bullet" else listed.start))
        elif table := block.table:
            rows = (
                [_blocks(slot.cell.blocks, notes) if slot.cell else "" for slot in row] for row in table.grid
            )
            marked.append(marks.table(rows))
        elif block.kind == "code_block":
            marked.append(code_block(text(block.text)))
        else:
            marked.append(_blocks(block.blocks or (), notes) + contents.paragraph(text(block.text)))
    return "".join(marked)


def _inlines(inlines: Iterable[anydoc.Inline]) -> str:
    marked = []
    for inline in inlines:
        match inline.kind:
            case "link" if inline.target:
                href = inline.target.value if inline.target.kind == "external" else ""
                marked.append(marks.link(_inlines(inline.content or ()), href))
            case "line_break":
                marked.append(HARD_BREAK)
            case "image" | "math":
                marked.append(f" {text(inline.alt or inline.text)} ")
            case _:
                marked.append(text(inline.text))
    return "".join(marked)


def read_doc(body: bytes, asides: Asides) -> str:
    parts = _oxide_sections(body, "doc", asides).values()
    return _node([part["elements"] for part in parts]).replace("Embedded OLE Object", "")


def read_ppt(body: bytes, asides: Asides) -> str:
    slides = []
    for number, part in _oxide_sections(body, "ppt", asides).items():
        elements = part["elements"]
        if part.get("title") == "Slide Master":
            asides.margins.append(_node(elements))
            continue
        titles = [each["content"] for each in elements if each["type"] == "heading"]
        rest = [each for each in elements if each["type"] != "heading"] + titles[1:]
        slides.append(contents.slide(number, _node(titles[:1]), _node([rest, part.get("speaker_notes")])))
    return "".join(slides)


def _oxide_sections(body: bytes, kind: Literal["doc", "ppt"], asides: Asides) -> dict[int, Any]:
    """The sections that are shown, by number. anydoc would not tell what is hidden, or where a slide ends."""
    try:
        parts = office_oxide.Document.from_bytes(body, kind).to_ir()["sections"]
    except office_oxide.OfficeOxideError as error:
        if "encrypt" in str(error).lower() or "password" in str(error).lower():
            raise LockedFileError from error
        raise
    shown = {number: part for number, part in enumerate(parts, 1) if not part.get("hidden")}
    for part in shown.values():
        asides.margins += [_node(value) for key, value in part.items() if key.endswith(("header", "footer"))]
    return shown


def _node(node: Any) -> str:
    """The text in office-oxide's tree of dictionaries and lists."""
    if isinstance(node, list):
        return "".join(map(_node, node))
    if not isinstance(node, dict) or node.get("author") or node.get("marker") == "comment":
        return ""
    match node.get("type"):
        case "text":
            return marks.link(text(node["text"]), node.get("hyperlink"))
        case "line_break":
            return HARD_BREAK
        case "table":
            return marks.table(map(_cells, node["rows"]))
        case "list":
            return marks.listing(map(_node, node["items"]), 1 if node.get("ordered") else None)
        case "heading":
            return contents.paragraph(_node(node["content"]), node.get("level") or PART_LEVEL)
    nested = _node({**node["nested"], "type": "list"}) if node.get("nested") else ""
    return contents.paragraph(text(node.get("alt_text")) + _node(node.get("content"))) + nested


def _cells(row: Any) -> list[str]:
    return [each for cell in row["cells"] for each in [_node(cell), *[""] * (cell["col_span"] - 1)]]
