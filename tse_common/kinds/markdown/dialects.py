"""Rewrites the dialects of Markdown as CommonMark with HTML.

They are those of MDX, VitePress, Docusaurus, Starlight, MkDocs, Hugo, Zola, Jekyll and Obsidian. A file does
not say which it is in, so all are read at once. Code is masked first, and so stays as it was written.
"""

import re
from urllib.parse import quote

_MASK = {code: 0xF0000 + code for code in range(0x21, 0x7F)}  # Into a plane for private use.
_UNMASK = {masked: code for code, masked in _MASK.items()}
# Left open, as where a sentence names one, each of these would swallow the rest of the text.
_RAW_TEXT_TAGS = ("script", "style", "title", "textarea", "template", "iframe", "video", "audio", "dialog")
_LONGEST_TITLE = 60
_MAX_NESTING = 8  # Of indented blocks.
_ADMONITIONS = (
    "note", "tip", "hint", "info", "important", "warning", "caution", "danger", "attention", "example",
    "success", "question", "failure", "bug", "abstract", "aside", "callout", "admonition", "alert",
)  # fmt: skip

# Where the end is missing, an alternative matches up to the end of the text, so that it is scanned once.
_CODE_OR_COMMENT = re.compile(
    r"""
    (?P<code>
        ^[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ ]++)?(?P<fence>`{3,}+(?![^\n`]*+`)|~{3,}+)
        .*?(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*+$|\Z)
      | (?<![`\\])(?P<ticks>`{1,8}+)(?:[^\n]|\n(?!\n)){1,500}?(?<!`)(?P=ticks)(?!`)
    )
    | ^[ \t]*+(?:\{\{[<%]|\{%-?)[ ]*+(?P<tag>highlight|code-block)[ ]++(?P<language>[\w+-]*+)[^\n]*+\n
      (?P<highlighted>.*?)(?:^[ \t]*+\{[{%][-<% ]*+(?:/|end)(?P=tag)[^\n]*+|\Z)
    | (?P<comment>(?<![\w%])%%.*?%%|\{\s*+/\*(?![ ]\#).*?(?:\*/\s*+\}|\Z)
      |\{%-?[ ]*+comment\b.*?(?:endcomment[ -]*+%\}|\Z))
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
# Below a list or a box, indented lines are its content. Below a paragraph or a heading, they are code.
_INDENTED_CODE = re.compile(r"^((?!\d+[.)])[\w#].*+\n\n++)((?:(?:    |\t).*+\n*+)++)", re.MULTILINE)

_IMPORT = r"""import\s++(?:[\w\s{},*$]{1,500}\sfrom\s*+)?["'][^"'\n]++["'](?: with .*+|;? *+(?://.*+)?)$"""
_IMPORTS = re.compile(rf"\A(?:\s*+^(?:#.*+|[^`~<\s].{{0,200}}+)\n){{0,3}}?\s*+^{_IMPORT}", re.MULTILINE)
_STATEMENTS = re.compile(
    rf"^(?:{_IMPORT}|export\s++(?:const|let|var|function|default|async|class|[{{*]).*+"
    r"(?:\n+[ \t}\])].*+|\n.++)*+)",
    re.MULTILINE,
)
_BRACES = r"\{(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"
_ATTRIBUTES = rf"""(?:\s++(?:[\w:@.#-]++(?:=(?:"[^"]*+"|'[^']*+'|{_BRACES}))?|{_BRACES}))*+\s*+"""
_COMPONENT = re.compile(
    rf"(^[ \t]*+)?<(/?)([A-Z]+[a-z.][\w.]*+)({_ATTRIBUTES})(/?)>([ \t]*+$)?", re.MULTILINE
)
_LONE_TAG = re.compile(rf"^[ \t]*+</?(?!pre|code)\w++{_ATTRIBUTES}>[ \t]*+$", re.MULTILINE)
# A string, a fragment, or another expression. Braces in a formula or around a heading's id are none.
_EXPRESSION = re.compile(rf"""\{{(["'])([^{{}}\n]*)\1\}}|</?>|(?<![\w\\}}^$])(?!\{{(?:/\* )?#){_BRACES}""")
_NEXTRA_ID = re.compile(r"^(#.* )\[(#[\w-]++)\] *+$", re.MULTILINE)
_UNDERSCORED_ID = re.compile(r"\{:? *+#[\w.-]++ *+\}")  # Its underscores are no emphasis.
_TAG_WITH_EXPRESSION = re.compile(rf"<[a-z][\w-]*+{_ATTRIBUTES}/?>")
_EXPRESSION_ATTRIBUTE = re.compile(rf"\s[\w:-]++={_BRACES}")
_SHOWN_ATTRIBUTE = re.compile(
    r"""(?<![\w:-])(?:title|label|text|caption|description|header|summary|alt)\s*=\s*(["'])(.*?)\1""",
    re.DOTALL,
)
_REFERENCE = re.compile(r"""\{\{[<%]\s*+(?:rel)?ref\s++["']?([^"'\s>%]++)["']?\s*+[>%]\}\}""")
_SHORTCODE = re.compile(
    r"\{\{[<%][^{}]*+\}\}|\{%[^{}]*+\}|\{\{-?\s*+[\w.]++\([^{}]*+\}\}|\{#\s[^{}]*+(?<=#)\}"
    r"|\{\{\s*+(?:site|page|\$frontmatter)\.[^{}]*+\}\}"
)
_CONTAINER = re.compile(
    r"^([ \t>]*+)(?::{3,}+|/{3,}+(?= |$))[ \t]*+"
    r"(?:\{\.?([\w-]++)[^}\n]*+\}|([\w-]++)(?![\w.]))?[ \t|]*+(.*+)",
    re.MULTILINE,
)
_INDENTED_BLOCK = re.compile(
    r"""^([ \t]*+)(?:(?:!!!|\?\?\?\+?)[ ]*+([\w-]++)[\w ]*+|===[+!]*+[ ]++(?="))(?:"(.*)")?[ \t]*+"""
    r"((?:\n(?:[ \t]*+\n)*+\1(?:[ ]{2,4}+|\t).*+)*+)$",
    re.MULTILINE,
)
_CALLOUT = re.compile(r"^([ \t]*+(?:>[ \t]*+)++)\[!([\w-]++)\][+-]?[ \t]*+(.*+)", re.MULTILINE)
_WIKI_LINK = re.compile(
    r"(!?)\[\[([^\[\]|#\n\\]*+)(?:#\^?([^\[\]|\n\\]*+))?(?:\\?\|([^\[\]\n]*+))?\]\](?!\()"
)
_ATTRIBUTE = r"""(?:[.#][\w-]++|[\w-]++=(?:"[^"\n]*+"|'[^'\n]*+'|[^\s{}]++))"""
# What only steers a generator: lists of attributes, tables of contents, includes, icons and blocks' ids.
_DIRECTIVE = re.compile(
    rf"(?:(?<=[)\]*\U000f0060])|^[ \t]*+)\{{:?[ ]*+(?!#[\w-]++[ ]*+\}}$)(?:{_ATTRIBUTE}[ ]*+)++\}}"
    r"|^[ \t]*+(?:\{:[^}\n]*+\}|(?i:\[\[_?toc_?\]\]|\[toc\])|(?:<<<[ ]|--8<--).*+)[ \t]*+$"
    r"|:(?:material|octicons|fontawesome|simple)-[\w-]++:(?:\{[^}\n]*+\})?|[ ]\^[a-zA-Z0-9-]{3,}+[ \t]*+$",
    re.MULTILINE,
)
_HIGHLIGHT = re.compile(r"(?<![\w=])==(?=[^\s=])([^=\n]{1,500}+)(?<=\S)==(?![\w=])")
_HASHTAG = re.compile(r"(?<!\S)(?<![{:*] )#(?![\da-fA-F]{3,8}\b)(\d*+[^\W\d][\w/-]*+)")


def has_imports(source: str) -> bool:
    """Whether a text opens as MDX does. Docusaurus reads it in files named .md too."""
    return bool(_IMPORTS.match(source))


def to_commonmark(source: str, is_mdx: bool) -> tuple[str, list[str]]:
    """The text without comments and directives, and its #tags. A heading keeps its {#id}."""
    text = (
        source if is_mdx else _INDENTED_CODE.sub(lambda block: block[1] + block[2].translate(_MASK), source)
    )
    text = _CODE_OR_COMMENT.sub(_masked, text)
    if is_mdx:
        text = _STATEMENTS.sub("", text)
        text = _TAG_WITH_EXPRESSION.sub(lambda tag: _EXPRESSION_ATTRIBUTE.sub("", tag[0]), text)
    for tag in _RAW_TEXT_TAGS:
        if f"</{tag}" not in text:
            text = re.sub(f"<(?={tag}>)", "&lt;", text)
    text = _COMPONENT.sub(_component, text)
    text = _SHORTCODE.sub(lambda code: _shown(code[0]), _REFERENCE.sub(r"\1", text))
    text = _CONTAINER.sub(_container, _DIRECTIVE.sub("", text))
    for _ in range(_MAX_NESTING):
        text, count = _INDENTED_BLOCK.subn(_indented_block, text)
        if not count:
            break
    if is_mdx:  # There, Markdown may follow a tag with no blank line between.
        text = _LONE_TAG.sub("\\g<0>\n", _EXPRESSION.sub(r"\2", text))
        text = _NEXTRA_ID.sub(r"\1{\2}", text)
    text = _UNDERSCORED_ID.sub(lambda name: name[0].replace("_", "\\_"), _CALLOUT.sub(_callout, text))
    text = _HIGHLIGHT.sub(r"\1", _WIKI_LINK.sub(_wiki_link, text))
    return text.translate(_UNMASK), _HASHTAG.findall(text)


def _masked(match: re.Match[str]) -> str:
    if match["comment"]:
        return ""
    return (match["code"] or f"````{match['language']}\n{match['highlighted']}````").translate(_MASK)


def _shown(attributes: str) -> str:
    """The values that a component or a shortcode is likely to show."""
    return " ".join(value for _, value in _SHOWN_ATTRIBUTE.findall(attributes))


def _opening(indent: str, kind: str, title: str) -> str:
    """The start of a box, and the blank line that lets Markdown follow."""
    role = f' class="admonition {kind.lower()}"' if kind.lower() in _ADMONITIONS else ""
    return f"{indent}<div{role}>\n{indent}\n{indent}{title}\n{indent}"


def _component(tag: re.Match[str]) -> str:
    """A component on a line of its own is a box. One within a line leaves only its text."""
    indent, is_end, name, attributes, is_empty, line_end = tag.groups()
    shown = _shown(attributes)
    if indent is None or line_end is None:
        gap = " " * (bool(is_end) and tag.string.startswith("<", tag.end()))
        return (indent or "") + (f'<span class="badge"> {shown} </span>' if shown else gap)
    if is_end or is_empty:
        return f"\n{indent}{'</div>' if is_end else shown}\n"
    kind = re.search(r"""\btype=["'](\w+)""", attributes) if name.lower() in _ADMONITIONS else None
    return _opening(indent, kind[1] if kind else name, shown)


def _container(line: re.Match[str]) -> str:
    """A line such as ":::tip[Title]" or "/// tip | Title" opens a box, and a bare one closes it."""
    indent, in_braces, kind, title = line.groups("")
    if not (kind or in_braces or title):
        return f"{indent}</div>\n{indent}"
    title, is_closed = re.subn(r"(?<!:):{3,}+\s*+$", "", title)
    title = re.sub(r"\{[^{}]*+\}\s*+$", lambda attributes: _shown(attributes[0]), title).strip()
    opening = _opening(indent, kind or in_braces, title[1:-1] if title[:1] + title[-1:] == "[]" else title)
    return opening + f"\n{indent}</div>\n{indent}" * is_closed


def _indented_block(block: re.Match[str]) -> str:
    """An admonition or a tab of MkDocs, whose content is indented."""
    indent, kind, title, content = block.groups("")
    content = re.sub(rf"\n{indent}(?: {{2,4}}|\t)", f"\n{indent}", content)
    return f"{_opening(indent, kind, title)}{content}\n\n{indent}</div>\n"


def _callout(line: re.Match[str]) -> str:
    """What follows "> [!note]" is its title, unless that is a sentence."""
    quote_marks, kind, rest = line[1], line[2], line[3].strip()
    is_title = 0 < len(rest) <= _LONGEST_TITLE and not rest.endswith(".")
    title, sentence = (rest, "") if is_title else (kind.title(), rest and f"\n{quote_marks}{rest}")
    return f"{quote_marks}**{title}**\n{quote_marks}{sentence}"


def _wiki_link(link: re.Match[str]) -> str:
    is_embedded, note, place, label = link.groups("")
    is_file = re.search(r"\.[a-z\d]{2,4}$", note)
    if is_embedded and is_file:
        return ""
    address = quote(note if is_file or not note else f"{note}.md")
    fragment = f"#{quote(place.lower().replace(' ', '-'))}" if place else ""
    return f"[{label or ' '.join(filter(None, (note, place)))}]({address}{fragment})"
