"""Reads Word and PowerPoint files, whose paragraphs, runs and tables share their names."""

from itertools import groupby
from xml.etree.ElementTree import Element

from indexer.extract.files import contents
from indexer.extract.files.contents import Asides, text
from indexer.extract.files.package import Package, find_nested
from tse_common.markup import marks
from tse_common.markup.marks import HARD_BREAK, LINE_BREAK, WORD_BREAK

# Tracked deletions, a drawing's fallback for old programs, and formatting.
_SKIPPED = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "tblPr", "tcPr", "trPr", "sectPr"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": HARD_BREAK, "cr": HARD_BREAK, "noBreakHyphen": "-"}
_FORMULA_PARTS = {"oMath", "e", "num", "den", "fName", "sub", "sup"}
_OFF = ("0", "false", "off")
_MAX_COLUMNS = 1000


def read_document(package: Package, name: str, asides: Asides) -> str:
    part = Part(package, name, asides)
    document = package.xml(name)
    margins = package.relations(name, "header", "footer")
    used = (reference.get("r:id", "") for reference in document.iterfind(".//sectPr/*"))
    asides.margins += [part.related(margins[each]) for each in used if each in margins]
    return part.marked(document)


def read_presentation(package: Package, name: str, asides: Asides) -> str:
    relations = package.relations(name)
    slides = []
    layouts: list[str] = []
    for number, entry in enumerate(package.xml(name).iterfind("sldIdLst/sldId"), 1):
        slide_name = relations[entry.attrib["r:id"]]
        slide = package.xml(slide_name)
        if slide.get("show") in _OFF:
            continue
        part = Part(package, slide_name, asides)
        layouts += package.targets(slide_name, "slideLayout")
        titles, margins = _shapes(slide, "title", "ctrTitle"), _shapes(slide, "ftr", "hdr", "dt")
        title = "".join(map(part.element, titles))
        asides.margins += map(part.element, margins)
        for shape in titles + margins + _shapes(slide, "sldNum"):
            shape.clear()
        notes = map(package.xml, package.targets(slide_name, "notesSlide"))
        spoken = [part.element(shape) for each in notes for shape in _shapes(each, "", "body")]
        slides.append(contents.slide(number, title, part.marked(slide) + "".join(spoken)))
    masters = [each for layout in sorted(set(layouts)) for each in package.targets(layout, "slideMaster")]
    for each in dict.fromkeys(layouts + masters):  # Their placeholders hold only prompts.
        shapes = (shape for shape in package.xml(each).iter("sp") if shape.find("nvSpPr/nvPr/ph") is None)
        asides.margins += map(Part(package, each, asides).element, shapes)
    return "".join(slides)


def _shapes(slide: Element, *kinds: str) -> list[Element]:
    """The shapes that are placeholders of these types. Any other shape has an empty type."""
    return [shape for shape in slide.iter("sp") if _value(shape, "nvSpPr/nvPr/ph", "type") in kinds]


