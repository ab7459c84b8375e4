"""What TSE's Scrapy components share: how they are built, and how they wake or stop the engine."""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import Self, TypeVar

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.defer import deferred_from_coro

from tse_scrapy.scrapy_internals import wake_engine

Addon = TypeVar("Addon")


class Component:
    """An add-on, extension, scheduler, middleware or pipeline that is built from the crawler alone."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


def required(crawler: Crawler, addon_class: type[Addon]) -> Addon:
    """The add-on that a component needs. If it is not in use, Scrapy leaves that component out."""
    addon = crawler.get_addon(addon_class)
    if addon is None:
        raise NotConfigured
    return addon


class EngineControl(Component):
    """An add-on that stops the engine at the first error, and keeps it. Scrapy would log it and go on."""

    error: Exception | None = None

    @contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self.error:
                self.error = error
                deferred_from_coro(self.crawler.engine.close_spider_async(reason="error"))

    def in_background(self, work: Awaitable[None]) -> "asyncio.Task[None]":
        async def guarded() -> None:
            with self.stopping_on_error():
                await work

        return asyncio.create_task(guarded())

    def wake(self) -> None:
        wake_engine(self.crawler)
