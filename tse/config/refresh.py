"""Brings the sites of a tse.toml and their index up to date, once."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from indexer.cli import build_exactly
from querier.opening import open_engine
from tse.bundling import bundle_index
from tse.config.reading import Config, Site
from tse.processes import run_in_foreground
from tse.status.record import BuildRecord, RecordFile, SourceRecord
from tse_common.errors import KeptOldError, TseError, system_failures
from tse_common.index.format import Generation
from tse_common.index.recipe import Recipe
from tse_common.pages import MARKER, page_numbers
from tse_common.terminal import likely_name, say
from tse_scrapy.config.plan import CONFIG_VARIABLE
from tse_scrapy.report.health import health_of
from tse_scrapy.updates.narrowing import drop_excluded

_UNFINISHED = "The last build was stopped before its end, so the index may be out of date. Build it again."


def refresh(config: Config, *, crawl: bool, only: Sequence[str], prune: bool, full: bool) -> None:
    """Refreshes each site, or only those named, then the index, and keeps a record for /status.

    A site that fails keeps its stored pages, and stops no other.
    """
    wanted = [site for name in only for site in _sites_called(config, name)] or config.sites
    file = RecordFile(config.index)
    with file.building(), _config_in_environment(config.path):
        record = _new_record(config, file)
        if crawl and not only:
            record.refreshed_at = time.time()
        pruned, prunes_index = (wanted, not only) if prune else ([], False)
        holding = [site for site in pruned if crawl and health_of(site.pages).holds]
        is_index_held = prunes_index and bool(record.held)
        if holding or is_index_held:  # Then --prune confirms those holds, and no loss that is yet unseen.
            pruned, prunes_index = holding, is_index_held
        held, failed = [], []
        try:
            file.write(record)
            recipe = _recipe(config)  # First, as a missing extra is better found before a long crawl.
            for site, source in zip(config.sites, record.sources, strict=True):
                if not crawl or site not in wanted:
                    _drop_excluded(site)
                    continue
                say(f"Refreshing {site.name}")
                flags = {name: True for name, is_on in (("prune", site in pruned), ("full", full)) if is_on}
                if failure := run_in_foreground(site.stage.with_options(**flags)):
                    with suppress(TseError):  # It would only repeat the failure.
                        _drop_excluded(site)
                source.failure, source.failed_at = "", time.time()
                if isinstance(failure, KeptOldError):
                    held.append(site.name)
                elif failure:
                    failed.append(site.name)
                    source.failure = str(failure)
                file.write(record)
            with system_failures():
                _build(config, recipe, prunes_index, full)
        except KeptOldError as error:
            file.write(replace(record, failure="", held=str(error)))
            raise
        except TseError as error:
            file.write(replace(record, failure=str(error)))
            raise
        file.write(replace(record, failure="", held=""))
    if failed:
        raise TseError(f"Could not refresh {', '.join(failed)}. Any pages stored before are still indexed.")
    if held:
        advice = "If that is an outage or a missing login, mend it. --prune would discard them."
        raise KeptOldError(f"Kept the old pages of {', '.join(held)}, as the new ones look wrong. {advice}")


def _sites_called(config: Config, name: str) -> list[Site]:
    """Finds sites by name, or by page directory, which is unique."""
    sites = [
        site for site in config.sites if name == site.name or Path(name).resolve() == site.pages.resolve()
    ]
    if not sites:
        hint = likely_name(name, [site.name for site in config.sites])
        raise TseError(f"{config.path} has no site called {name}. {hint}")
    return sites


@contextmanager
def _config_in_environment(path: Path) -> Iterator[None]:
    """Passes the file's path to crawls and imports, so that their advice names its keys."""
    os.environ[CONFIG_VARIABLE] = str(path.resolve())
    try:
        yield
    finally:
        del os.environ[CONFIG_VARIABLE]


def _new_record(config: Config, file: RecordFile) -> BuildRecord:
    """The file's sites, each with what the last build knew of it. It says "failed" until the build ends."""
    last = file.read() or BuildRecord("", 0)
    known = {source.pages: source for source in last.sources}
    sources = []
    for site in config.sites:
        pages = file.relative(site.pages)
        sources.append(replace(known.get(pages, SourceRecord("", pages)), name=site.name))
    return BuildRecord(
        file.relative(config.path), config.every, sources, last.refreshed_at, _UNFINISHED, last.held
    )


def _recipe(config: Config) -> Recipe:
    if config.meaning is None:
        return config.recipe
    from indexer.meaning.choosing import choose_meaning

    return replace(config.recipe, meaning=choose_meaning(**config.meaning))


def _drop_excluded(site: Site) -> None:
    if (site.pages / MARKER).exists():
        patterns = {key: str(site.stage.options.get(key, "")) for key in ("include", "exclude")}
        drop_excluded(site.pages, patterns)


def _build(config: Config, recipe: Recipe, prune: bool, full: bool) -> None:
    directories = {site.pages: site.selection for site in config.sites if (site.pages / MARKER).exists()}
    if not any(map(page_numbers, directories)):
        raise TseError("No site has any pages yet, so no index was built.")
    try:
        build_exactly(directories, config.index, recipe, prune=prune, full=full)
    except KeptOldError:
        _write_bundle(config)  # The old index now hides what was withdrawn or made private, so it must too.
        raise
    _write_bundle(config)
    _warn_of_missing_pins(config)


def _write_bundle(config: Config) -> None:
    if config.bundle and isinstance(config.index, Path) and Generation.live(config.index):
        bundle_index(config.index, config.bundle, config.messages)


def _warn_of_missing_pins(config: Config) -> None:
    if pins := config.recipe.curation.pins:
        with closing(open_engine(config.index)) as engine:
            for query, urls in pins.items():
                for url in urls:
                    if engine.look_up(url) is None:
                        say(f"The pin for {query!r} has no effect: {url} is not in the index.")
