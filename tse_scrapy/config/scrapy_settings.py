"""The user's Scrapy settings: which ones a page directory remembers, and which have no effect here."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from tse_common.errors import TseError
from tse_scrapy.config.arguments import DEFAULT_DEPTH, MAX_DEPTH

# Each key holds the beginnings of some names, and its value says what TSE does in their place.
_NO_EFFECT = {
    ("ROBOTSTXT_",): "robots.txt is obeyed, unless the site's owner gives --robots 0",
    ("HTTPCACHE_",): "the page directory is the cache, and a refresh asks only for what has changed",
    ("AUTOTHROTTLE_",): "each host is paced by --delay, --concurrency and its own replies",
    ("JOBDIR",): "the same command resumes a crawl from its page directory",
    ("DEPTH_PRIORITY", "SCHEDULER_"): "--order chooses what is fetched first",
    ("DUPEFILTER_",): "the crawl queue takes each URL once",
    ("REDIRECT_", "METAREFRESH_"): "the crawl queue follows redirects",
    ("RETRY_HTTP_CODES", "RETRY_EXCEPTIONS", "HTTPERROR_"): "the crawl queue decides what each status means",
    ("URLLENGTH_LIMIT",): "the limit on a URL's length is fixed",
}
_FOR_ONE_RUN = ("LOG_", "FEED", "CLOSESPIDER_", "DEPTH_LIMIT")  # The last is remembered as `depth`.
# Any other text may hold a secret, or name code that a stranger's page directory must not make us run.
_HARMLESS_TEXT = (
    "USER_AGENT",
    "DOWNLOAD_BIND_ADDRESS",
    "DOWNLOAD_TLS_MIN_VERSION",
    "DOWNLOAD_TLS_MAX_VERSION",
    "DOWNLOADER_CLIENT_TLS_CIPHERS",
)
HARMLESS_HEADERS = {"accept", "accept-encoding", "accept-language", "cache-control", "from", "user-agent"}
_COUNT = re.compile(r"^CONCURRENT_|(?:TIMES|SIZE)$")  # The settings that Scrapy reads as whole numbers.


def typed_settings(settings: BaseSettings) -> dict[str, str]:
    """The settings that were given with -s, as text, apart from those that hold for one run."""
    typed = {}
    for name in map(str, settings):
        is_typed = settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"]
        if is_typed and not name.startswith(_FOR_ONE_RUN) and not _replacement_for(name):
            value = settings[name]
            if isinstance(value, BaseSettings):
                value = json.dumps(value.copy_to_dict()) if value else ""
            typed[name] = str(value)
    return typed


def can_remember(name: str, text: str, defaults: Mapping[Any, Any]) -> bool:
    """Whether a setting is known to hold no secret and no code. A bad number or switch is refused."""
    default = defaults.get(name)
    if isinstance(default, int | float):
        _check_number(name, text, default)
        return True
    if name == "DEFAULT_REQUEST_HEADERS":
        return {header.lower() for header in json.loads(text or "{}")} <= HARMLESS_HEADERS
    return name in _HARMLESS_TEXT


def _check_number(name: str, text: str, default: float) -> None:
    setting = BaseSettings({name: text or default})
    read: Callable[[str], object]
    if isinstance(default, bool):
        read, wanted = setting.getbool, "True or False"
    elif _COUNT.search(name):
        read, wanted = setting.getint, "a whole number"
    else:
        read, wanted = setting.getfloat, "a number"
    try:
        read(name)
    except ValueError:
        raise TseError(f"The setting {name} must be {wanted}, not {text!r}.") from None


def warnings_about(settings: BaseSettings) -> Iterator[str]:
    """A line for each setting that the user has changed and that has no effect."""
    for name in map(str, settings):
        is_changed = settings.getpriority(name) != SETTINGS_PRIORITIES["default"]
        if is_changed and (replacement := _replacement_for(name)):
            yield f"The setting {name} has no effect here: {replacement}."


def _replacement_for(name: str) -> str:
    return next((text for beginnings, text in _NO_EFFECT.items() if name.startswith(beginnings)), "")


def chosen_depth(settings: BaseSettings) -> str | None:
    """The `depth` argument that matches the user's own DEPTH_LIMIT, or None if they have set none."""
    text = str(settings["DEPTH_LIMIT"])
    if text == str(DEFAULT_DEPTH) and settings.getpriority("DEPTH_LIMIT") == SETTINGS_PRIORITIES["project"]:
        return None
    try:
        return str(depth_of_setting(int(text))) if text else ""
    except ValueError:
        raise TseError(f"The setting DEPTH_LIMIT must be a whole number, not {text!r}.") from None


def depth_of_setting(depth_limit: int) -> int:
    """Reads DEPTH_LIMIT as Scrapy does: 0 is no limit, and below 0 no link is followed."""
    return MAX_DEPTH if depth_limit == 0 else min(max(depth_limit, 0), MAX_DEPTH)


def setting_of_depth(depth: int) -> int:
    return {0: -1, MAX_DEPTH: 0}.get(depth, depth)
