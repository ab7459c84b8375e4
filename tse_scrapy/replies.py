"""What an HTTP status and its headers mean for a page. It needs no Scrapy, so web archives use it too."""

import re
import string
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from email.message import Message
from email.utils import collapse_rfc2231_value, mktime_tz, parsedate_tz
from http.client import responses
from urllib.parse import quote

from tse_common.pages import Facts
from tse_common.urls import identity, resolve, without_tracking
from tse_scrapy.items import Content, NoPage, NotModified, Outcome, Redirect
from tse_scrapy.states import State

# Each header's values, by its name in lower case. Their bytes are decoded as Latin-1.
HeaderValues = Mapping[str, Sequence[str]]

_PAGE = (200, 201, 203)
_PERMANENT = (301, 308)
_REDIRECT = (*_PERMANENT, 300, 302, 303, 307)
_NO_PAGE = {
    **dict.fromkeys((202, 206), State.INCOMPLETE),  # Bot challenges answer 202.
    **dict.fromkeys((404, 410), State.GONE),
    **dict.fromkeys((401, 403, 451), State.LOGIN),
    **dict.fromkeys((408, 425, 429, *range(500, 600)), State.FAILED),
}
_LINK = re.compile(r'<([^<>]*)>((?:[^,"<]|"[^"]*")*)')  # A URL and its parameters, as in RFC 8288.
_PARAMETER = re.compile(r';\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))')


def outcome_of(
    url: str,
    status: int,
    headers: HeaderValues,
    body: bytes,
    *,
    conditional: bool = False,
    routes: bool = False,
    status_text: str = "",
) -> Outcome:
    """Reads one response, but not its body.

    `conditional` says that validators were sent. With `routes`, a redirect keeps a fragment such as #/guide.
    """
    if status in _PAGE or (status == 206 and _is_whole(headers, body)):
        return Content(body, facts_of(url, headers), _last(headers, "etag"), _translations(url, headers))
    if status == 304 and conditional:
        # As browsers do, keep the stored type: some servers give every 304 their default one.
        return NotModified(replace(facts_of(url, headers), content_type=""), _last(headers, "etag"))
    detail = status_text or f"HTTP {status} {responses.get(status, '')}".strip()
    if status in _REDIRECT:
        target = _redirect_target(url, _last(headers, "location"), routes)
        if not target:
            return NoPage(State.REFUSED, f"{detail}, to no valid URL")
        return Redirect(target, permanent=status in _PERMANENT)
    state = _NO_PAGE.get(status, State.REFUSED)
    if state is State.INCOMPLETE:
        detail = f"{detail}, which is {state.label}"
    retry_after = _seconds(_last(headers, "retry-after"))
    slow_down = state is State.FAILED and (status == 429 or retry_after > 0)
    return NoPage(state, detail, slow_down=slow_down, retry_after=retry_after)


def facts_of(url: str, headers: HeaderValues) -> Facts:
    return Facts(
        content_type=_last(headers, "content-type"),
        robots="\n".join(headers.get("x-robots-tag", ())),
        language=", ".join(headers.get("content-language", ())),
        file_name=file_name_in(_last(headers, "content-disposition")),
        canonical=next((target for target, _ in _linked(url, headers, "canonical")), ""),
        refresh=_as_utf8(_last(headers, "refresh")),
        modified=_last(headers, "last-modified"),
    )


def updated_facts(stored: Facts, sent: Facts) -> Facts:
    """The headers of a 304 replace the stored ones, and those that it lacks stay (RFC 9111, 3.2)."""
    values = {field.name: getattr(sent, field.name) for field in fields(Facts)}
    changes = {name: value for name, value in values.items() if value}
    changes["ignore_robots"] = sent.ignore_robots
    return replace(stored, **changes)


def file_name_in(disposition: str) -> str:
    """The file name in a Content-Disposition header, without any folder. `filename*` wins (RFC 6266)."""
    if not disposition:
        return ""
    message = Message()
    message["Content-Disposition"] = _as_utf8(disposition)
    parameters = message.get_params([], header="Content-Disposition")
    names = [value for name, value in parameters if name.lower() == "filename"]
    name = collapse_rfc2231_value(names[-1]) if names else ""  # The decoded `filename*` comes last.
    return re.split(r"[/\\]", name)[-1].strip()


def _last(headers: HeaderValues, name: str) -> str:
    values = headers.get(name)
    return values[-1] if values else ""


def _as_utf8(value: str) -> str:
    try:
        return value.encode("latin-1").decode()
    except UnicodeError:
        return value


def _is_whole(headers: HeaderValues, body: bytes) -> bool:
    """Whether the range of a 206 is all of the file."""
    return bool(body) and _last(headers, "content-range") == f"bytes 0-{len(body) - 1}/{len(body)}"


def _resolve_header(url: str, reference: str, routes: bool = False) -> str | None:
    escaped = quote(reference.strip(), safe=string.punctuation, encoding="latin-1", errors="replace")
    return resolve(url, escaped, routes=routes) if escaped else None


def _redirect_target(url: str, location: str, routes: bool) -> str | None:
    target = _resolve_header(url, location, routes)
    if not target or identity(target) == identity(url):
        return target  # A site without cookies may insist on its session id.
    return without_tracking(target)


def _translations(url: str, headers: HeaderValues) -> list[str]:
    return [target for target, parameters in _linked(url, headers, "alternate") if "hreflang" in parameters]


def _linked(url: str, headers: HeaderValues, relation: str) -> Iterator[tuple[str, dict[str, str]]]:
    """The URL and the parameters of each link in the Link headers that has this relation to the page."""
    for reference, text in _LINK.findall(",".join(headers.get("link", ()))):
        parameters = {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(text)}
        # With an anchor, the link belongs to another resource.
        if relation in parameters.get("rel", "").lower().split() and "anchor" not in parameters:
            target = _resolve_header(url, reference)
            if target:
                yield without_tracking(target), parameters


def _seconds(retry_after: str) -> float:
    if re.fullmatch(r"\s*[0-9]{1,15}(\.[0-9]*)?\s*", retry_after):
        return float(retry_after)
    try:
        date = parsedate_tz(retry_after)
        return max(0, mktime_tz(date) - time.time()) if date else 0
    except (ValueError, OverflowError):
        return 0
