"""A small site with versions, translations, dates and tracks, for the tests that use a browser."""

import io
import wave
from mimetypes import guess_type

from playwright.sync_api import expect

from tests import media
from tests.servers import Answer, Website, page
from tests.web import index_pages
from tse_common.index.recipe import Curation

HOSTILE = "<img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
HIGHLIGHTED = """() => [...CSS.highlights.get("tse") ?? []].map(
    (range) => range.startContainer.data.slice(range.startOffset, range.endOffset))"""
ARTISTS = ["Queen", "Queen Latifah", "!!!", "Björk", "Bjork", "BJÖRK", 'Émile "Salt" Ray']
_MANUAL = {
    "mooring": (
        "Tie the boat to the bollard with a cleat hitch",
        "Binde das Boot mit einem Knoten an den Poller",
    ),
    "engine": ("Check the oil before you start the diesel", "Prüfe das Öl, bevor du den Diesel startest"),
    "radio": (
        "Call the coastguard on the radio when in need",
        "Rufe in der Not die Küstenwache über das Radio",
    ),
}


def in_language(language, html):
    return html.replace("<html>", f'<html lang="{language}"><meta charset="utf-8">')


def harbour_index(folder, site):
    escaped = HOSTILE.replace("<", "&lt;")
    pages = {
        f"/buoy{n}": page(f"A buoy numbered n{n} floats and floats.", title=f"Buoy {n}") for n in range(23)
    } | {
        "/guide": page('<p>Welcome.<h2 id="lamps">Lamps</h2><p>Trim the lantern nightly.', title="Guide"),
        "/anchor": page("Drop the anchor.", title="Anchoring"),
        "/car": page("No car on the cargo quay.", title="Quay"),
        "/untitled": "<!doctype html><p>nameless",
        f"/{'long' * 60}": page(f"hostile {escaped} {'w' * 200}", title=escaped),
    }
    for year in (2021, 2024):
        dated = f'<meta property="article:published_time" content="{year}-06-02">'
        pages[f"/news{year}"] = page(
            "regatta " * (2025 - year) + "with lots of little floats", title=f"News of {year}", head=dated
        )
    pages = {path: in_language("en", html) for path, html in pages.items()}
    pages["/port"] = in_language("ar", page("مرحبا بكم في الميناء الكبير", title="الميناء"))
    for version in ("v1", "v2"):
        for name, texts in _MANUAL.items():
            for language, text in zip(("en", "de"), texts, strict=True):
                html = page(f"{text} ({version}).", title=f"{name.title()} {language}")
                pages[f"/{version}/{language}/{name}"] = in_language(language, html)
    for number, artist in enumerate(ARTISTS):
        pages[f"/{number}.mp3"] = media.mp3((f"Shanty {number}", artist, "Shore"))
    curation = Curation(pins={"flukes": [f"{site.url}/anchor"]})
    return index_pages(folder, {site.url + path: pages[path] for path in pages}, curation=curation)


def silence(seconds):
    """An audio file that a browser can play."""
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"\x80" * 8000 * seconds)
    return Answer(file.getvalue(), type="audio/wav")


def settled(tab):
    """Waits until the results are those of the last key or click. Earlier ones may be shown before them."""
    expect(tab.locator("#results")).to_have_attribute("aria-busy", "false")


def type_query(tab, query, delay=0):
    tab.keyboard.type(query, delay=delay)
    settled(tab)


def hold_results(tab):
    """Holds back each request for results, as a slow line would, and gives the list that they gather in."""
    held = []
    tab.route("**/results?*", lambda route: held.append(route))
    return held


def until(tab, condition):
    """Like `eventually`, but lets the browser's events be handled meanwhile."""
    for _ in range(3000):
        if condition():
            return
        tab.wait_for_timeout(20)
    raise AssertionError("still not so after a minute")


def is_on_screen(element):
    return element.evaluate("""element => {
        const { left, right, top, bottom } = element.getBoundingClientRect();
        const { offsetLeft, offsetTop, width, height } = visualViewport;
        return left >= offsetLeft && top >= offsetTop
            && right <= offsetLeft + width + 1 && bottom <= offsetTop + height + 1;
    }""")


def static_host(root, headers=None):
    """Serves a folder as GitHub Pages does, where /x is x.html."""

    def send(request):
        path = root / request.path.partition("?")[0].lstrip("/")
        for file in (path, path / "index.html", path.with_name(f"{path.name}.html")):
            if file.is_file():
                return Answer(
                    file.read_bytes(), headers=headers or {}, type=guess_type(file)[0] or "text/plain"
                )
        return Answer(status=404)

    return Website({"*": send})


def search(tab, query):
    tab.get_by_role("searchbox").fill(query)
    tab.keyboard.press("Enter")
    settled(tab)
