"""Where a URL leads: through redirects, and to a site's new address."""

from collections.abc import Collection, Iterator, Mapping

from indexer.corpus.summary import PageTable
from indexer.corpus.url_hints import origin_of
from tse_common.urls import identity

_MAX_REDIRECTS = 20


class Redirects:
    """The redirects that crawls met."""

    def __init__(self, targets: Mapping[str, str], permanent: Collection[str] = ()) -> None:
        self.targets = {identity(source): target for source, target in targets.items()}
        self.permanent = {identity(source) for source in permanent if source in targets}

    def final(self, url: str) -> str:
        """Where the redirects from a URL end. That is the URL itself if it has none."""
        for _ in range(_MAX_REDIRECTS if self.targets else 0):
            target = self.targets.get(identity(url))
            if target is None or target == url:
                break
            url = target
        return url

    def final_identity(self, url: str) -> str:
        """As `final`, for URLs as `identity` spells them."""
        return identity(self.final(url)) if url in self.targets else url


class LinkTargets:
    """Finds the page that a link to a URL reaches. URLs are as `identity` spells them."""

    def __init__(self, pages: PageTable, redirects: Redirects) -> None:
        self._pages = pages
        self._redirects = redirects
        self._by_canonical = {
            summary.canonical: page for page, summary in enumerate(pages.summaries) if summary.canonical
        }

    def find(self, url: str) -> int | None:
        """Tries the aliases that static hosts serve too: `/x`, `/x/`, `/x.html` and `/x/index.html`."""
        by_url = self._pages.by_url
        if url in by_url:
            return by_url[url]
        url = self._redirects.final_identity(url)
        bare = url.removesuffix("index.html").removesuffix("/").removesuffix(".html")
        names = (url, f"{bare}/", f"{bare}/index.html", f"{bare}.html", bare)
        return next((by_url[name] for name in names if name in by_url), None)

    def find_linked(self, url: str) -> int | None:
        """As `find`, or else a page that gives the URL as its canonical one."""
        page = self.find(url)
        return self._by_canonical.get(url) if page is None else page

    def canonicals(self) -> Iterator[tuple[int, int]]:
        """Each page that names another as its canonical one, with that page."""
        for page, summary in enumerate(self._pages.summaries):
            if summary.canonical and (target := self.find(summary.canonical)) is not None and target != page:
                yield page, target

    def moved(self) -> dict[int, int]:
        """For each page that is left over from an old address, the page at the new one.

        A page has moved if its URL redirects for good. So has one whose site redirects other pages to the
        same paths on a new host or scheme, if that has a page with its path and title.
        """
        pages = self._pages
        moved = {}
        new_origins = {}
        for source in sorted(self._redirects.permanent):
            target = self._redirects.final_identity(source)
            if source in pages.by_url and target in pages.by_url and target not in self._redirects.targets:
                moved[pages.by_url[source]] = pages.by_url[target]
            old, new = origin_of(source), origin_of(target)
            if old != new and source.removeprefix(old) == target.removeprefix(new):
                new_origins[old] = new
        for page, url in enumerate(pages.urls if new_origins else ()):
            origin = origin_of(url)
            # Two hosts that redirect some pages to each other have not moved.
            if origin in new_origins and new_origins[origin] not in new_origins:
                successor = pages.by_url.get(new_origins[origin] + url.removeprefix(origin))
                if successor is not None and pages.summaries[successor].title == pages.summaries[page].title:
                    moved.setdefault(page, successor)
        return {old: new for old, new in moved.items() if new not in moved}
