"""The URL of an index on OpenSearch, which a command takes in place of a folder."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from tse_common.errors import TseError

PASSWORD_VARIABLE = "TSE_OPENSEARCH_PASSWORD"
_URL = re.compile(r"(?i:(https?))://([^/?#\s]+)/([a-z0-9][a-z0-9_.-]{0,199})/?")
_NODE = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::[0-9]{1,5})?")


@dataclass(frozen=True)
class ClusterIndex:
    scheme: str
    nodes: tuple[str, ...]  # Each a host, with or without a port. Any of them may be asked.
    name: str

    @property
    def node_urls(self) -> list[str]:
        """Each with its port, since OpenSearch's client would take 9200 in place of the scheme's own."""
        port = ":443" if self.scheme == "https" else ":80"
        return [
            f"{self.scheme}://{node}{'' if re.search(r':[0-9]+$', node) else port}" for node in self.nodes
        ]

    def __str__(self) -> str:
        return f"{self.scheme}://{','.join(self.nodes)}/{self.name}"


Location = Path | ClusterIndex


def locate_index(typed: str | PathLike[str] | ClusterIndex) -> Location:
    """Parses the name of a folder, or a URL such as http://host:9200/docs."""
    if isinstance(typed, ClusterIndex):
        return typed
    if not isinstance(typed, str) or not typed.lower().startswith(("http://", "https://")):
        return Path(typed)
    if "@" in typed:
        raise TseError(f"The URL of an index must not hold a password. Put it in {PASSWORD_VARIABLE}.")
    parts = _URL.fullmatch(typed)
    if not parts or not all(map(_NODE.fullmatch, parts[2].split(","))):
        raise TseError(
            f"{typed} is not the URL of an index on OpenSearch. Write it as http://host:9200/name, "
            "with the name in lower case. To search a site, crawl it first."
        )
    return ClusterIndex(parts[1].lower(), tuple(parts[2].split(",")), parts[3])