class Part:
    """Writes the elements of one part as marked text."""

    def __init__(self, package: Package, name: str, asides: Asides, styles: "_Styles | None" = None) -> None:
        self._relations = package.relations(name)
        self._package = package
        self._asides = asides
        self._styles = styles or _Styles(package, name)
        self._notes = {
            (note.tag, note.get("id")): note
            for each in package.targets(name, "footnotes", "endnotes")
            for note in package.xml(each)
        }
        self._deferred: list[Element] = []  # Footnotes and text boxes follow the paragraph that has them.
        self._paragraph_style = ""

    def related(self, name: str) -> str:
        return Part(self._package, name, self._asides, self._styles).marked(self._package.xml(name))

    def marked(self, element: Element) -> str:
        """The text of an element's children. Paragraphs in a row that have bullets or numbers are a list."""
        parts: list[str] = []
        for is_item, run in groupby(element, lambda child: bool(self._styles.bullet(child))):
            children = list(run)
            parts += [self._list(children, depth=0)] if is_item else map(self.element, children)
        return "".join(parts)

    def element(self, element: Element) -> str:
        tag = element.tag
        if tag == "t":
            return text(element.text)
        if tag in _CHARACTERS:
            return _CHARACTERS[tag]
        if tag in _SKIPPED or self._is_hidden(element):
            return ""
        match tag:
            case "p":
                return self._paragraph(element)
            case "tbl":
                return marks.table(map(self._cells, find_nested(element, "tr", _SKIPPED)))
            case "hyperlink":
                return marks.link(self.marked(element), self._target(element))
            case "footnoteReference" | "endnoteReference":
                if (key := (tag.removesuffix("Reference"), element.get("id"))) in self._notes:
                    self._deferred.append(self._notes.pop(key))
            case "txbxContent":
                self._deferred.append(element)
            case "ruby":
                base = "".join(map(self.marked, element.iterfind("rubyBase")))
                self._asides.readings += map(self.marked, element.iterfind("rt") if base else ())
                return base
            case "textpath":  # WordArt, such as a watermark.
                return f" {text(element.get('string'))} "
            case "docPr" | "cNvPr":
                return f" {text(element.get('descr'))} " if element.get("descr") else ""
            case "ddList":
                choices = [entry.get("val") for entry in element.iterfind("listEntry")]
                return text("".join(filter(None, choices[int(_value(element, "result") or 0) :][:1])))
            case "chart" | "relIds":
                return self._drawn_text(self._target(element))
            case _ if tag in _FORMULA_PARTS:
                return WORD_BREAK + self.marked(element) + WORD_BREAK
            case _:
                return self.marked(element)
        return ""

    def _target(self, element: Element) -> str:
        return self._relations.get(element.get("r:id") or element.get("r:dm", ""), "")

    def _is_hidden(self, element: Element) -> bool:
        match element.tag:
            case "r":
                return self._styles.hides(element, self._paragraph_style)
            case "sdt":  # A field that still shows its prompt.
                return element.find("sdtPr/showingPlcHdr") is not None
            case "sp" | "pic" | "grpSp" | "graphicFrame" | "anchor" | "inline":
                hidden = _value(element, "*/cNvPr", "hidden") or _value(element, "docPr", "hidden")
                return hidden not in ("", *_OFF)
            case "shape" | "rect" | "group":
                return "visibility:hidden" in element.get("style", "").replace(" ", "")
        return False

    def _paragraph(self, element: Element) -> str:
        self._paragraph_style = _value(element, "pPr/pStyle")
        marked = contents.paragraph("".join(map(self.element, element)), self._styles.level(element))
        notes, self._deferred = self._deferred, []
        return marked + "".join(map(self.marked, notes))

    def _list(self, paragraphs: list[Element], depth: int) -> str:
        items = [""]
        for is_deeper, run in groupby(paragraphs, lambda each: _depth(each) > depth):
            if is_deeper:
                items[-1] += self._list(list(run), depth + 1)
            else:
                items += map(self._paragraph, run)
        is_numbered = self._styles.bullet(paragraphs[0]) != "bullet"
        return marks.listing(filter(None, items), 1 if is_numbered else None)

    def _cells(self, row: Element) -> list[str]:
        cells = []
        for cell in find_nested(row, "tc", _SKIPPED):
            span = min(int(_value(cell, "tcPr/gridSpan") or 1), _MAX_COLUMNS)
            cells += [self.marked(cell), *[""] * (span - 1)]
        return cells

    def _drawn_text(self, name: str) -> str:
        """The text of a diagram, or the titles and labels of a chart."""
        drawing = self._package.xml(name)
        labels = dict.fromkeys(text(label.text) for label in drawing.iterfind(".//strCache/pt/v"))
        return LINE_BREAK.join(["", *map(self._paragraph, drawing.iter("p")), *labels, ""])


class _Styles:
    """Resolves the formatting that a paragraph or a run inherits from styles and numbering."""

    def __init__(self, package: Package, name: str) -> None:
        styles = package.xml("".join(package.targets(name, "styles")))
        numbering = package.xml("".join(package.targets(name, "numbering")))
        self._styles = {style.attrib["styleId"]: style for style in styles.iterfind("style[@styleId]")}
        self._parents = {name: _value(style, "basedOn") for name, style in self._styles.items()}
        self._any_hides = styles.find(".//vanish") is not None
        formats = {each.get("abstractNumId"): each for each in numbering.iterfind("abstractNum")}
        self._lists = {
            each.get("numId"): formats.get(_value(each, "abstractNumId"), each)
            for each in numbering.iterfind("num")
        }

    def hides(self, run: Element, paragraph_style: str) -> bool:
        sources = [run]
        if self._any_hides:
            sources = self._chain(run, _value(run, "rPr/rStyle")) + self._chain(run, paragraph_style)
        found = (each.find("rPr/vanish") for each in sources)
        return next((each.get("val") not in _OFF for each in found if each is not None), False)

    def level(self, paragraph: Element) -> int:
        """The level of a heading, or 0."""
        for source in self._chain(paragraph):
            name = _value(source, "name").lower()
            if outline := _value(source, "pPr/outlineLvl"):
                return (int(outline) + 1) % 10  # The ninth is body text.
            if name == "title" or (name[:-1] == "heading " and name[-1].isdecimal()):
                return 1 if name == "title" else int(name[-1])
        return 0

    def bullet(self, paragraph: Element) -> str:
        """How a paragraph in a list is marked, such as "bullet" or "decimal". Else ""."""
        if paragraph.tag != "p":
            return ""
        for tag, bullet in (("buChar", "bullet"), ("buAutoNum", "decimal")):  # In PowerPoint.
            if paragraph.find(f"pPr/{tag}") is not None:
                return bullet
        numbers = (_value(each, "pPr/numPr/numId") for each in self._chain(paragraph))
        formats = self._lists.get(next(filter(None, numbers), ""))
        if formats is None or self.level(paragraph):
            return ""
        return _value(formats, f"lvl[@ilvl='{_depth(paragraph)}']/numFmt").replace("none", "")

    def _chain(self, element: Element, style_id: str = "") -> list[Element]:
        """An element, its style, and that style's ancestors. A paragraph names its own style."""
        lineage = contents.lineage(style_id or _value(element, "pPr/pStyle"), self._parents)
        return [element, *map(self._styles.__getitem__, lineage)]


def _depth(paragraph: Element) -> int:
    return min(int(_value(paragraph, "pPr/numPr/ilvl") or _value(paragraph, "pPr", "lvl") or 0), 8)


def _value(element: Element, path: str, attribute: str = "val") -> str:
    found = element.find(path)
    return "" if found is None else found.get(attribute, "")
