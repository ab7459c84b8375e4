import pytest

from tests.indexer.corpus.sites import catalogue_of, page
from tse_common.index.addresses import Role

TOPICS = ["otters", "herons", "newts", "voles"]


def sentences(topic, count=30):
    return [f"Note {n} says what {topic} do on the river at dusk." for n in range(count)]


def title(topic):
    return f"Watching {topic}"


def posts(folder="posts/", length=30):
    tag = [("/tag/river", "river")]
    return {folder + each: page(title(each), " ".join(sentences(each, length)), links=tag) for each in TOPICS}


def teasers(name, topics=TOPICS, length=2, folder="posts/", headed=True):
    links = [(f"/{folder}{each}", title(each)) for each in topics]
    entries = [(title(each), " ".join(sentences(each, length))) for each in topics]
    if headed:
        return page(name, sections=entries, links=links)
    return page(name, "\n".join(line for entry in entries for line in entry), links=links)


@pytest.mark.parametrize("post_length", [2, 30])
@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("tag/river", {}),
        ("", {}),
        ("schlagwort/fluss", {"topics": TOPICS[:1]}),
        ("schlagwort/fluss", {"headed": False}),
        ("people/ann", {"length": 30}),
    ],
)
def test_a_list_that_quotes_posts_is_a_repeat(url, options, post_length):
    options = options | {"length": min(options.get("length", 2), post_length)}
    site = catalogue_of({url: teasers("River", **options)} | posts(length=post_length))
    assert site.roles() == {url: Role.REPEAT}


@pytest.mark.parametrize("url", ["archives.html", "2024/05/", "blog/page/2/", "?author=3"])
def test_an_archive_of_titles_alone_is_a_repeat(url):
    assert catalogue_of(posts() | {url: teasers("All", length=0, headed=False)}).roles() == {url: Role.REPEAT}


def test_the_overview_of_a_folder_is_a_table_of_contents():
    site = catalogue_of(posts() | {"posts/summary": teasers("Wildlife", headed=False)})
    assert site.roles() == {"posts/summary": Role.CONTENTS}


@pytest.mark.parametrize("url", ["print/otters", "posts/otters?printable=yes", "posts/otters/amp/"])
def test_a_print_version_is_a_repeat(url):
    printed = page("Print", " ".join(sentences("otters")))
    assert catalogue_of({url: printed} | posts()).roles() == {url: Role.REPEAT}


def test_a_page_with_any_parameter_and_the_same_title_and_sentences_is_a_repeat():
    printed = page(title("otters"), " ".join(sentences("otters", 28)))
    site = catalogue_of({"posts/otters?ansicht=druck": printed} | posts())
    assert site.roles() == {"posts/otters?ansicht=druck": Role.REPEAT}


def test_a_post_that_a_parameter_names_is_no_view_of_the_front_page():
    site = catalogue_of({"": teasers("Home", length=30, folder="?p=")} | posts("?p="))
    assert site.roles() == {"": Role.REPEAT}


@pytest.mark.parametrize("url", ["stock?sort=price", "stock?C=M;O=D", "stock-by-price"])
def test_a_re_sorted_copy_is_a_repeat(url):
    rows = sentences("pike", 5)
    site = catalogue_of(
        {"stock": page("Stock", "\n".join(rows)), url: page("By price", "\n".join(rows[::-1]))}
    )
    assert site.roles() == {url: Role.REPEAT}


def test_a_list_or_a_hinting_url_with_its_own_text_is_an_original():
    outside = [(f"http://other.test/{n}", f"A tool that measures rivers, number {n}") for n in range(9)]
    pages = {
        "category/tools": page("Tools", "\n".join(label for _, label in outside), links=outside),
        "author/ann": page("Ann", " ".join(sentences("authors")), links=[("/posts/otters", title("otters"))]),
        "functions/print": page("print", " ".join(sentences("printers"))),
    }
    assert catalogue_of(posts() | pages).roles() == {}


def test_a_class_that_inherits_its_documentation_is_an_original():
    inherited = " ".join(sentences("lists"))
    pages = {
        "List": page("List", f"An ordered collection of things. {inherited}", links=[("/Stack", "Stack")]),
        "Stack": page("Stack", f"A list that grows at one end only. {inherited}", links=[("/List", "List")]),
    }
    assert catalogue_of(pages).roles() == {}


def test_classes_in_a_package_named_print_are_originals():
    inherited = " ".join(sentences("attributes"))
    pages = {
        f"javax/print/{name}": page(name, f"The {name} of a job. {inherited}") for name in ("Size", "Owner")
    }
    assert catalogue_of(pages).roles() == {}


def test_short_posts_in_a_folder_named_archives_are_originals():
    site = catalogue_of({"": teasers("Home", folder="archives/")} | posts("archives/", length=2))
    assert site.roles() == {"": Role.REPEAT}


def test_a_book_on_one_page_is_a_repeat():
    book = page("The book", sections=[(title(each), " ".join(sentences(each))) for each in TOPICS])
    assert catalogue_of({"all.html": book} | posts()).roles() == {"all.html": Role.REPEAT}


def test_a_version_does_not_repeat_another():
    pages = {url: replaced for v in ("v1/", "v2/") for url, replaced in posts(v).items()}
    pages["v2/otters"] = page(title("otters"), " ".join(sentences("otters", 31)), canonical="/v1/otters")
    assert catalogue_of(pages).roles() == {}


def test_release_notes_have_a_role_unless_they_are_most_of_the_site():
    notes = {"releases/2.1/": page("Version 2.1", "Oars."), "news": page("What's new in 3", "Sails.")}
    others = {path: page(path, path) for path in ("exchanges", "releases/rope", "guide")}
    assert catalogue_of(notes | others).roles() == dict.fromkeys(notes, Role.CHANGES)
    assert catalogue_of(notes).roles() == {}
