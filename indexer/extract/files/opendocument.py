"""Reads OpenDocument text, spreadsheets and presentations."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from indexer.extract.files import contents
from indexer.extract.files.contents import PART_LEVEL, Asides, LockedFileError, UnreadableFileError, text
from indexer.extract.files.package import Package, find_nested, part_name
from tse_common.markup import marks
from tse_common.markup.marks import HARD_BREAK, WORD_BREAK

MAX_CELLS = 5_000_000  # A row or a cell may ask to be repeated any number of times.
_MAX_COLUMNS = 2**14

# Comments, tracked deletions, the source of a formula, embedded data, and what differs from page to page.
_SKIPPED = {
    "annotation", "tracked-changes", "note-citation", "binary-data", "scripts", "content-validations",
    "page-number", "page-count", "sheet-name", "placeholder", "index-title-template", "number",
}  # fmt: skip
_CHARACTERS = {"s": " ", "tab": " ", "line-break": HARD_BREAK}
_MARGINS = ("header", "footer", "header-left", "footer-left", "header-first", "footer-first")
_HIDING = {("display", "none"), ("display", "false"), ("visibility", "hidden"), ("visibility", "collapse")}


def read(package: Package, asides: Asides) -> str:
    if package.xml("META-INF/manifest.xml").find(".//encryption-data") is not None:
        raise LockedFileError
    content = package.xml("content.xml")
    styles = package.xml("styles.xml")
    body = content.findall("body/*")[0]
    writer = _Writer(package, asides, [*styles.findall("styles/*"), *content.findall("automatic-styles/*")])
    margins = _Writer(package, asides, [*styles.findall("styles/*"), *styles.findall("automatic-styles/*")])
    masters = styles.findall("master-styles/master-page")
    used = writer.master_pages(body)
    if body.tag == "text" or not used:
        used.update(master.get("name") for master in masters[:1])
    used.update([master.get("next-style-name") for master in masters if master.get("name") in used])
    parts = (part for master in masters if master.get("name") in used for part in master)
    asides.margins += map(margins.element, filter(_is_margin, parts))
    if body.tag == "presentation":
        return "".join(writer.slide(*numbered, body) for numbered in enumerate(body.iterfind("page"), 1))
    if body.tag == "spreadsheet":
        return "".join(map(writer.sheet, body.iterfind("table")))
    return writer.marked(body)


def _is_margin(element: Element) -> bool:
    """Whether a part of a master page is a header, a footer, or a shape that is no placeholder."""
    return element.tag in _MARGINS or (element.tag in ("frame", "custom-shape") and not element.get("class"))


class _Writer:
    """Writes elements as marked text."""

    def __init__(self, package: Package, asides: Asides, styles: list[Element]) -> None:
        self._package = package
        self._asides = asides
        self._styles = {name: style for style in styles if (name := style.get("name"))}
        self._parents = {name: style.get("parent-style-name", "") for name, style in self._styles.items()}
        hides = {
            name: value not in ("true", "visible")
            for name, style in self._styles.items()
            for properties in reversed(style)
            if (value := properties.get("display") or properties.get("visibility"))
        }
        self._hiding = contents.hiding_styles(self._parents, hides)
        self._deferred: list[Element] = []  # Footnotes and text boxes follow the paragraph that has them.
        self._is_in_paragraph = False
        self._cells = 0

    def master_pages(self, body: Element) -> set[str | None]:
        """The names of the page styles that visible paragraphs, sheets and slides use."""
        names = {each.get("style-name", "") for each in body.iter()} - self._hiding
        styles = (self._styles[each] for name in names for each in contents.lineage(name, self._parents))
        slides = (page for page in body.iterfind("page") if not self._is_hidden(page))
        return {each.get("master-page-name") for each in (*styles, *slides)} - {None, ""}

    def slide(self, number: int, page: Element, body: Element) -> str:
        if self._is_hidden(page):
            return ""
        used = (page.get("use-header-name"), page.get("use-footer-name"))
        self._asides.margins += [
            text(each.text) for each in body if each.tag != "page" and each.get("name", "") in used
        ]
        titles = [frame for frame in page if frame.get("class") == "title"]
        rest = "".join(self.element(each) for each in page if each not in titles)
        return contents.slide(number, "".join(map(self.element, titles)), rest)

    def sheet(self, sheet: Element) -> str:
        marked = self.element(sheet)
        is_empty = marked in ("", marks.table([]))
        return "" if is_empty else contents.paragraph(text(sheet.get("name")), PART_LEVEL) + marked

    def marked(self, element: Element) -> str:
        """What is inside an element."""
        return text(element.text) + "".join(self.element(child) + text(child.tail) for child in element)

    def element(self, element: Element) -> str:
        tag = element.tag
        if tag in _CHARACTERS:
            return _CHARACTERS[tag]
        if tag in _SKIPPED or self._is_hidden(element):
            return ""
        match tag:
            case "p" | "h":
                is_title = "Title" in contents.lineage(element.get("style-name", ""), self._parents)
                level = int(element.get("outline-level") or 1) if tag == "h" or is_title else 0
                self._is_in_paragraph = True
                marked = contents.paragraph(self.marked(element), level)
                self._is_in_paragraph = False
                notes, self._deferred = self._deferred, []
                return marked + "".join(map(self.marked, notes))
            case "list":
                style = self._styles.get(element.get("style-name", ""), element)
                is_numbered = len(style) and style[0].tag == "list-level-style-number"
                return marks.listing(map(self.element, element), 1 if is_numbered else None)
            case "table":
                shapes = map(self.element, element.iterfind("shapes"))
                return marks.table(self._rows(element)) + "".join(shapes)
            case "a":
                return marks.link(self.marked(element), element.get("href"))
            case "note-body":
                self._deferred.append(element)
            case "text-box" | "custom-shape" if self._is_in_paragraph:
                self._deferred.append(element)
            case "ruby":
                base = "".join(map(self.marked, element.iterfind("ruby-base")))
                self._asides.readings += map(self.marked, element.iterfind("ruby-text") if base else ())
                return base
            case "object" if href := element.get("href"):
                embedded = self._package.xml(f"{part_name('', href)}/content.xml")
                shown = [embedded] if embedded.tag == "math" else embedded.findall(".//chart//p")
                return "".join(f" {self.element(each)} " for each in shown)
            case "forms":
                controls = (each for each in element.iter() if each.tag != "password")
                self._asides.margins += [text(each.get("current-value")) for each in controls]
            case "title" | "desc" | "mi" | "mtext" | "mfrac" | "mn":
                return WORD_BREAK + self.marked(element) + WORD_BREAK
            case _:
                return self.marked(element)
        return ""

    def _rows(self, table: Element) -> Iterator[list[str]]:
        """Rows that a filter hides are kept. Those that were hidden by hand are not, nor are such columns."""
        hidden: list[bool] = []  # [column]
        for column in find_nested(table, "table-column", ("table-row", "shapes")):
            hidden += [self._is_hidden(column)] * min(_repeats(column, "columns"), _MAX_COLUMNS - len(hidden))
        for row in find_nested(table, "table-row", ("shapes",)):
            cells: list[str] = []
            empty = 0
            for cell in () if self._is_hidden(row) else row:
                repeats = _repeats(cell, "columns")
                if marked := self.marked(cell).strip(" \n") if cell.tag == "table-cell" else "":
                    self._count(empty + repeats)
                    cells += [""] * empty + [marked] * repeats
                empty = 0 if marked else empty + repeats
            if cells:
                self._count(len(cells) * (_repeats(row, "rows") - 1))
                kept = [cell for at, cell in enumerate(cells) if at >= len(hidden) or not hidden[at]]
                yield from [kept] * _repeats(row, "rows")

    def _count(self, cells: int) -> None:
        self._cells += cells
        if self._cells > MAX_CELLS:
            raise UnreadableFileError(f"expands too far, to more than {MAX_CELLS:,} cells")

    def _is_hidden(self, element: Element) -> bool:
        attributes = element.attrib
        if attributes.get("style-name") in self._hiding or _HIDING & attributes.items():
            return True
        if element.tag == "p":
            return any(map(self._is_hidden, element.iterfind(".//hidden-paragraph")))
        # A condition is not evaluated. It is taken to hide, unless the file says otherwise.
        is_conditional = element.tag.startswith("hidden-") or attributes.get("display") == "condition"
        return attributes.get("is-hidden", str(is_conditional).lower()) == "true"


def _repeats(element: Element, unit: str) -> int:
    return max(int(element.get(f"number-{unit}-repeated") or 1), 1)
