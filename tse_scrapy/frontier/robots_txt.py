"""A host's robots.txt. Protego matches its paths; this module decides which groups apply to us."""

import re
import time

from protego import Protego

from tse_scrapy.config.protocols import Protocol

MAX_ROBOTS_BYTES = 512 * 2**10
MAX_ROBOTS_REDIRECTS = 5
ROBOTS_LIFETIME = 24 * 3600

# The product token is all that counts: "tse/1.0" and "tse (Tiny Search Engine)" both name "tse".
_AGENT_LINE = re.compile(r"^[ \t]*user[- ]?agent\b[ \t]*:?[ \t]*(\*(?![^\s#])|\*?[\w-]*).*", re.I | re.M)
_ALLOW_LINE = re.compile(r"^[ \t]*allow\b.*", re.I | re.M)


class RobotsTxt:
    def __init__(self, body: bytes, protocol: Protocol) -> None:
        self._agents = protocol.robots_agents
        if len(body) > MAX_ROBOTS_BYTES:
            body = body[:MAX_ROBOTS_BYTES].rpartition(b"\n")[0]  # Half of a path would be another rule.
        text = body.decode("utf-8-sig", "replace").replace("\r", "\n")
        text = _AGENT_LINE.sub(self._exact_agent, text)
        if not protocol.robots_has_allow:
            text = _ALLOW_LINE.sub("Allow:", text)  # An empty rule still ends the list of a group's agents.
        self._parser = Protego.parse(text)
        self.sitemaps = list(self._parser.sitemaps)
        self.delay = max(self._parser.crawl_delay(agent) or 0 for agent in self._agents)
        self.expires = time.monotonic() + ROBOTS_LIFETIME

    def allows(self, url: str) -> bool:
        return all(self._parser.can_fetch(url.partition("#")[0], agent) for agent in self._agents)

    def _exact_agent(self, line: re.Match[str]) -> str:
        """Rewrites a User-agent line to name us exactly, or nobody. Protego would take "ts" for "tse"."""
        token = line[1].lower()
        token = token.removeprefix("*") or token
        return f"User-agent: {token if token in ('*', *self._agents) else 'other'}"
