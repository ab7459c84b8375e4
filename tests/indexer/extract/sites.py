"""Reads pages for the tests of extraction, alone or as a part of a site."""

from indexer.extract.document import ContentRules
from indexer.extract.readers import evidence_of, start_reading
from indexer.extract.template import learn_template
from tse_common.markup import to_markdown
from tse_common.pages import Facts, Page


def page(markup, url="http://docs.test/a/b.html", **facts):
    return Page(url, markup if isinstance(markup, bytes) else markup.encode(), Facts(**facts))


def read_document(page, rules):
    return start_reading(page, rules)()


def read(markup, url="http://docs.test/a/b.html", keep="", ignore="", **facts):
    return read_document(page(markup, url, **facts), ContentRules(keep, ignore))


def read_site(pages, origin="http://docs.test"):
    """The documents of {path: markup}, or of a list of markup, with their template learnt."""
    paths = pages if isinstance(pages, dict) else dict(enumerate(pages))
    stored = [page(markup, f"{origin}/{path}") for path, markup in paths.items()]
    rules = ContentRules(template=learn_template(map(evidence_of, stored)))
    return [read_document(each, rules) for each in stored]


def first_of_site(layout, count=6, **where):
    """The first of some pages that share a layout, in which {n} and {next} are their numbers."""
    return read_site([layout.format(n=number, next=number + 1) for number in range(count)], **where)[0]


def text_of(document, quotable=True):
    sections = [section for section in document.sections if section.quotable == quotable]
    return " ".join(" ".join(f"{section.heading} {section.text}" for section in sections).split())


def markdown_of(document, url="http://docs.test/a/b.html"):
    sections = [section for section in document.sections if section.quotable]
    return "\n\n".join(
        to_markdown(each.heading, each.level, each.text, each.markup, url) for each in sections
    )


def read_file(name, body, **rules):
    """A file that is known only by its name."""
    return read_document(page(body, f"http://docs.test/a/{name}"), ContentRules(**rules))


def seen(markup, **options):
    return text_of(read(markup, **options))
